"""A worker records its lists a moment after they were shown, and much can happen in between."""

import pytest
from sqlalchemy import select

from app.experiments.assignment import Variant
from app.records import RATINGS
from app.store.erasures import read_due, scrub_log
from app.store.experiments import Exposure, end_experiment, record_exposures, start_experiment
from app.store.tables import exposures
from app.store.writes import DeleteUser, MergeUsers, Upsert, commit_writes

VARIANTS = [Variant("a", 0.5, {}), Variant("b", 0.5, {})]


@pytest.fixture(autouse=True)
def _running(database):
    start_experiment(database, "first", VARIANTS)


def recorded(database, **shown):
    record_exposures(database, "first", {id_: Exposure(*one) for id_, one in shown.items()})
    with database.reading() as connection:
        return {row[0]: tuple(row[1:]) for row in connection.execute(select(exposures))}


def test_the_earliest_list_counts_whichever_worker_is_first(database):
    for shown_at in (20, 10, 30):
        found = recorded(database, u=(1, shown_at, 0))
    assert found == {"u": (1, 10)}


def test_a_deleted_user_is_not_brought_back(database):
    recorded(database, gone=(0, 10, 0))
    commit_writes(database, [DeleteUser("gone")])
    assert recorded(database, gone=(0, 20, 0), other=(1, 20, 0)) == {"other": (1, 20)}
    with database.writing() as connection:
        scrub_log(connection, read_due(connection, wait_seconds=0), [])
    assert "gone" not in recorded(database, gone=(0, 20, 0))
    assert recorded(database, gone=(0, 30, 1))["gone"] == (0, 30)


@pytest.mark.parametrize("recorded_in_time", [True, False])
def test_a_visitor_who_signs_up_stays_counted(database, recorded_in_time):
    commit_writes(database, [Upsert(RATINGS, [{"user_id": "guest", "item_id": "i", "rating": 5}])])
    if recorded_in_time:
        recorded(database, guest=(1, 10, 1))
    commit_writes(database, [MergeUsers("member", "guest")])
    assert recorded(database, guest=(1, 10, 1)) == {"member": (1, 10)}


def test_the_end_forgets_the_users_and_late_lists_do_not_reach_the_next(database):
    recorded(database, early=(0, 10, 0))
    end_experiment(database, "first")
    start_experiment(database, "second", VARIANTS)
    assert recorded(database, late=(0, 20, 0)) == {}
