from datetime import UTC, datetime

from app.records import RATINGS, TRUST
from app.store import changelog
from app.store.changelog import prune_log, read_commits
from app.store.erasures import find_in_log, read_due, scrub_log
from app.store.state import read_state
from app.store.writes import DeleteUser, Upsert, commit_writes


def rate(database, user_id, item_id):
    row = {"user_id": user_id, "item_id": item_id, "rating": 3, "timestamp": datetime.now(UTC)}
    commit_writes(database, [Upsert(RATINGS, [row])])


def logged(connection):
    return read_commits(connection, 0, read_state(connection), 1000)


def test_pruning_keeps_what_the_active_model_lacks_up_to_the_limit(database, monkeypatch):
    for item in range(10):
        rate(database, "u", str(item))
    with database.writing() as connection:

        def kept(trained, limit):
            prune_log(connection, read_state(connection), trained, limit)
            return [commit.revision for commit in logged(connection)]

        assert kept(trained=6, limit=8) == list(range(3, 11))
        monkeypatch.setattr(changelog, "GRACE_SECONDS", -1)
        assert kept(trained=6, limit=8) == list(range(7, 11))


def test_scrubbing_spares_a_namesake_item_and_a_user_who_came_back(database):
    rate(database, "7", "old")
    rate(database, "other", "7")
    commit_writes(database, [Upsert(TRUST, [{"truster_id": "other", "trustee_id": "7"}])])
    commit_writes(database, [DeleteUser("7")])
    rate(database, "7", "new")
    with database.writing() as connection:
        assert read_due(connection, wait_seconds=60) == {}
        due = read_due(connection, wait_seconds=0)
        scrub_log(connection, due, find_in_log(connection, due))
        left = [change[1:3] for commit in logged(connection) for change in commit.changes]
        assert left == [["other", "7"], ["7", "new"]]
        assert read_due(connection, wait_seconds=0) == {}
