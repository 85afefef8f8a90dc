"""A worker that starts when the model is hard to come by."""

import asyncio
import resource
from types import SimpleNamespace

import pytest

from app.api.meters import exposition
from app.api.routes.health import check_readiness
from app.api.service import SERVICE
from app.serving.loader import open_best_model
from app.serving.tailer import LogTailer
from app.settings import Settings
from app.store.schema import open_database
from tests.support import community
from tests.support.trainer import Trainer


@pytest.fixture
def trainer(postgres, tmp_path):
    settings = Settings(_env_file=None, data_dir=tmp_path, database_url=postgres.new_database())
    database = open_database(settings)
    community.store_in(database)
    trainer = Trainer(database, settings)
    trainer.train("global_mean", {})
    yield trainer
    database.close()


def test_the_model_loads_on_a_full_disk(trainer):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # Writes past this size fail as they do on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        opened = open_best_model(trainer.database, trainer.artifacts, held=None)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert opened.record.version == 1
    assert list(trainer.settings.data_dir.glob("cache/*.copy")) == []


def test_a_worker_without_the_active_model_says_so_until_it_is_repaired(trainer):
    (artifact,) = trainer.settings.data_dir.glob("artifacts/*")
    artifact.unlink()
    tailer = LogTailer(trainer.database, trainer.settings)
    service = SimpleNamespace(database=trainer.database, tailer=tailer)
    request = SimpleNamespace(scope={SERVICE: service})

    def health():
        asyncio.run(tailer.settle())
        answer = asyncio.run(check_readiness(request))
        alarm = b"tastemaker_model_unusable 1.0" in exposition(service)
        return answer["status"], answer["model_version"], answer["active_version"], alarm

    assert health() == ("degraded", None, 1, True)
    trainer.run(trainer.unasked_job())
    assert health() == ("ready", 2, 2, False)
