"""`tastemaker train`."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

import click

from app.children import start_compiler, start_trainer, stop
from app.cli.terminal import progress_bar
from app.errors import TrainingError
from app.settings import load_settings
from app.store.database import Database
from app.store.jobs import UNFINISHED, Job, cancel_job, read_job
from app.store.lease import trainer_is_alive
from app.store.registry import read_report
from app.store.schema import open_database
from app.training import request_training

POLL_SECONDS = 0.1


def parse_params(_context: object, _option: object, pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not of the form NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command()
@click.option("--model", help="The model to fit. Omit it for the default.")
@click.option("--param", "params", multiple=True, metavar="NAME=VALUE", callback=parse_params)
def train(model: str | None, params: dict[str, str]) -> None:
    """Train a model on what is stored, and serve it from then on."""
    with closing(open_database(load_settings())) as database:
        click.echo(train_and_describe(database, model, params))


def train_and_describe(database: Database, model: str | None, params: dict[str, str]) -> str:
    job = request_training(database, model, params)
    try:
        job = _follow(database, job)
    except KeyboardInterrupt:
        cancel_job(database, job.id)
        raise
    if job.model_version is None:
        raise TrainingError(f"Job {job.id} {job.status}. {job.error or ''}".strip())
    with database.reading() as connection:
        report = read_report(connection, job.model_version)
    metrics = report["metrics"]
    lines = [
        f"Model {job.model_version} ({job.model}) is active: "
        f"{report['trained_on']['ratings']:,} ratings in {report['seconds']:.1f} s."
    ]
    for name, key, baseline, baseline_key in (
        ("RMSE", "rmse", "the mean", "mean_rmse"),
        ("NDCG@10", "ndcg", "most liked", "most_liked_ndcg"),
    ):
        if metrics[key] is not None:
            lines.append(
                f"Held-out {name} {metrics[key]:.4f} ({baseline}: {metrics[baseline_key]:.4f})"
            )
    return "\n".join(lines)


def _follow(database: Database, job: Job) -> Job:
    child = None
    with ExitStack() as stack:
        bar = stack.enter_context(progress_bar())
        task = bar.add_task("Queued", total=1)
        while True:
            exit_code = child and child.poll()
            with database.reading() as connection:
                job, alive = read_job(connection, job.id), trainer_is_alive(connection)
            if job.status not in UNFINISHED:
                return job
            if exit_code is not None and exit_code > 0:
                raise TrainingError(f"The trainer could not run, so job {job.id} is still waiting.")
            if not alive and (child is None or exit_code is not None):
                child = start_trainer("--jobs-only")
                stack.callback(stop, child)
                stack.callback(stop, start_compiler())
            bar.update(task, completed=job.progress, description=job.stage or "Queued")
            time.sleep(POLL_SECONDS)
