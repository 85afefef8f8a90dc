from sqlalchemy import delete, insert

from app.records import BLOCKS, DISMISSALS, EVENTS, RATINGS, TRUST
from app.store import tables
from app.store.deletions import prune_merges
from app.store.erasures import read_due
from app.store.lookups import read_former_ids
from app.store.writes import DeleteUser, MergeUsers, commit_writes
from tests.support.records import edge, event, rating, stored, write


def test_a_merge_moves_every_record_by_the_usual_rules(database):
    write(database, RATINGS, rating("me", "a", 1, 5), rating("me", "b", 1, 5))
    write(database, RATINGS, rating("guest", "a", 4, 4), rating("guest", "b", 4, 6))
    write(database, EVENTS, event("me", "a", "view", 1), event("guest", "a", "view", 1))
    write(database, EVENTS, event("guest", "a", "buy", 2))
    write(database, TRUST, edge("guest", "x"), edge("y", "guest"), edge("guest", "me"))
    write(database, BLOCKS, {"user_id": "z", "blocked_id": "guest"})
    write(database, BLOCKS, {"user_id": "me", "blocked_id": "guest"})
    write(database, DISMISSALS, {"user_id": "guest", "item_id": "c"})
    [tally], merged = commit_writes(database, [MergeUsers("me", "guest")])
    assert tally == (7, 3)
    assert stored(database, RATINGS) == [("me", "a", 1, 5_000_000), ("me", "b", 4, 6_000_000)]
    assert stored(database, EVENTS) == [("me", "a", "buy", 2e6), ("me", "a", "view", 1e6)]
    assert stored(database, TRUST) == [("me", "x", 1), ("y", "me", 1)]
    assert (stored(database, BLOCKS), stored(database, DISMISSALS)) == (
        [("z", "me")],
        [("me", "c")],
    )
    [tally], again = commit_writes(database, [MergeUsers("me", "guest")])
    assert (tally, again.revision) == ((0, 0), merged.revision)


def test_erasing_a_user_also_erases_the_ids_that_they_had_before(database):
    write(database, EVENTS, event("phone", "a"))
    commit_writes(database, [MergeUsers("guest", "phone")])
    commit_writes(database, [MergeUsers("me", "guest")])
    with database.reading() as connection:
        assert read_due(connection, wait_seconds=0) == {}
    commit_writes(database, [DeleteUser("me")])
    with database.reading() as connection:
        assert read_due(connection, wait_seconds=0) == {"phone": 2, "guest": 3, "me": 4}
        assert read_former_ids(connection, "me") == []


def test_a_former_id_is_remembered_while_a_model_or_the_log_may_hold_it(database):
    write(database, EVENTS, event("guest", "a"))
    commit_writes(database, [MergeUsers("me", "guest")])
    blank = {str: "", int: 0, float: 0.0, bool: False}
    model = {c.name: blank.get(c.type.python_type, {}) for c in tables.models.columns}
    with database.writing() as connection:

        def remembered(trained_at):
            connection.execute(delete(tables.models))
            connection.execute(insert(tables.models), model | {"revision": trained_at})
            prune_merges(connection)
            return read_former_ids(connection, "me")

        assert remembered(trained_at=2) == ["guest"]
        connection.execute(delete(tables.changes))
        assert remembered(trained_at=1) == ["guest"]
        assert remembered(trained_at=2) == []
