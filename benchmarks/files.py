"""`tastemaker import ratings` beside the barest load of the same file into the same table.

    python -m benchmarks.files [--ratings 1000000 --ratings 10000000] [--database sqlite]

The bare load checks nothing: COPY on Postgres, `executemany` on SQLite. It is timed inside this
process, while the import is timed as a whole command, start-up included.
"""

import csv
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import click
import psycopg

from app.settings import PREFIX, Settings
from app.store.schema import open_database
from tests.support.postgres import Postgres, find_binaries


def write_ratings(path: Path, count: int, shuffled: bool) -> None:
    import numpy as np

    from app.synthetic import generate
    from benchmarks.datasets import write_rows

    rated = generate(count, count // 20, count // 50, 1).ratings
    random = np.random.default_rng(0)
    order = random.permutation(len(rated.values))
    if not shuffled:
        order = np.lexsort((rated.targets, rated.sources))
    times = random.integers(1_000_000_000, 1_700_000_000, len(order))
    columns = [column.tolist() for column in (*rated.where(order), times)]
    write_rows(path, ("user_id", "item_id", "rating", "timestamp"), zip(*columns, strict=True))


def new_database(folder: Path, server: Postgres | None) -> str:
    url = server.new_database() if server else f"sqlite:///{tempfile.mkdtemp(dir=folder)}/test.db"
    open_database(Settings(_env_file=None, data_dir=folder, database_url=url)).close()
    return url


def load_bare(path: Path, url: str) -> float:
    started = time.perf_counter()
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as lite, path.open() as file:
            lite.execute("PRAGMA cache_size = -64000")  # as much as the import has
            next(file)
            lite.executemany("INSERT INTO ratings VALUES (?, ?, ?, ?)", csv.reader(file))
            lite.commit()
    else:
        statement = "COPY ratings FROM STDIN (FORMAT csv, HEADER)"
        with (
            psycopg.connect(url) as connection,
            connection.cursor().copy(statement) as copy,
            path.open("rb") as file,
        ):
            while piece := file.read(1 << 17):
                copy.write(piece)
    return time.perf_counter() - started


def load_by_command(path: Path, url: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    outside = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    started = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("tastemaker"), "import", "ratings", path],
        env=outside | {f"{PREFIX}DATABASE_URL": url},
        cwd=path.parent,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException("The import failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


@click.command(help=__doc__)
@click.option("--ratings", "counts", type=int, multiple=True, default=[1_000_000, 10_000_000])
@click.option(
    "--database",
    "databases",
    type=click.Choice(["sqlite", "postgres"]),
    multiple=True,
    default=["sqlite", "postgres"],
)
@click.option("--shuffled", is_flag=True, help="Rows in random order, not by user and item.")
def main(counts: tuple[int, ...], databases: tuple[str, ...], shuffled: bool) -> None:
    click.echo("| ratings | database | bare load | import | ratio | peak memory | import again |")
    click.echo("|---|---|---|---|---|---|---|")
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "ratings.csv"
            # Elsewhere, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_ratings, path, count, shuffled).result()
            for name in databases:
                with ExitStack() as stack:
                    server = None
                    if name == "postgres":
                        server = stack.enter_context(Postgres(find_binaries(), durable=True))
                    bare = load_bare(path, new_database(path.parent, server))
                    url = new_database(path.parent, server)
                    seconds, megabytes = load_by_command(path, url)
                    again, _ = load_by_command(path, url)
                click.echo(
                    f"| {count:,} | {name} | {bare:.1f} s | {seconds:.1f} s | {seconds / bare:.2f} "
                    f"| {megabytes:.0f} MB | {again:.1f} s |"
                )


if __name__ == "__main__":
    main()
