"""`tastemaker train`."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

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
    counts = report["trained_on"]
    data = " and ".join(
        f"{counts[kind]:,} {kind}" for kind in ("ratings", "events") if counts[kind]
    )
    done = (
        f"Model {job.model_version} ({job.model}) is active: {data} in {report['seconds']:.1f} s."
    )
    return "\n".join([done, *_describe_quality(report["metrics"])])


def show_figure(metrics: Mapping[str, Any], key: str) -> str:
    """With the half-width of its 95% interval, where it has one."""
    value, error = metrics[key], metrics.get(f"{key}_error")
    if value is None:
        return "-"
    return f"{value:.4f}" if error is None else f"{value:.4f} ± {error:.4f}"


def _describe_quality(metrics: Mapping[str, Any]) -> Iterator[str]:
    if metrics["list_method"] == "replay":
        lists = [
            ("Replayed NDCG@10 at the start of a visit", "visit_ndcg", "trending"),
            ("Replayed NDCG@10 later in a visit", "next_ndcg", "trending"),
        ]
    else:
        lists = [("Held-out NDCG@10", "ndcg", "most_liked")]
    if metrics["rmse"] is not None:
        yield f"Held-out RMSE {metrics['rmse']:.4f} (the mean: {metrics['mean_rmse']:.4f})"
    for title, key, baseline in lists:
        if metrics[key] is not None:
            theirs = show_figure(metrics, f"{baseline}_{key}")
            yield f"{title} {show_figure(metrics, key)} ({baseline.replace('_', ' ')}: {theirs})"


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
