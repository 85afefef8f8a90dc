from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from sqlalchemy import select

from app.errors import InvalidInputError
from app.records import DISMISSALS, ITEMS, RATINGS, TRUST
from app.store import tables
from app.store.changelog import read_commits
from app.store.snapshot import read_snapshot
from app.store.state import read_state, set_scale
from app.store.writes import Delete, DeleteItem, DeleteUser, Upsert, commit_writes


def rating(user_id, item_id, value, year=None):
    timestamp = year and datetime(year, 1, 1, tzinfo=UTC)
    return {"user_id": user_id, "item_id": item_id, "rating": value, "timestamp": timestamp}


def write(database, target, *rows):
    return commit_writes(database, [Upsert(target, rows)])[0][0]


def stored(database, table):
    with database.reading() as connection:
        return sorted(tuple(row) for row in connection.execute(select(table)))


def test_the_newer_timestamp_wins_in_either_order(database):
    assert write(database, RATINGS, rating("u", "i", 2, 2020)) == (1, 0)
    assert write(database, RATINGS, rating("u", "i", 5, 2019)) == (0, 1)
    assert write(database, RATINGS, rating("u", "i", 4, 2022), rating("u", "i", 1, 2021)) == (1, 1)
    assert stored(database, tables.ratings)[0][2] == 4


def test_a_retry_changes_nothing(database):
    batch = [Upsert(RATINGS, [rating("u", "i", 3.7), rating("u", "j", 2, 2020)])]
    _, first = commit_writes(database, batch)
    before = stored(database, tables.ratings)
    tallies, second = commit_writes(database, batch)
    assert tallies == [(2, 0)]
    assert (second.revision, second.changes) == (first.revision, [])
    assert stored(database, tables.ratings) == before


def test_confirming_an_old_rating_outranks_a_late_arrival(database):
    write(database, RATINGS, rating("u", "i", 5, 2019))
    write(database, RATINGS, rating("u", "i", 5))
    assert write(database, RATINGS, rating("u", "i", 1, 2020)) == (0, 1)


def test_a_clock_that_ran_ahead_does_not_block_the_next_rating(database):
    ahead = datetime.now(UTC) + timedelta(minutes=2)
    write(database, RATINGS, rating("u", "i", 5) | {"timestamp": ahead})
    assert write(database, RATINGS, rating("u", "i", 1)) == (1, 0)
    assert stored(database, tables.ratings)[0][2] == 1


def test_a_refused_batch_stores_nothing_and_spares_its_neighbour(database):
    bad = Upsert(RATINGS, [rating("a", "i", 3), rating("a", "j", 6)])
    (refusal, tally), _ = commit_writes(database, [bad, Upsert(RATINGS, [rating("b", "i", 3)])])
    assert "[1].rating: 6 is off the rating scale" in str(refusal)
    assert tally == (1, 0)
    assert [row[0] for row in stored(database, tables.ratings)] == ["b"]


def test_ids_are_opaque_text(database):
    ids = ["7", "007", "7.0", "a/b c", "'; DROP TABLE ratings; --", '"\\%s', "寿司🍣", " ", "null"]
    rows = [rating(text, text, 3) for text in ids]
    write(database, RATINGS, *rows)
    assert commit_writes(database, [Upsert(RATINGS, rows)])[1].changes == []
    snapshot = read_snapshot(database)
    assert snapshot.user_ids == snapshot.item_ids == sorted(ids)


def test_omitted_item_fields_keep_their_values(database):
    write(database, ITEMS, {"item_id": "i", "title": "Tide", "categories": ["b", "a", "b"]})
    write(database, ITEMS, {"item_id": "i", "available": False})
    write(database, ITEMS, {"item_id": "i", "title": "Tides"})
    assert stored(database, tables.items)[0][:4] == ("i", "Tides", "b|a", False)


def test_deleting_a_user_or_an_item_takes_all_that_names_it(database):
    write(database, RATINGS, rating("a", "i", 3), rating("b", "i", 3), rating("b", "j", 3))
    edges = [{"truster_id": a, "trustee_id": b} for a, b in ("ab", "ba", "bc")]
    write(database, TRUST, *edges)
    write(database, DISMISSALS, {"user_id": "a", "item_id": "k"}, {"user_id": "c", "item_id": "j"})
    commit_writes(database, [DeleteUser("a"), DeleteItem("j"), Delete(TRUST, ("x", "y"))])
    assert [row[:2] for row in stored(database, tables.ratings)] == [("b", "i")]
    assert stored(database, tables.trust) == [("b", "c", 1.0)]
    assert stored(database, tables.dismissals) == []


def test_the_scale_widens_but_never_narrows_past_a_rating(database):
    set_scale(database, -10, 10)
    write(database, RATINGS, rating("u", "i", -7), rating("u", "j", 0))
    with pytest.raises(InvalidInputError, match="stored ratings run from -7 to 0"):
        set_scale(database, -5, None)
    set_scale(database, None, 0)
    assert read_snapshot(database).data.scale == (-10, 0)


def test_overlapping_batches_leave_a_log_that_replays_to_the_table(database):
    def send(seed):
        random = Random(seed)
        for _ in range(10):
            pairs = [(str(random.randrange(8)), str(random.randrange(8))) for _ in range(30)]
            write(database, RATINGS, *(rating(*pair, random.randint(1, 5)) for pair in pairs))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(4)))
    with database.reading() as connection:
        commits = read_commits(connection, 0, read_state(connection), 10_000)
    assert [commit.revision for commit in commits] == list(range(1, 41))
    replayed = {(a, b): value for commit in commits for _, a, b, value in commit.changes}
    assert replayed == {row[:2]: list(row[2:]) for row in stored(database, tables.ratings)}
