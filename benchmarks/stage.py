"""A site with a data set imported and trained on, and what its commands cost."""

import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import datasets
from tests.support.postgres import Postgres, find_binaries
from tests.support.service import Site


@dataclass
class Stage:
    name: str
    site: Site
    folder: Path  # of train.csv, test.csv and any trust.csv
    commands: list[tuple[str, float, float]] = field(default_factory=list)

    def command(self, *arguments: object) -> None:
        """Records its seconds, and the peak megabytes of its largest process."""
        started = time.perf_counter()
        process = self.site.start(*arguments)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(process.log.read_text())
        label = " ".join(word for word in map(str, arguments) if "/" not in word)
        self.commands.append((label, time.perf_counter() - started, usage.ru_maxrss / 1024))


@contextmanager
def staged(data: Path, name: str, database: str, salt: str = "") -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # In a process of its own: children inherit the peak memory of their parent.
        with ProcessPoolExecutor(1) as pool:
            scale = pool.submit(datasets.split, data, name, folder, salt).result()
        url = None
        if database == "postgres":
            url = stack.enter_context(Postgres(find_binaries(), durable=True)).new_database()
        settings = {"database_url": url, "rating_min": scale.low, "rating_max": scale.high}
        stage = Stage(name, stack.enter_context(Site(folder, **settings)), folder)
        stage.command("migrate")
        stage.command("import", "ratings", folder / "train.csv")
        if (folder / "trust.csv").exists():
            stage.command("import", "trust", folder / "trust.csv")
        yield stage


def print_table(title: str, header: list[str], rows: list[tuple[object, ...]]) -> None:
    def cell(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if value >= 100 else f"{value:.4f}" if value < 2 else f"{value:.2f}"

    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
