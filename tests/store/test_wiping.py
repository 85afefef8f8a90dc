import random

import pytest

from app.records import RATINGS
from app.settings import Settings
from app.store.erasures import find_in_log, read_due, scrub_log
from app.store.schema import open_database
from app.store.state import read_state
from app.store.wiping import Wiper
from app.store.writes import DeleteUser, Upsert, commit_writes

USERS = [f"user-{number:03}" for number in range(300)]
ERASED = USERS[::2]


@pytest.fixture
def database(tmp_path):
    """Filled in random order, so that rows have moved between pages."""
    opened, chance = open_database(Settings(_env_file=None, data_dir=tmp_path)), random.Random(0)
    for _ in range(20):
        pairs = [(chance.choice(USERS), str(chance.randrange(1000))) for _ in range(500)]
        rows = [{"user_id": user, "item_id": item, "rating": 3} for user, item in pairs]
        commit_writes(opened, [Upsert(RATINGS, rows)])
    yield opened
    opened.close()


def erase(database):
    commit_writes(database, [DeleteUser(user_id) for user_id in ERASED])
    with database.writing() as connection:
        due = read_due(connection, wait_seconds=0)
        scrub_log(connection, due, find_in_log(connection, due))


def on_disk(folder):
    content = b"".join(path.read_bytes() for path in folder.glob("tastemaker.db*"))
    return [user_id for user_id in USERS if user_id.encode() in content]


def test_erased_ids_leave_the_disk_once_a_slow_reader_ends(database, tmp_path):
    wiper = Wiper(database)
    with database.reading() as slow_reader:
        read_state(slow_reader)
        erase(database)
        wiper.wipe()
        commit_writes(database, [DeleteUser("another")])
        assert on_disk(tmp_path) == USERS
    wiper.wipe()
    assert on_disk(tmp_path) == USERS[1::2]


def test_a_new_trainer_finishes_what_the_last_one_left(database, tmp_path):
    erase(database)
    Wiper(database).wipe()
    assert on_disk(tmp_path) == USERS[1::2]
