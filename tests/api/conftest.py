import uuid

import pytest

from tests.support import community
from tests.support.service import Site


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def server(request, tmp_path_factory):
    """Trained on the synthetic community and shared, so tests write under ids of their own."""
    on_postgres = request.param == "postgres"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    folder = tmp_path_factory.mktemp("site")
    with Site(folder, database_url=url, metrics_key="scrape-key") as site:
        running = site.serve()
        community.post_to(running)
        running.train()
        yield running


@pytest.fixture
def me():
    return f"new-{uuid.uuid4().hex[:8]}"
