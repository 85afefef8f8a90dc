"""NDCG@10 of the default job's lists: on a random and a by-time split, and without real trust.

    python -m benchmarks.ranking DATA [--peer-python PEERS/bin/python] [--set ciao] [--case time]

The peers' Python needs: implicit. Its ALS runs at each of a few settings, and the best on the test
ratings is shown.
"""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from app.arrays import Ints
from app.configs import DEFAULT_MODEL, parse_config
from app.data.dataset import Coo, empty_coo
from app.data.snapshot import build_snapshot
from app.recommend import Query, recommend
from benchmarks import datasets
from trainer.evaluation.metrics import LIKED_FROM, LIST_LENGTH, list_metrics, most_liked
from trainer.evaluation.splits import Holdout, time_split
from trainer.pipeline import train
from trainer.run import Run

CASES = ("random", "time", "no-trust", "shuffled-trust")
TIME_SHARE = 0.2
# Factors, penalty, confidence, and the weight in percent of a rating that is not a like
DENSE_SETTINGS = ((64, 40, 5, 100), (64, 40, 5, 30), (128, 60, 5, 30), (16, 20, 3, 30))
SPARSE_SETTINGS = ((128, 250, 60, 100), (128, 250, 60, 30))
SPARSE_BELOW = 0.001
PEER = """
import sys, numpy as np
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
path, factors, penalty, confidence, percent, length = sys.argv[1], *map(int, sys.argv[2:])
saved = dict(np.load(path))
pairs = saved["users"], saved["items"]
weights = np.where(saved["liked"], 1, percent / 100).astype(np.float32)
rated = csr_matrix((weights, pairs), tuple(saved["shape"]))
model = AlternatingLeastSquares(factors, penalty, confidence, random_state=0)
model.fit(rated, show_progress=False)
lists = model.recommend(saved["asked"], rated[saved["asked"]], length)[0]
np.savez(path, **saved, lists=lists)
"""


def splits(data_folder: Path, name: str, scratch: Path, salt: str) -> Iterator[tuple[str, Holdout]]:
    """Each case that the set allows."""
    scale = datasets.split(data_folder, name, scratch, salt)
    snapshot, test = datasets.load(scratch, scale)
    data = snapshot.data
    yield "random", Holdout(data, test)
    if len(data.trust.values):
        yield "no-trust", Holdout(replace(data, trust=empty_coo()), test)
        # The same graph between other people
        others = np.random.default_rng(0).permutation(data.user_count).astype(np.int32)
        trusters, trustees, weights = data.trust
        shuffled = Coo(others[trusters], others[trustees], weights)
        yield "shuffled-trust", Holdout(replace(data, trust=shuffled), test)
    rows = datasets.read_rows(data_folder / name / "ratings.csv.gz")
    if len(rows[0]) > 3:
        latest = {(row[0], row[1]): (*row[:3], int(row[3]) * 1_000_000) for row in rows}
        edges = datasets.read_rows(scratch / "trust.csv") if len(data.trust.values) else []
        tables = (
            [list(zip(*table, strict=True))] if table else [] for table in (latest.values(), edges)
        )
        earlier, later = time_split(build_snapshot(scale, *tables).data, TIME_SHARE)
        is_rated = np.diff(earlier.by_item.starts) > 0  # items of the future are not on offer yet
        yield "time", Holdout(replace(earlier, listable=is_rated), later)


def our_lists(split: Holdout) -> Callable[[int], Ints]:
    job = train(DEFAULT_MODEL, parse_config(None, {}), split.train, Run())
    graph, query = split.train.graph, Query(LIST_LENGTH)
    return lambda user: recommend(job.ranker, job.model, graph, user, query).items


def peer_lists(
    split: Holdout, python: Path, scratch: Path, settings: Sequence[int]
) -> Callable[[int], Ints]:
    """A user with no ratings gets the most liked items, since ALS has nothing for them."""
    data, path = split.train, scratch / "peer.npz"
    fallback = most_liked(data)
    asked: list[int] = []

    def note(user: int) -> Ints:
        asked.append(user)
        return fallback(user)

    list_metrics(*split, note)  # only to learn whose lists are scored
    shape = data.user_count, data.item_count
    users, items, ratings = data.ratings
    liked = ratings >= data.scale.low + LIKED_FROM * (data.scale.high - data.scale.low)
    np.savez(path, users=users, items=items, liked=liked, shape=shape, asked=asked)
    subprocess.run([python, "-c", PEER, path, *map(str, (*settings, LIST_LENGTH))], check=True)
    lists = dict(zip(asked, np.load(path)["lists"], strict=True))
    lengths = np.diff(data.by_user.starts)
    return lambda user: lists[user] if lengths[user] else fallback(user)


def contenders(
    case: str, split: Holdout, peer_python: Path | None, scratch: Path
) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "Tastemaker", list_metrics(*split, our_lists(split))
    if case.endswith("trust"):
        return
    if peer_python:
        data = split.train
        is_sparse = len(data.ratings.values) < SPARSE_BELOW * data.user_count * data.item_count
        tried = {
            f"implicit ALS {settings}": list_metrics(
                *split, peer_lists(split, peer_python, scratch, settings)
            )
            for settings in (SPARSE_SETTINGS if is_sparse else DENSE_SETTINGS)
        }
        yield max(tried.items(), key=lambda entry: entry[1]["ndcg"])
    yield "most liked", list_metrics(*split, most_liked(split.train))


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peer-python", type=click.Path(exists=True, path_type=Path))
@click.option("--set", "sets", type=click.Choice(datasets.PUBLIC), multiple=True)
@click.option("--case", "cases", type=click.Choice(CASES), multiple=True, default=CASES)
@click.option("--salt", default="", help="Any text gives another random split.")
def main(
    data_folder: Path,
    peer_python: Path | None,
    sets: Sequence[str],
    cases: Sequence[str],
    salt: str,
) -> None:
    click.echo("| data | case | lists by | NDCG@10 | cold users | distinct items |")
    click.echo("|---" * 6 + "|")
    for name in sets or datasets.PUBLIC:
        with TemporaryDirectory() as folder:
            for case, split in splits(data_folder, name, Path(folder), salt):
                if case not in cases:
                    continue
                for maker, found in contenders(case, split, peer_python, Path(folder)):
                    cold = f"{found['ndcg_cold']:.4f}" if found["cold_users"] else ""
                    shown = round(found["coverage"] * split.train.item_count)
                    cells = name, case, maker, f"{found['ndcg']:.4f}", cold, str(shown)
                    click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
