import fsspec
from moto.server import ThreadedMotoServer

from tests.support import community
from tests.support.postgres import free_port
from tests.support.service import Site, eventually


def test_replicas_share_only_postgres_and_a_bucket(postgres, tmp_path, monkeypatch):
    port = free_port()
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    s3 = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    s3.start()
    bucket = fsspec.filesystem("s3", use_listings_cache=False)
    bucket.mkdir("models")
    bucket.pipe_file("models/site/notes.txt", b"someone else's")
    shared = {"database_url": postgres.new_database(), "artifact_url": "s3://models/site"}
    try:
        with Site(tmp_path / "a", **shared) as trainer, Site(tmp_path / "b", **shared) as replica:
            trainer.start_trainer(keep_models=1)
            server = replica.serve("--no-trainer")
            community.post_to(server)
            for seed in range(2):
                version = server.train("svd", seed=seed)
                assert server.get("/users/u1/recommendations")["model_version"] == version
            eventually(lambda: len(bucket.ls("models/site")) == 2)
            assert bucket.exists("models/site/notes.txt")
            assert trainer.artifacts() == replica.artifacts() == []
    finally:
        s3.stop()
