"""nginx, serving the service under a path and nothing beside it."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.needs import require
from tests.support.postgres import free_port
from tests.support.service import eventually

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def behind_a_prefix(server, folder):
    nginx = require(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
    port, config = free_port(), folder / "nginx.conf"
    paths = " ".join(f"{name}_temp_path {name};" for name in TEMPORARY)
    config.write_text(
        f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {paths}
            server {{
                listen 127.0.0.1:{port};
                location / {{ return 404; }}
                location /shop/recs/ {{ proxy_pass {server.url}/; }}
            }}
        }}
        """
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([nginx, "-p", folder, "-c", config, "-e", "nginx.log"]) as process:
        try:
            eventually(listens, seconds=30)
            yield f"http://127.0.0.1:{port}/shop/recs"
        finally:
            process.terminate()
