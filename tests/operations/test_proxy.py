"""The manual's nginx recipe, as printed but for its ports."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.needs import require
from tests.support.postgres import free_port
from tests.support.service import ADMIN_KEY, Site, eventually

MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    nginx = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx")
    with Site(tmp_path_factory.mktemp("proxied")) as site:
        server, address = site.serve("--no-trainer"), f"127.0.0.1:{free_port()}"
        recipe = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
        recipe = recipe.replace(":8000;", f":{server.port};").replace(" 8080;", f" {address};")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (site.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}"
            f"http {{ access_log off; {folders} {recipe} }}"
        )
        command = [nginx, "-p", site.folder, "-c", "nginx.conf", "-e", "stderr"]
        client = server.client(ADMIN_KEY)
        client.base_url = f"http://{address}/tastemaker"

        def is_up():
            assert proxy.poll() is None
            with suppress(httpx.TransportError):
                return client.get("/health/ready").is_success

        with subprocess.Popen(command) as proxy:
            try:
                eventually(is_up)
                yield client
            finally:
                proxy.terminate()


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
