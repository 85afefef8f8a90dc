"""An admin's choice of model, against the jobs that come before and after it."""

from types import SimpleNamespace

import pytest

from app.api.meters import exposition
from app.records import RATINGS
from app.serving.tailer import LogTailer
from app.store.jobs import JobStoppedError, queue_job, read_job
from app.store.registry import activate, unpin
from app.store.writes import Upsert, commit_writes
from tests.support import community
from tests.support.needs import on_postgres_only
from tests.support.trainer import Trainer


@pytest.fixture
def trainer(database, settings):
    """Has a good model 1, and a poor model 2 that is active."""
    community.store_in(database)
    trainer = Trainer(database, settings)
    trainer.train("svd", {"rank": 3})
    trainer.train("global_mean", {})
    return trainer


@on_postgres_only
def test_automatic_jobs_follow_the_active_model(trainer, database):
    activate(database, 1)
    rows = [row | {"user_id": f"new-{row['user_id']}"} for row in community.ratings[:600]]
    commit_writes(database, [Upsert(RATINGS, rows)])
    assert trainer.unasked_job() is None
    unpin(database)
    trainer.run(trainer.unasked_job())
    assert trainer.active() == (3, "svd", {"rank": 3}, False)


@pytest.mark.parametrize("automatic", [False, True])
@on_postgres_only
def test_a_job_from_before_a_rollback_does_not_undo_it(trainer, database, automatic):
    queue_job(database, "global_mean", {}, automatic=automatic)
    started = trainer.claim()
    queue_job(database, "global_mean", {"seed": 1}, automatic=automatic)
    activate(database, 1)
    unpin(database)
    with pytest.raises(JobStoppedError):
        trainer.run(started)
    assert (trainer.claim(), trainer.active()[0]) == (None, 1)
    with database.reading() as connection:
        assert read_job(connection, started.id).note == "An admin activated model 1."


@on_postgres_only
def test_a_pinned_model_is_repaired_and_stays_pinned(trainer, database, settings):
    activate(database, 1)
    next((settings.data_dir / "artifacts").glob("model-1-*")).unlink()
    trainer.run(trainer.unasked_job())
    assert trainer.active() == (3, "svd", {"rank": 3}, True)
    assert trainer.unasked_job() is None


@on_postgres_only
def test_a_model_that_is_held_back_shows_in_the_metrics(trainer, database, settings):
    service = SimpleNamespace(database=database, tailer=LogTailer(database, settings))
    trainer.train("svd", {})
    assert b"tastemaker_model_held_back 0.0" in exposition(service)
    trainer.train("global_mean", {}, automatic=True)
    assert b"tastemaker_model_held_back 1.0" in exposition(service)
    activate(database, 4)
    assert b"tastemaker_model_held_back 0.0" in exposition(service)
