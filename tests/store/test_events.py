import time
from random import Random

import pytest

from app.data.changes import Kind
from app.records import EVENTS
from app.records.events import TYPE_COUNT_LIMIT
from app.store import sweeps
from app.store.changelog import read_commits
from app.store.event_types import read_types
from app.store.lookups import read_history
from app.store.state import read_state
from app.store.writes import Delete, commit_writes
from tests.support.records import event, stored, upsert, write
from trainer.jobs.retention import Retention

DAY = 86_400


def replayed(database):
    """The events that a reader of the whole log ends up with."""
    with database.reading() as connection:
        commits = read_commits(connection, 0, read_state(connection), 10**6)
    held = set()
    for kind, *pair, value in (change for commit in commits for change in commit.changes):
        assert kind == Kind.EVENT
        held = held | {(*pair, *value)} if value else {r for r in held if list(r[:2]) != pair}
    return sorted(held)


def types_of(database):
    with database.reading() as connection:
        return list(read_types(connection))


@pytest.fixture
def scattered(database, monkeypatch):
    monkeypatch.setattr(sweeps, "SCANNED_PER_STEP", 25)
    monkeypatch.setattr(sweeps, "DELETED_PER_STEP", 7)
    draw = Random(1).choice
    rows = [event(*map(draw, ("abcdef", "wxyz", ["view", "buy"])), n * DAY) for n in range(150)]
    write(database, EVENTS, *rows)
    return stored(database, EVENTS)


def test_a_retry_with_a_timestamp_changes_nothing(database):
    batch = [upsert(EVENTS, event("u", "i", "view", 5), event("u", "i", "buy", 5))]
    _, first = commit_writes(database, batch)
    tallies, second = commit_writes(database, batch)
    assert (tallies, second.revision, second.changes) == ([(2, 0)], first.revision, [])
    assert len(stored(database, EVENTS)) == 2


def test_events_without_a_time_keep_their_order_and_their_repeats(database):
    commit_writes(database, [upsert(EVENTS, *(event("u", i) for i in ids)) for ids in ("zaa", "z")])
    in_time = sorted(stored(database, EVENTS), key=lambda row: row[3])
    assert "".join(row[1] for row in in_time) == "zaaz"


def test_a_batch_with_a_type_too_many_takes_no_place_and_spares_its_neighbours(database):
    write(database, EVENTS, *(event("u", "i", f"t{n}") for n in range(TYPE_COUNT_LIMIT - 1)))
    named = (["one", "two"], ["last"], ["more"], ["t0"])
    batches = [upsert(EVENTS, *(event("v", "i", type_) for type_ in some)) for some in named]
    (two, last, more, known), _ = commit_writes(database, batches)
    assert 'no room for "two"' in str(two)
    assert 'no room for "more"' in str(more)
    assert last == known == (1, 0)
    assert [row[2] for row in stored(database, EVENTS) if row[0] == "v"] == ["last", "t0"]


def test_the_log_follows_the_deletion_of_one_type_of_a_pair(database, scattered):
    commit_writes(database, [Delete(EVENTS, ("a", "x", "view")), Delete(EVENTS, ("b", "y"))])
    left = [row for row in scattered if row[:3] != ("a", "x", "view") and row[:2] != ("b", "y")]
    assert ("a", "x", "buy") in [row[:3] for row in left]
    assert stored(database, EVENTS) == replayed(database) == left


@pytest.mark.parametrize("days", [3, 100])
def test_expiry_takes_the_old_events_and_no_others(database, scattered, days):
    before = days * DAY * 10**6
    assert len(list(sweeps.expire_events(database, before))) > 1
    left = [row for row in scattered if row[3] >= before]
    assert stored(database, EVENTS) == replayed(database) == left


def test_a_retired_type_keeps_its_place_only_if_it_is_written_meanwhile(database, scattered):
    list(sweeps.retire_type(database, "buy"))
    assert stored(database, EVENTS) == [row for row in scattered if row[2] == "view"]
    steps = sweeps.retire_type(database, "view")
    next(steps)
    write(database, EVENTS, event("a", "a"))  # behind the sweep
    list(steps)
    assert (len(stored(database, EVENTS)), types_of(database)) == (1, ["view"])


@pytest.mark.parametrize(("days", "left"), [(None, ["new", "old"]), (30, ["new"])])
def test_events_are_kept_unless_a_retention_is_set(database, days, left):
    ages = {"old": 31, "new": 29}
    write(database, EVENTS, *(event("u", i, "view", time.time() - ages[i] * DAY) for i in ages))
    retention = Retention(database, days)
    for _ in range(2):
        retention.expire_some()
    assert [row[1] for row in stored(database, EVENTS)] == left


def test_a_flood_of_views_is_one_entry_a_day_in_a_history(database):
    write(database, EVENTS, *(event("u", "i", "view", n * 600) for n in range(288)))
    with database.reading() as connection:
        history = read_history(connection, "u")
    assert [value[1] / 10**6 for *_, value in history] == [DAY - 600, 2 * DAY - 600]
