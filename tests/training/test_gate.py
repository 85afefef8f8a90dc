"""Whole jobs, with a poor choice of model standing in for a retrain gone wrong."""

import pytest

from app.artifacts.store import ArtifactStore
from app.records import RATINGS
from app.store.jobs import claim_job, queue_job, read_job
from app.store.lease import take_lease
from app.store.registry import read_active
from app.store.writes import Upsert, commit_writes
from app.synthetic import generate
from trainer.jobs.job import Progress, run_job
from trainer.workers import Threads

ROWS = [
    {"user_id": f"u{user}", "item_id": f"i{item}", "rating": float(value)}
    for user, item, value in zip(*generate(12_000, 300, 150, 0).ratings, strict=True)
]
# Fits what it has seen almost exactly, so scoring it on that would make it unbeatable.
MEMORISER = {"rank": 64, "user_penalty": 0.01, "item_penalty": 0.01}


@pytest.fixture
def train(database, settings):
    def store_and_train(rows, model, params, automatic):
        commit_writes(database, [Upsert(RATINGS, rows)])
        queue_job(database, model, params, automatic=automatic)
        take_lease(database, "trainer")
        job = claim_job(database, "trainer")
        run_job(database, settings, ArtifactStore(database, settings), Threads(), Progress(job))
        with database.reading() as connection:
            return read_job(connection, job.id), read_active(connection)[0]

    return store_and_train


def test_a_clearly_worse_model_serves_only_if_an_admin_asked_for_it(train):
    train(ROWS[:8000], "svd", {}, automatic=False)
    job, active = train(ROWS[8000:], "global_mean", {}, automatic=True)
    assert (job.status, job.model_version, active) == ("succeeded", 2, 1)
    assert "neither was trained on" in job.note
    assert train([], "global_mean", {}, automatic=False)[1] == 3


def test_the_old_model_gets_no_credit_for_ratings_that_it_trained_on(train):
    train(ROWS[:11_600], "svd", MEMORISER, automatic=False)
    job, active = train(ROWS[11_600:], "svd", {}, automatic=True)
    assert (job.note, active) == (None, 2)


@pytest.mark.parametrize("fresh", [0, 100])
def test_with_few_fresh_ratings_a_clearly_worse_model_is_still_held_back(train, fresh):
    train(ROWS[fresh:], "svd", {}, automatic=False)
    job, active = train(ROWS[:fresh], "global_mean", {}, automatic=True)
    assert (active, "much the same data" in job.note) == (1, True)
    assert train([], "svd", {"seed": 1}, automatic=True)[1] == 3
