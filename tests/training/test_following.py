"""Workers and the trainer, beside a steady stream of events and a database that loses commits."""

import asyncio

import pytest
from sqlalchemy import delete, insert, select

from app.errors import UnavailableError
from app.records import EVENTS, RATINGS
from app.serving import loader, tailer
from app.serving.engine import ListOptions
from app.serving.tailer import LogTailer
from app.store import changelog
from app.store.jobs import queue_job
from app.store.tables import changes, ratings, state
from app.store.writes import Upsert, commit_writes
from tests.support import community
from tests.support.trainer import Trainer
from trainer.jobs.job import Progress


def rate(database, item_id):
    row = {"user_id": "u", "item_id": item_id, "rating": 4}
    return commit_writes(database, [Upsert(RATINGS, [row])])[1]


def view(database, first, count):
    rows = [
        {"user_id": f"u{at % 97}", "item_id": f"i{at % 89}", "type": "view"}
        for at in range(first, first + count)
    ]
    commit_writes(database, [Upsert(EVENTS, rows)])


def standby(database):
    """Returns what fails over to a copy of this moment."""
    with database.reading() as connection:
        tables = (ratings, changes, state)
        saved = {table: connection.execute(select(table)).mappings().all() for table in tables}

    def fail_over():
        with database.writing() as connection:
            for table, rows in saved.items():
                connection.execute(delete(table))
                connection.execute(insert(table), rows)

    return fail_over


@pytest.mark.parametrize("later", ["a", "ab", "abc", "abC"])
def test_a_paused_worker_notices_that_revisions_were_handed_out_again(database, settings, later):
    """A capital is the worker's own write."""
    rate(database, "kept")
    fail_over, worker = standby(database), LogTailer(database, settings)

    async def listed_after_the_failover():
        for item_id in ("lost", "lost too"):
            await worker.take_own(rate(database, item_id))
        fail_over()
        for item_id in later:
            commit = rate(database, item_id)
            if item_id.isupper():
                await worker.take_own(commit)
        await worker.settle()
        return worker.position.engine.recommend("other", ListOptions(n=10))["items"]

    listed = asyncio.run(listed_after_the_failover())
    assert {item["item_id"] for item in listed} == {"kept", *later}


@pytest.mark.parametrize("later", ["", "a", "ab"])
def test_a_model_of_lost_writes_is_trained_again(database, settings, monkeypatch, later):
    community.store_in(database)
    fail_over, trainer = standby(database), Trainer(database, settings)
    rate(database, "lost")

    def announce(_progress, stage):
        if stage == "Saving":
            monkeypatch.undo()
            fail_over()
            for item_id in later:
                rate(database, item_id)

    monkeypatch.setattr(Progress, "announce", announce)
    queue_job(database, "global_mean", {})
    with pytest.raises(UnavailableError, match="lost writes"):
        trainer.run(trainer.claim())
    trainer.run(trainer.claim())
    assert [model.revision for model in trainer.models()] == [1 + len(later)]


@pytest.fixture
def table_reads(monkeypatch):
    """Counted, under a limit that a test's few events can pass."""
    reads, read_tables = [], loader.read_tables
    monkeypatch.setattr(
        loader, "read_tables", lambda *given: reads.append(1) or read_tables(*given)
    )
    for module in (changelog, tailer):
        monkeypatch.setattr(module, "CHANGE_LIMIT", 50)
    return reads


def test_a_stream_has_the_tables_read_ever_more_seldom(
    database, settings, table_reads, monkeypatch
):
    monkeypatch.setattr(tailer, "PAUSE_SECONDS", 1000)
    view(database, 0, 1000)
    worker = LogTailer(database, settings)

    async def stream():
        for first in range(1000, 4000, 50):
            view(database, first, 50)
            await worker.settle()

    asyncio.run(stream())
    assert (len(table_reads), worker.position.written) == (2, 4000)


def test_what_is_written_during_a_job_is_replayed(database, settings, table_reads):
    community.store_in(database)
    trainer = Trainer(database, settings)
    trainer.train("global_mean", {})
    for first in range(0, 600, 50):
        view(database, first, 50)
    trainer.upkeep.prune_if_due()
    worker = LogTailer(database, settings)
    assert (table_reads, worker.position.engine.community.changes_held) == ([], 600)


def test_what_is_written_while_the_tables_are_read_is_replayed(
    database, settings, table_reads, monkeypatch
):
    pack = loader.pack_community
    monkeypatch.setattr(loader, "pack_community", lambda read: view(database, 0, 600) or pack(read))
    rate(database, "i")
    worker = LogTailer(database, settings)
    assert (len(table_reads), worker.position.written, worker.position.has_gap) == (1, 601, False)
