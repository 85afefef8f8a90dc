"""The service behind the manual's proxy."""

import pytest

from tests.support.proxy import behind_a_prefix
from tests.support.service import ADMIN_KEY, Site


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("proxied")) as site:
        server = site.serve("--no-trainer")
        client = server.client(ADMIN_KEY)
        with behind_a_prefix(server, site.folder) as client.base_url:
            yield client


def test_ids_survive_the_proxy(proxied):
    proxied.post("/ratings", json={"user_id": "a//b %41?", "item_id": "x", "rating": 4})
    user = "/users/a%2F%2Fb%20%2541%3F"
    assert proxied.get(f"{user}/ratings").json()["ratings"][0]["item_id"] == "x"
    assert proxied.get(f"{user}/recommendations?n=1").json()["user_id"] == "a//b %41?"


def test_links_stay_under_the_prefix(proxied):
    queued = proxied.post("/train")
    assert proxied.get(queued.url.join(queued.headers["location"])).json()["status"] == "queued"
    assert proxied.get("/openapi.json").json()["servers"] == [{"url": "/tastemaker"}]
    home = proxied.get("/", follow_redirects=True)
    assert (home.status_code, home.url.path) == (200, "/tastemaker/dashboard")
    assert proxied.put("/ratings").headers["allow"] == "DELETE, POST"
