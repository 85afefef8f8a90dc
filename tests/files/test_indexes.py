import pytest
from sqlalchemy import inspect

from app.store import bulk_import, indexes
from tests.support.needs import on_postgres_only
from tests.support.trainer import Trainer

ROWS = "user_id,item_id,rating\n" + "".join(f"u{row},i{row % 7},4\n" for row in range(50))


@pytest.fixture(autouse=True)
def _every_import_is_large(monkeypatch):
    monkeypatch.setattr(indexes, "FEWEST_ON_SQLITE", 1)
    monkeypatch.setattr(indexes, "FEWEST_ON_POSTGRES", 1)


def index_names(database):
    with database.reading() as connection:
        return [index["name"] for index in inspect(connection).get_indexes("ratings")]


def test_a_large_import_leaves_its_table_indexed(database, load, stored):
    load(ROWS)
    assert (len(stored()), index_names(database)) == (50, ["ratings_by_item"])


@on_postgres_only
def test_the_table_can_be_read_while_its_index_is_away(database, load, stored, monkeypatch):
    seen, publish = [], bulk_import._publish

    def look_and_publish(*arguments):
        indexes.restore_indexes(database)  # as a trainer does now and then
        seen.append((stored(), index_names(database)))
        publish(*arguments)

    monkeypatch.setattr(bulk_import, "_publish", look_and_publish)
    load(ROWS)
    assert seen == [([], [])]


@on_postgres_only
def test_the_trainer_restores_the_index_after_a_killed_import(database, settings):
    with database.writing() as connection:
        connection.exec_driver_sql("DROP INDEX ratings_by_item")
    Trainer(database, settings).upkeep.prune_if_due()
    assert index_names(database) == ["ratings_by_item"]
