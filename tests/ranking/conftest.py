import pytest

from tests.ranking.community import film_site


@pytest.fixture(params=["trained", "untrained"])
def films(request):
    site = film_site()
    return site if request.param == "trained" else site._replace(trained=None)
