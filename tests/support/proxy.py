"""The manual's nginx recipe, as printed but for its ports."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.needs import require
from tests.support.postgres import free_port
from tests.support.service import eventually

MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"


@contextmanager
def behind_a_prefix(server, folder):
    """Gives the service's address through the proxy."""
    nginx = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx")
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}/tastemaker"
    recipe = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
    recipe = recipe.replace(":8000;", f":{server.port};").replace(" 8080;", f" {address};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {folders} {recipe} }}"
    )

    def is_up():
        assert proxy.poll() is None
        with suppress(httpx.TransportError):
            return server.anyone.get(f"{url}/health/ready").is_success

    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            eventually(is_up)
            yield url
        finally:
            proxy.terminate()
