import threading

import fsspec
import pytest
from moto.server import create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from app.settings import Settings
from app.store.registry import activate
from app.store.schema import open_database
from app.store.writes import DeleteUser, commit_writes
from tests.support import community
from tests.support.service import Site, eventually
from tests.support.trainer import Trainer


class S3:
    """Moto, behind the refusals that AWS documents for credentials that lack a right."""

    def __init__(self):
        self.may_list = self.may_enter = True
        self._moto = create_backend_app("s3")

    def __call__(self, environ, start_response):
        answer = Response("<Error><Code>AccessDenied</Code></Error>", 403)
        if self.may_enter and (self.may_list or "list-type" not in Request(environ).args):
            found = Response.from_app(self._moto, environ)
            if self.may_list or found.status_code != 404:
                return found(environ, start_response)
        return answer(environ, start_response)


@pytest.fixture
def s3(monkeypatch):
    s3 = S3()
    server = make_server("127.0.0.1", 0, s3, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    s3.files = fsspec.filesystem("s3", use_listings_cache=False)
    s3.files.mkdir("models")
    yield s3
    s3.may_list = s3.may_enter = True
    s3.files.rm("models", recursive=True)
    server.shutdown()


def test_replicas_share_only_postgres_and_a_bucket(postgres, tmp_path, s3):
    s3.files.pipe_file("models/site/notes.txt", b"someone else's")
    shared = {"database_url": postgres.new_database(), "artifact_url": "s3://models/site"}
    with Site(tmp_path / "a", **shared) as trainer, Site(tmp_path / "b", **shared) as replica:
        trainer.start_trainer(keep_models=1)
        server = replica.serve("--no-trainer")
        community.post_to(server)
        for seed in range(2):
            version = server.train("svd", seed=seed)
            assert server.get("/users/u1/recommendations")["model_version"] == version
        eventually(lambda: len(s3.files.ls("models/site")) == 2)
        assert s3.files.exists("models/site/notes.txt")
        assert trainer.artifacts() == replica.artifacts() == []


def test_credentials_that_may_not_list_still_repair_erase_and_prune(s3, tmp_path):
    chosen = {"artifact_url": "s3://models/site", "erasure_seconds": 0, "keep_models": 2}
    settings = Settings(_env_file=None, data_dir=tmp_path, **chosen)
    database = open_database(settings)
    community.store_in(database)
    trainer = Trainer(database, settings)
    s3.may_list = False
    for _ in range(2):
        trainer.train("global_mean", {})
    activate(database, 2)
    s3.files.rm_file(trainer.artifacts.path_of(trainer.models()[0]))
    trainer.run(trainer.unasked_job())
    commit_writes(database, [DeleteUser("u1")])

    s3.may_enter, before = False, trainer.models()
    with pytest.raises(PermissionError):
        trainer.upkeep.erase_if_due()
    assert trainer.models() == before

    s3.may_enter = True
    trainer.upkeep.erase_if_due()
    trainer.upkeep.prune_if_due()
    s3.may_list, newest = True, trainer.models()[0]
    assert (newest.version, newest.checksum != before[0].checksum) == (3, True)
    assert s3.files.ls("models/site") == [trainer.artifacts.path_of(newest)]
