import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.errors import ConflictError
from app.settings import Settings
from app.store.database import Database
from app.store.schema import open_database
from app.store.tables import SCHEMA_REVISION, metadata
from app.store.urls import database_url


def test_the_migrations_build_the_declared_schema(database):
    with database.reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": "tastemaker_schema"}
        )
        assert context.get_current_revision() == SCHEMA_REVISION
        assert compare_metadata(context, metadata) == []


@pytest.mark.parametrize(
    ("revision", "advice"), [("9999", "Upgrade Tastemaker"), ("0000", "tastemaker migrate")]
)
def test_another_release_s_schema_is_refused(database, settings, revision, advice):
    with database.writing() as connection:
        connection.execute(text(f"UPDATE tastemaker_schema SET version_num = '{revision}'"))
    with pytest.raises(ConflictError, match=advice):
        open_database(settings)


def test_another_program_s_tables_are_left_alone(settings):
    with Database(database_url(settings)).writing() as connection:
        connection.execute(text("CREATE TABLE ratings (stars integer)"))
    with pytest.raises(ConflictError, match="already has tables named ratings"):
        open_database(settings)


def test_a_sqlite_file_restored_from_a_dump_is_put_back_in_wal_mode(tmp_path):
    original = open_database(Settings(_env_file=None, data_dir=tmp_path))
    with original.connect() as connection:
        connection.execute(text("VACUUM INTO :copy"), {"copy": str(tmp_path / "copy.db")})
    restored = open_database(Settings(_env_file=None, database_url=f"sqlite:///{tmp_path}/copy.db"))
    with restored.reading() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
