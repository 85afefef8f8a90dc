import time

import pytest
from sqlalchemy import select

from app.records import BLOCKS, EVENTS, RATINGS, TRUST
from app.rules import RETRY_SECONDS, now_microseconds
from app.store import tables, writes
from app.store.tombstones import prune_tombstones
from app.store.writes import Delete, DeleteItem, DeleteUser, commit_writes
from tests.support.records import edge, event, rating, stored, write


@pytest.mark.parametrize(
    "deletion",
    [Delete(RATINGS, ("u", "i")), DeleteUser("u"), DeleteItem("i")],
    ids=["rating", "user", "item"],
)
def test_a_deletion_outlasts_retries_but_not_a_newer_rating(database, deletion):
    sent = rating("u", "i", 4, time.time() + 120)  # by a fast clock
    write(database, RATINGS, sent)
    commit_writes(database, [deletion])
    assert write(database, RATINGS, sent, rating("v", "j", 4, 100)) == (1, 1)
    assert [row[0] for row in stored(database, RATINGS)] == ["v"]
    assert write(database, RATINGS, rating("u", "i", 4, time.time() + 121)) == (1, 0)


def test_a_write_that_its_deletion_overtook_is_ignored(database):
    delayed = rating("u", "i", 4, time.time() - 1)
    commit_writes(database, [Delete(RATINGS, ("u", "i"))])
    assert write(database, RATINGS, delayed) == (0, 1)


def test_without_a_timestamp_only_the_same_fresh_rating_is_a_retry(database):
    write(database, RATINGS, rating("u", "fresh", 4), rating("u", "old", 4, "2020-01-01"))
    commit_writes(database, [Delete(RATINGS, ("u", item_id)) for item_id in ("fresh", "old")])
    assert write(database, RATINGS, rating("u", "fresh", 4)) == (0, 1)
    assert write(database, RATINGS, rating("u", "fresh", 2), rating("u", "old", 4)) == (2, 0)


def test_deleting_one_type_of_event_shuts_out_that_type_alone(database):
    commit_writes(database, [Delete(EVENTS, ("u", "i", "cart")), Delete(EVENTS, ("u", "j"))])
    late = [event("u", item_id, type_, 100) for item_id in "ij" for type_ in ("cart", "view")]
    assert write(database, EVENTS, *late) == (1, 3)
    assert stored(database, EVENTS) == [("u", "i", "view", 100_000_000)]


def test_nothing_names_an_erased_user_until_the_window_ends(database, monkeypatch):
    commit_writes(database, [DeleteUser("u")])
    naming = [
        (RATINGS, rating("u", "i", 4)),
        (EVENTS, event("u", "i")),
        (TRUST, edge("v", "u")),
        (BLOCKS, {"user_id": "u", "blocked_id": "v"}),
    ]
    assert [write(database, *one) for one in naming] == [(0, 1)] * 4
    assert write(database, RATINGS, rating("v", "u", 4)) == (1, 0)  # an item of the same name
    later = now_microseconds() + RETRY_SECONDS * 10**6
    monkeypatch.setattr(writes, "now_microseconds", lambda: later)
    assert [write(database, *one) for one in naming] == [(1, 0)] * 4
    with database.writing() as connection:
        for now, left in ((now_microseconds(), 1), (later, 0)):
            prune_tombstones(connection, now)
            assert len(connection.execute(select(tables.tombstones)).all()) == left


def test_a_fast_clock_s_retry_does_not_undo_the_next_rating(database):
    ahead = rating("u", "i", 5, time.time() + 180)
    write(database, RATINGS, ahead)
    assert write(database, RATINGS, rating("u", "i", 1)) == (1, 0)
    assert write(database, RATINGS, ahead) == (0, 1)
    assert stored(database, RATINGS)[0][2] == 1
