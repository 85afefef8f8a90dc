import os

import pytest
from hypothesis import settings as hypothesis_settings

from app.settings import PREFIX, Settings
from app.store.schema import open_database
from tests.support.needs import require
from tests.support.postgres import Postgres, find_binaries
from tests.support.service import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """A developer's own database must be out of the tests' reach."""
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        del os.environ[name]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # in each process, a pool would spin on shared cores


@pytest.fixture(scope="session")
def postgres():
    with Postgres(require(find_binaries(), "Postgres")) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """None stands for SQLite in the data folder."""
    if request.param == "sqlite":
        return None
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(_env_file=None, data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
def database(settings):
    opened = open_database(settings)
    yield opened
    opened.close()


@pytest.fixture
def site(database_url, tmp_path):
    """On each database. `sqlite_site` is for what does not depend on one."""
    with Site(tmp_path, database_url=database_url) as running:
        yield running


@pytest.fixture
def sqlite_site(tmp_path):
    with Site(tmp_path) as running:
        yield running
