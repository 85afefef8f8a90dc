"""The `tastemaker-trainer` command."""

import os
import signal

import click

from app.children import terminate_after, until_terminated
from app.cli.terminal import Commands
lazy from app.logs import configure_logs
lazy from app.settings import load_settings
lazy from app.store.database import Database
lazy from app.store.lease import trainer_is_alive
lazy from app.store.urls import database_url
lazy from trainer.jobs.process import Trainer
lazy from trainer.workers import hold_libraries_to_quota

CHILD_NICENESS = 5  # beside a service, requests come first


@click.group(
    cls=Commands,
    sources={
        "run": "trainer.cli:run",
        "health": "trainer.cli:health",
        "evaluate": "trainer.evaluation.commands:evaluate",
        "tune": "trainer.evaluation.commands:tune",
    },
)
def main() -> None:
    """Train, compare and tune Tastemaker's models."""


@click.command()
@click.option("--child", is_flag=True, hidden=True, help="End when standard input closes.")
@click.option("--jobs-only", is_flag=True, hidden=True, help="Queue no job, and keep quiet.")
def run(child: bool, jobs_only: bool) -> None:
    """Take jobs from the database, retrain when due, and erase and prune."""
    with until_terminated():
        if child:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
            terminate_after(lambda: os.read(0, 1))
            os.nice(0 if jobs_only else CHILD_NICENESS)
        settings = load_settings()
        configure_logs("critical" if jobs_only else settings.log_level)
        trainer = Trainer(settings, jobs_only=jobs_only)
        hold_libraries_to_quota()
        trainer.run()


@click.command()
def health() -> None:
    """Succeed if some trainer is at work on this database."""
    with Database(database_url(load_settings())).reading() as connection:
        if not trainer_is_alive(connection):
            raise click.ClickException("No trainer holds the lease.")


if __name__ == "__main__":
    main(prog_name="tastemaker-trainer")
