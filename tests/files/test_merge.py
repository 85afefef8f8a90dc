import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import TypeAdapter
from sqlalchemy import delete, inspect, text

from app import rules
from app.data.changes import Kind
from app.errors import ConflictError
from app.files import read_snapshot_from_files
from app.records import ITEMS, RATINGS, TRUST
from app.store import bulk_import, tables
from app.store.changelog import read_commits
from app.store.snapshot import read_snapshot
from app.store.state import read_state, set_scale
from app.store.writes import Upsert, commit_writes

CHOICES = {
    "ratings": {"user_id": "ab", "item_id": "xyz", "rating": [1, 2, 3], "timestamp": [7, 8, 9]},
    "trust": {"truster_id": "abc", "trustee_id": "xy", "weight": [0.5, 1, ...]},
    "items": {
        "item_id": "uvwxyz",
        "title": ["A", "B", "", None, ...],
        "categories": [[], ["A"], ["B", "A", "B"], ...],
        "available": [True, False, ...],
    },
}
RULES = {
    "ratings": (RATINGS, RATINGS.row),
    "trust": (TRUST, TRUST.row),
    "items": (ITEMS, ITEMS.row),
}


def post(database, kind, *rows):
    target, rule = RULES[kind]
    commit_writes(database, [Upsert(target, TypeAdapter(list[rule]).validate_python(rows))])


def state_of(database):
    with database.reading() as connection:
        return read_state(connection)


def commits_of(database):
    with database.reading() as connection:
        return read_commits(connection, 0, read_state(connection), 10**6)


def before(monkeypatch, step, action):
    """Run `action` in another thread just before a step of the import."""
    original = getattr(bulk_import, step)

    def interrupted(*arguments, **options):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(action).result()
        return original(*arguments, **options)

    monkeypatch.setattr(bulk_import, step, interrupted)


def last_unlocked_step(database):
    return "_merge" if database.is_postgres else "_lock_sqlite"


@pytest.mark.parametrize("kind", CHOICES)
def test_importing_equals_posting(database, load, stored, kind):
    draw = random.Random(1).choice
    batches = [
        [
            {name: v for name, some in CHOICES[kind].items() if (v := draw(some)) is not ...}
            for _ in range(size)
        ]
        for size in (2, 9, 1, 5, 12, 3, 3, 8)
    ]
    expected = []
    for rows in batches:
        post(database, kind, *rows)
        expected.append(stored(kind))
    with database.writing() as connection:
        connection.execute(delete(tables.metadata.tables[kind]))
    for rows, table in zip(batches, expected, strict=True):
        report = load("\n".join(map(json.dumps, rows)), kind)
        assert stored(kind) == table
        assert sum(count.rows for count in report.counts.values()) == len(rows)


def test_every_line_is_accounted_for(load):
    load("a,1,3,100\na,2,3,100\na,3,3,100\n")
    content = "user,item,rating,time\na,1,3,100\na,2,4,100\na,3,4,99\nb,1,2,9\nb,1,1,8\n\nb,2,7,9\n"
    report = load(content, skip_bad_rows=True)
    assert {name: (count.rows, count.lines) for name, count in report.counts.items()} == {
        "header": (1, [1]),
        "unchanged": (1, [2]),
        "replaced": (1, [3]),
        "outdated": (1, [4]),
        "added": (1, []),
        "repeated": (1, [6]),
        "blank": (1, [7]),
        "rejected": (1, [8]),
    }


def test_self_edges_are_counted_and_left_out(load, stored):
    assert load("a,a\na,b\n", "trust").counts["self-edge"].lines == [1]
    assert stored("trust") == [("a", "b", 1.0)]


def test_a_rating_without_a_time_is_given_now_but_only_once(database, load, stored):
    ahead = rules.now_microseconds() + 200_000_000
    post(
        database, "ratings", {"user_id": "a", "item_id": "x", "rating": 1, "timestamp": ahead / 1e6}
    )
    started = rules.now_microseconds()
    load("a,x,3\nb,x,4\n")
    first, revision = stored(), state_of(database).revision
    assert first[0] == ("a", "x", 3, pytest.approx(ahead, abs=1))
    assert started <= first[1][3] <= rules.now_microseconds()
    assert load("a,x,3\nb,x,4\n").rows("unchanged") == 2
    assert (stored(), state_of(database).revision) == (first, revision)


def test_a_small_import_is_logged_and_a_large_one_leaves_a_hole(database, load, stored):
    load("a,x,3\n")
    load("a,x,4\n")
    load("x,Tide,A|B\n", "items")
    assert [commit.changes for commit in commits_of(database)] == [
        [[Kind.RATING, "a", "x", 3]],
        [[Kind.RATING, "a", "x", 4]],
        [[Kind.ITEM, "x", "", ["Tide", ["A", "B"], True]]],
    ]
    load("a,x,5\n" + "".join(f"{n % 99},{n},2\n" for n in range(25_000)))
    assert state_of(database)[:2] == (4, 25_004)
    assert (len(commits_of(database)), len(stored())) == (3, 25_001)
    with database.reading() as connection:
        assert [i["name"] for i in inspect(connection).get_indexes("ratings")] == [
            "ratings_by_item"
        ]
        if database.is_postgres:
            estimate = text("SELECT reltuples FROM pg_class WHERE relname = 'ratings'")
            assert connection.scalar(estimate) == 25_001


def test_an_interrupted_import_leaves_nothing(database, load, stored, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    load("a,x,3,100\n")
    monkeypatch.setattr(bulk_import, "LOGGED_LIMIT", 1)
    before(monkeypatch, "_publish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load("a,x,4\nb,x,4\nc,x,4\n")
    assert stored() == [("a", "x", 3, 100_000_000)]
    with database.reading() as connection:
        assert inspect(connection).get_indexes("ratings")
    post(database, "ratings", {"user_id": "b", "item_id": "x", "rating": 1})
    assert state_of(database).revision == 2


def test_a_rating_posted_during_an_import_wins(database, load, stored, monkeypatch):
    posted = {"user_id": "a", "item_id": "x", "rating": 1}
    before(monkeypatch, last_unlocked_step(database), lambda: post(database, "ratings", posted))
    load("a,x,5\nb,x,5\n")
    assert [row[:3] for row in stored()] == [("a", "x", 1), ("b", "x", 5)]
    assert commits_of(database)[-1].changes == [[Kind.RATING, "b", "x", 5]]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_postgres_takes_writes_until_the_last_moment(database, load, stored, monkeypatch):
    posted = {"user_id": "c", "item_id": "x", "rating": 1}
    before(monkeypatch, "_publish", lambda: post(database, "ratings", posted))
    load("a,x,5\n")
    assert [row[0] for row in stored()] == ["a", "c"]
    assert [commit.changes[0][1] for commit in commits_of(database)] == ["c", "a"]


def test_a_scale_narrowed_meanwhile_stops_the_import(database, load, stored, monkeypatch):
    before(monkeypatch, last_unlocked_step(database), lambda: set_scale(database, 1, 4))
    with pytest.raises(ConflictError, match="became 1 to 4"):
        load("a,x,5\n")
    assert stored() == []


def test_a_snapshot_from_files_equals_one_from_importing_them(database, load, file):
    contents = {
        "ratings": "b,y,1,200\na,x,5,100\nb,y,3,150\n",
        "trust": "a,c\nc,c\n",
        "items": "id,title,genres,available\nz,Tide,B|A,no\nx,,,\n",
    }
    for kind, content in contents.items():
        load(content, kind)
    direct = read_snapshot_from_files(*(file(content, kind) for kind, content in contents.items()))
    imported = read_snapshot(database)
    assert repr(direct.data) == repr(imported.data)
    for name in ("user_ids", "item_ids", "titles", "category_names"):
        assert getattr(direct, name) == getattr(imported, name)


def test_a_snapshot_takes_its_scale_from_the_data(file):
    data = read_snapshot_from_files(file("a x -2\nb x 7.5\n")).data
    assert (data.scale, data.times) == ((-2, 7.5), None)
