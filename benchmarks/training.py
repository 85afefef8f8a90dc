"""Time our fits beside other libraries', each in a process of its own, on all cores.

    python -m benchmarks.training DATA --peer-python PEERS/bin/python [--row svd] [--set ml-1m]

The peers' Python needs: libmf cmfrec smurff cornac myfm. Linux only.
"""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click
import numpy as np

from benchmarks import datasets

ROOT = Path(__file__).parents[1]
SETS = {
    "svd": ["ml-1m"],
    "bpmf": ["ml-1m"],
    "trust_pmf": ["ciao", "epinions"],
    "hybrid": ["ml-1m", "ciao", "epinions"],
    "job": ["ml-1m", "epinions"],
}
# Each library races to the target under each of these, and its fastest counts.
RACE_RANKS = (8, 14, 32)
ALS_PENALTIES = (8.0, 12.0, 15.0)
SGD_PENALTIES = (0.02, 0.035, 0.05)


class Entrant(NamedTuple):
    name: str
    settings: list[dict[str, Any]]
    target: float | None = None


def entrants(row: str, name: str, target: float, sweeps: int) -> list[Entrant]:
    """Ours, then the peers."""
    rank = 32 if name == "ml-1m" else 16
    if row == "svd":
        als = [
            {"rank": rank, "penalty": penalty} for rank in RACE_RANKS for penalty in ALS_PENALTIES
        ]
        sgd = [
            {"rank": rank, "penalty": penalty} for rank in RACE_RANKS for penalty in SGD_PENALTIES
        ]
        ours = [
            {
                "model": "svd",
                "rank": one["rank"],
                "user_penalty": one["penalty"],
                "item_penalty": one["penalty"],
            }
            for one in als
        ]
        return [
            Entrant("fit", ours, target),
            Entrant("LIBMF", sgd, target),
            Entrant("cmfrec", als, target),
        ]
    if row == "bpmf":
        same = {"model": "bpmf", "rank": rank, "burn_in": 20, "samples": sweeps - 20}
        return [Entrant("fit", [same]), Entrant("SMURFF", [{"rank": rank, "sweeps": sweeps}])]
    if row == "trust_pmf":
        return [Entrant("fit", [{"model": row}]), Entrant("SoRec", [{"rank": 10}])]
    own = Entrant("job", [{}]) if row == "job" else Entrant("fit", [{"model": row}])
    return [own, Entrant("myFM", [{"rank": rank, "sweeps": sweeps}])]


@cache
def prepare(data_folder: Path, name: str, scratch: Path, salt: str) -> Path:
    folder = scratch / name
    snapshot, test = datasets.load(folder, datasets.split(data_folder, name, folder, salt))
    data = snapshot.data
    users, items = data.user_count + 1, data.item_count + 1
    test = test._replace(sources=test.sources % users, targets=test.targets % items)
    parts = {"train": data.ratings, "test": test, "trust": data.trust}
    arrays: dict[str, Any] = {
        f"{part}{at}": column for part, links in parts.items() for at, column in enumerate(links)
    }
    np.savez(folder / "split.npz", counts=[users, items], scale=data.scale, **arrays)
    return folder


@cache  # one run of myFM serves two rows
def measure(python: Path, module: str, folder: Path, request: str) -> dict[str, Any]:
    command = [str(python), "-m", f"benchmarks.peers.{module}", str(folder), request]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise click.ClickException(f"{request} failed:\n{done.stderr[-2000:]}")
    return dict(json.loads((folder / "result.json").read_text()))


def measure_ours(folder: Path, field: Sequence[Entrant]) -> dict[str, Any]:
    return measure(Path(sys.executable), "ours", folder, json.dumps(field[0]._asdict()))


def lines(row: str, folder: Path, field: Sequence[Entrant], peer_python: Path) -> Iterator[str]:
    ours = measure_ours(folder, field)
    for entrant in field:
        is_ours = entrant is field[0]
        result = (
            ours
            if is_ours
            else measure(peer_python, "others", folder, json.dumps(entrant._asdict()))
        )
        missed = entrant.target is not None and result["rmse"] > entrant.target
        settings = ", ".join(
            f"{key}={value}" for key, value in result["settings"].items() if key != "model"
        )
        cells = [
            row,
            folder.name,
            "Tastemaker" if is_ours else entrant.name,
            f"{result['seconds']:.2f}",
            f"{result['seconds'] / ours['seconds']:.1f}×",
            f"{result['rmse']:.4f}" + " (target missed)" * missed,
            f"{result['megabytes']:.0f}",
            settings or "defaults",
        ]
        yield f"| {' | '.join(cells)} |"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peer-python", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--row", "rows", type=click.Choice(list(SETS)), multiple=True, default=list(SETS))
@click.option(
    "--set",
    "sets",
    type=click.Choice(datasets.PUBLIC),
    multiple=True,
    help="In place of each row's own.",
)
@click.option("--target", default=0.855, help="The RMSE that the svd row races to.")
@click.option("--sweeps", type=click.IntRange(21), default=200, help="Of bpmf, SMURFF and myFM.")
@click.option("--salt", default="", help="Any text gives another split.")
def main(
    data_folder: Path,
    peer_python: Path,
    rows: Sequence[str],
    sets: Sequence[str],
    target: float,
    sweeps: int,
    salt: str,
) -> None:
    click.echo("| row | data | library | seconds | over ours | RMSE | peak MB | settings |")
    click.echo("|---" * 8 + "|")
    with TemporaryDirectory() as scratch:
        races = [
            (
                row,
                prepare(data_folder, name, Path(scratch), salt),
                entrants(row, name, target, sweeps),
            )
            for row in rows
            for name in sets or SETS[row]
        ]
        for _, folder, field in races:  # ours first, so that a fault shows before the long waits
            measure_ours(folder, field)
        for race in races:
            click.echo("\n".join(lines(*race, peer_python.absolute())))


if __name__ == "__main__":
    main()
