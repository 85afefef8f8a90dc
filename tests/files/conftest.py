import pytest
from click.testing import CliRunner
from sqlalchemy import select

from app.arrays import Scale
from app.cli.main import main
from app.files.collected import attribute_key
from app.files.importing import import_file
from app.files.kinds import KINDS
from app.files.options import ReadOptions
from app.files.reading import read_file
from app.store.tables import metadata

SCALE = Scale(1, 5)


@pytest.fixture
def file(tmp_path):
    def write(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(file):
    """The rows of a file that has no bad ones."""

    def rows(content, kind="ratings", scale=SCALE, **options):
        records, report = read_file(file(content), KINDS[kind], scale, ReadOptions(**options))
        if report.rows("rejected"):
            raise report.refusal()
        names = [*KINDS[kind].spellings, *map(attribute_key, options.get("attributes", ()))]
        chunks = records.chunks([name for name in names if name in records.columns])
        return [row for columns in chunks for row in zip(*columns, strict=True)]

    return rows


@pytest.fixture
def load(database, file):
    def imported(content, kind="ratings", skip_bad_rows=False, **options):
        path, reading = file(content), ReadOptions(**options)
        return import_file(database, KINDS[kind], path, reading, SCALE, skip_bad_rows=skip_bad_rows)

    return imported


@pytest.fixture
def stored(database):
    def rows(name="ratings"):
        with database.reading() as connection:
            return sorted(map(tuple, connection.execute(select(metadata.tables[name]))))

    return rows


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The `tastemaker` command on a new SQLite database. Keyword arguments are settings."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, **settings):
        env = {f"TASTEMAKER_{name.upper()}": str(value) for name, value in settings.items()}
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, env, False)

    return run
