"""What `evaluate` and `tune` are told alike: where the data is, and parameters."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.terminal import progress_bar
from app.errors import InvalidInputError

if TYPE_CHECKING:
    from app.data.snapshot import Snapshot
    from trainer.run import Run

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_DATA_OPTIONS = [
    click.argument("ratings", type=FILE, required=False),
    click.option("--trust", type=FILE, help="A trust file to go with RATINGS."),
    click.option("--items", type=FILE, help="An items file, for its categories."),
    click.option("--columns", metavar="NAMES", help="The columns of RATINGS, as for `import`."),
    click.option("--encoding", help="Of RATINGS, as for `import`."),
    click.option(
        "--scale", type=(float, float), metavar="LOW HIGH", help="[default: the range of RATINGS]"
    ),
    click.option(
        "--seed", type=click.IntRange(0, 2**31 - 2), default=0, help="Another gives another split."
    ),
]


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_DATA_OPTIONS):
        command = option(command)
    return command


def read_data(
    ratings: Path | None, events: Path | None = None, event_type: str | None = None, **about: Any
) -> Snapshot:
    from app.arrays import Scale

    if event_type is not None and events is None:
        raise click.UsageError("--type needs an --events file.")
    needing = ("columns", "encoding", "scale") if events else about
    if ratings is None and (given := [name for name in needing if about[name] is not None]):
        raise click.UsageError(f"--{given[0]} needs a RATINGS file.")
    if ratings or events:
        from app.files import ReadOptions, read_snapshot_from_files

        scale = about["scale"] and Scale(*about["scale"])
        if scale and not -1e6 <= scale.low < scale.high <= 1e6:
            raise click.UsageError("--scale needs LOW below HIGH, both within a million of zero.")
        options = ReadOptions(columns=about["columns"], encoding=about["encoding"])
        sides, event_options = (about["trust"], about["items"]), ReadOptions(type=event_type)
        return read_snapshot_from_files(
            ratings, *sides, scale, options, events=events, event_options=event_options
        )

    from app.settings import load_settings
    from app.store.schema import open_database
    from app.store.snapshot import read_snapshot

    with closing(open_database(load_settings())) as database:
        snapshot = read_snapshot(database)
    if not len(snapshot.data.ratings.values) + len(snapshot.data.events.users):
        raise InvalidInputError(
            "The database holds no ratings or events. Import some, or name a file."
        )
    return snapshot


@contextmanager
def shown_run(title: str) -> Iterator[Run]:
    """A run whose progress is drawn as a bar."""
    from trainer.run import Run

    with progress_bar() as bar:
        task = bar.add_task(title, total=1)
        yield Run(report=lambda done: bar.update(task, completed=done))
