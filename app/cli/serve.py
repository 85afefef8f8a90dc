"""`tastemaker serve`."""

import gc
import os
import socket
import tempfile
from contextlib import ExitStack

import click
lazy import uvicorn

from app.children import supervised_trainer, until_terminated
from app.errors import ConflictError
lazy from app.cli.keys import check_keys
lazy from app.logs import configure_logs, log
lazy from app.settings import load_settings

SHUTDOWN_SECONDS = 30
KEEP_ALIVE_SECONDS = 620  # load balancers keep an idle connection for up to 600


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1, 256))
@click.option("--trainer/--no-trainer", default=True, help="Run a trainer as a child process.")
def serve(host: str, port: int, workers: int, trainer: bool) -> None:
    """Run the API."""
    run_service(host, port, workers, trainer)


def run_service(host: str, port: int, workers: int, trainer: bool) -> None:
    gc.disable()  # until the service is up: importing makes no garbage worth the search
    check_port(host, port)
    settings = load_settings()
    configure_logs(settings.log_level)
    log.info("starting", extra={"url": f"http://{host}:{port}", "key_files": check_keys(settings)})
    # uvicorn raises the signal again after it has drained, and the clean-up below must still run.
    with until_terminated(), ExitStack() as stack:
        if workers > 1:
            gc.enable()
            counters = stack.enter_context(tempfile.TemporaryDirectory(prefix="tastemaker-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = counters
        if trainer:
            stack.enter_context(
                supervised_trainer(lambda code: log.error("trainer_died", extra={"code": code}))
            )
        uvicorn.run(
            "app.api.main:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            app_dir=None,
            http="app.api.connection:LimitedConnection",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=60,
        )


def check_port(host: str, port: int) -> None:
    """Finds out now, not after the model has loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ConflictError(f"Cannot listen on {host}:{port}: {error.strerror}") from None
