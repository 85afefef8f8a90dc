from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from app.errors import ConflictError
from app.store import jobs, tables
from app.store.jobs import JobStoppedError, claim_job, finish_job, queue_job, read_job, read_jobs
from app.store.lease import LeaseLostError, release_lease, take_lease


def lead(database, holder):
    with database.writing() as connection:
        connection.execute(update(tables.lease).values(expires_at=0))
    assert take_lease(database, holder)
    return claim_job(database, holder)


def finish(database, job, status="succeeded"):
    with database.writing() as connection:
        finish_job(connection, job, status)


def now(database, job):
    with database.reading() as connection:
        return read_job(connection, job.id)


def test_one_trainer_gets_the_lease_until_it_lets_go(database):
    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map(lambda holder: take_lease(database, holder), "abcdef"))
    assert sum(won) == 1
    release_lease(database, "abcdef"[won.index(True)])
    assert take_lease(database, "g")


def test_only_the_latest_claim_can_finish_a_job(database):
    queue_job(database, "svd", {})
    stale, fresh = lead(database, "first"), lead(database, "second")
    with pytest.raises(JobStoppedError):
        finish(database, stale)
    with pytest.raises(LeaseLostError):
        claim_job(database, "first")
    finish(database, fresh)
    with pytest.raises(JobStoppedError):
        finish(database, fresh)


def test_a_job_that_keeps_killing_trainers_fails_and_frees_the_queue(database):
    deadly, harmless = queue_job(database, "svd", {}), queue_job(database, "pmf", {})
    claimed = [lead(database, str(number)).id for number in range(jobs.ATTEMPT_LIMIT + 1)]
    assert claimed == [deadly.id] * jobs.ATTEMPT_LIMIT + [harmless.id]
    assert "out of memory" in now(database, deadly).error


def test_simultaneous_equal_requests_make_one_job(database):
    with ThreadPoolExecutor(6) as pool:
        queued = pool.map(lambda _: queue_job(database, "svd", {"rank": 4}).id, range(12))
    assert len(set(queued)) == 1


def test_an_admin_s_job_displaces_an_automatic_one_and_never_the_reverse(database):
    automatic = queue_job(database, "svd", {}, automatic=True)
    asked = queue_job(database, "svd", {})
    assert (now(database, automatic).status, asked.automatic) == ("cancelled", False)
    assert queue_job(database, "pmf", {}, automatic=True) == asked


def test_the_queue_and_its_history_are_bounded(database, monkeypatch):
    monkeypatch.setattr(jobs, "QUEUE_LIMIT", 3)
    monkeypatch.setattr(jobs, "FINISHED_JOBS_KEPT", 1)
    queued = [queue_job(database, "svd", {"seed": seed}) for seed in range(3)]
    with pytest.raises(ConflictError, match="waiting already"):
        queue_job(database, "pmf", {})
    for status in ("succeeded", "failed", "failed"):
        finish(database, lead(database, "trainer"), status)
    with database.writing() as connection:
        jobs.prune_jobs(connection)
        assert [job.id for job in read_jobs(connection)] == [queued[2].id]
