import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest
from pydantic import TypeAdapter
from sqlalchemy import delete, inspect, text

from app import rules
from app.data.changes import Kind
from app.errors import ConflictError, InvalidInputError
from app.files import ReadOptions, read_snapshot_from_files
from app.records import RECORDS
from app.store import bulk_import, tables
from app.store.changelog import read_commits
from app.store.snapshot import read_snapshot
from app.store.state import read_state, set_scale
from app.store.writes import Upsert, commit_writes

TIMES = [f"2024-01-0{day}" for day in (7, 8, 9)]
CHOICES = {
    "ratings": {"user_id": "ab", "item_id": "xyz", "rating": [1, 2, 3], "timestamp": TIMES},
    "events": {"user_id": "ab", "item_id": "xy", "type": ["view", "buy"], "timestamp": TIMES},
    "trust": {"truster_id": "abc", "trustee_id": "xy", "weight": [0.5, 1, ...]},
    "blocks": {"user_id": "abc", "blocked_id": "xyz"},
    "dismissals": {"user_id": "abc", "item_id": "xyz"},
    "items": {
        "item_id": "uvwxyz",
        "title": ["A", "B", "", None, ...],
        "categories": [[], ["A"], ["B", "A", "B"], ...],
        "available": [True, False, ...],
        "description": ["Long", "", None, ...],
        "created_at": [*TIMES, ...],
        "attributes": [{}, {"year": 1999, "tags": ["a"]}, {"year": "1999"}, ...],
    },
}


def post(database, kind, *rows):
    record = RECORDS[kind]
    commit_writes(database, [Upsert(record, TypeAdapter(list[record.row]).validate_python(rows))])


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
    def contents():  # but for the moment at which an item was first described
        return [row[:6] + row[7:] for row in stored(kind)]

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
        expected.append(contents())
    with database.writing() as connection:
        connection.execute(delete(tables.metadata.tables[kind]))
    for rows, table in zip(batches, expected, strict=True):
        report = load("\n".join(map(json.dumps, rows)), kind)
        assert contents() == table
        assert sum(count.rows for count in report.counts.values()) == len(rows)


def test_every_line_is_accounted_for(load):
    load("a,1,3,100\na,2,3,100\na,3,3,100\n", dates="epoch")
    content = "user,item,rating,time\na,1,3,100\na,2,4,100\na,3,4,99\nb,1,2,9\nb,1,1,8\n\nb,2,7,9\n"
    report = load(content, skip_bad_rows=True, dates="epoch")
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
    [first], [second], [item] = (commit.changes for commit in commits_of(database))
    assert first == [Kind.RATING, "a", "x", [3, ANY]]
    assert second == [Kind.RATING, "a", "x", [4, stored()[0][3]]]
    assert item[:2] == [Kind.ITEM, "x"]
    assert (item[3]["title"], item[3]["categories"]) == ("Tide", ["A", "B"])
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

    load("a,x,3,100\n", dates="epoch")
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
    assert commits_of(database)[-1].changes == [[Kind.RATING, "b", "x", [5, ANY]]]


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
        "ratings": "b,y,1,2024-03-01\na,x,5,2024-01-01\nb,y,3,2024-02-01\n",
        "trust": "a,c\nc,c\n",
        "items": "id,title,genres,available\nz,Tide,B|A,no\nx,,,\n",
        "events": "d,x,view,2024-01-05\nd,w,buy,2024-01-06\nd,x,view,2024-01-07\n",
    }
    for kind, content in contents.items():
        load(content, kind)
    direct = read_snapshot_from_files(**{kind: file(text, kind) for kind, text in contents.items()})
    imported = read_snapshot(database)
    unstamped = (re.sub(r'"described_at":\d+', "", repr(one.data)) for one in (direct, imported))
    assert len(set(unstamped)) == 1
    for name in ("user_ids", "item_ids", "titles", "category_names", "event_types"):
        assert getattr(direct, name) == getattr(imported, name)


def test_a_snapshot_takes_its_scale_from_the_data(file):
    data = read_snapshot_from_files(file("a x -2\nb x 7.5\n")).data
    assert (data.scale, data.times) == ((-2, 7.5), None)


def test_a_snapshot_of_events_alone(file):
    options = ReadOptions(type="play")
    snapshot = read_snapshot_from_files(None, events=file("a,x\nb,y\n"), event_options=options)
    assert (snapshot.user_ids, snapshot.event_types) == (["a", "b"], ["play"])


def test_events_without_times_keep_order_and_repeats_and_load_once(database, load, stored):
    content = "a,y\na,x\na,y\n"
    assert load(content, "events", type="buy").rows("added") == 3
    events = stored("events")
    assert [row[1] for row in sorted(events, key=lambda row: row[3])] == ["y", "x", "y"]
    assert max(row[3] for row in events) <= rules.now_microseconds()
    assert commits_of(database)[0].changes[0] == [Kind.EVENT, "a", "x", ["buy", events[0][3]]]
    report = load(content + "b,x\n", "events", type="buy")
    assert (report.rows("unchanged"), report.rows("added"), len(stored("events"))) == (3, 1, 4)
    assert load(content, "events", type="view").rows("added") == 3
    assert stored("event_types") == [("buy", False), ("view", False)]


def test_events_past_the_limit_on_types_store_nothing(load, stored):
    load("".join(f"a,x,type{n}\n" for n in range(64)), "events")
    with pytest.raises(InvalidInputError, match="no room"):
        load("a,x,type1\nb,x,one more\n", "events")
    assert len(stored("events")) == 64


def test_attributes_that_a_file_lacks_keep_their_values(load, stored):
    load("id,year,price\nx,1999,5\ny,2001,6\n", "items", attributes=("year", "price"))
    load("id,price\nx,4.5\ny,\n", "items", attributes=("price",))
    assert [row[-1] for row in stored("items")] == ['{"price":4.5,"year":1999}', '{"year":2001}']
