"""The default job's lists beside trending, most liked and implicit's ALS, in process.

    python -m benchmarks.ranking DATA [--peer-python PEERS/bin/python] [--case replay] [--set ciao]

A replay trains on all but the latest tenth, and feeds that in. A fixed split is a paper's own. The
other cases hold out a fifth of the ratings at random. The peers' Python needs: implicit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import numpy as np

from app.arrays import Ints, Scale
from app.cli.train import show_figure
from app.configs import DEFAULT_MODEL, parse_config
from app.data.community import pack_community
from app.data.dataset import Coo, Dataset, empty_coo
from app.data.snapshot import Snapshot
from app.data.vocabulary import LiveVocabulary, pack_vocabulary
from app.files import read_snapshot_from_files
from app.serving.engine import Engine, Learned
from app.serving.options import ListOptions
from benchmarks import datasets
from benchmarks.als import als_lists
from benchmarks.stage import print_table
from trainer.evaluation.baselines import NO_ITEM
from trainer.evaluation.lists import baseline_lists, list_metrics, served_lists
from trainer.evaluation.replay import ListSplit, held_out_split, replay_split
from trainer.evaluation.splits import time_cut
from trainer.pipeline import Trained, train
from trainer.run import Run

REPLAYED_SHARE = 0.1
REPLAYED_LISTS = 8000
# What each paper's protocol asks for
FIXED = {
    "gowalla": ListOptions(20),
    "lastfm": ListOptions(20),
    "ml-1m-next": ListOptions(10),
    "beauty-next": ListOptions(10),
    "games-new": ListOptions(10, categories=["new"]),
}
WITH_TRUST = ("filmtrust", "ciao", "epinions")
SETS = {
    "replay": ("ml-100k", "movietweetings-50k", "ciao", "tmall", "groceries"),
    "fixed": tuple(FIXED),
    "random": datasets.PUBLIC,
    "no-trust": WITH_TRUST,
    "shuffled-trust": WITH_TRUST,
}
REPLAY_COLUMNS = {"visit_ndcg": "NDCG at the start of a visit", "next_ndcg": "later in it"}
HELD_OUT_COLUMNS = {"recall": "recall", "ndcg": "NDCG", "ndcg_cold": "NDCG of cold users"}


class Contest(NamedTuple):
    split: ListSplit
    ours: Ints
    has_rivals: bool


def replayed(folder: Path, public_ratings: bool) -> Contest:
    snapshot = _read(folder, _file(folder, "ratings"), _file(folder, "events"))
    split = replay_split(snapshot.data, time_cut(snapshot.data.actions.times, REPLAYED_SHARE))
    split, job = split.with_likes(REPLAYED_LISTS), _train(split.train, public_ratings)
    model = job.model if len(split.train.ratings.values) else None
    return Contest(split, served_lists(job.ranker, model, public_ratings, split), True)


def fixed(folder: Path, public_ratings: bool) -> Contest:
    snapshot, options = _read(folder, None, _file(folder, "train")), FIXED[folder.name]
    test = [(*row, snapshot.data.scale.high) for row in datasets.read_rows(folder / "test.csv.gz")]
    return _held_out(snapshot, test, options, len(test), public_ratings)


def at_random(folder: Path, public_ratings: bool, case: str, salt: str) -> Contest:
    with TemporaryDirectory() as scratch:
        scale = datasets.split(folder.parent, folder.name, Path(scratch), salt)
        snapshot = _read(Path(scratch), Path(scratch, "train.csv"), None, scale)
        test = datasets.read_rows(Path(scratch, "test.csv"))
    trusters, trustees, weights = snapshot.data.trust
    others = np.random.default_rng(0).permutation(snapshot.data.user_count).astype(np.int32)
    trust = {
        "random": snapshot.data.trust,
        "no-trust": empty_coo(),
        "shuffled-trust": Coo(others[trusters], others[trustees], weights),
    }[case]
    snapshot = replace(snapshot, data=replace(snapshot.data, trust=trust))
    contest = _held_out(snapshot, test, ListOptions(), datasets.RANKED_USERS, public_ratings)
    return contest._replace(has_rivals=case == "random")


def _held_out(
    snapshot: Snapshot,
    test: Sequence[Sequence[object]],
    options: ListOptions,
    limit: int,
    public_ratings: bool,
) -> Contest:
    """Users and items that training never saw count too, in rows past its own."""
    users, items = (
        LiveVocabulary(pack_vocabulary(ids)) for ids in (snapshot.user_ids, snapshot.item_ids)
    )
    pairs = np.array([(users.add(row[0]), items.add(row[1])) for row in test], np.int32)
    wanted = Coo(*pairs.T, np.array([row[2] for row in test], np.float32))
    split = held_out_split(snapshot.data, wanted, event_share=0, seed=0).with_likes(limit)
    job = _train(snapshot.data, public_ratings)
    engine = Engine(pack_community(snapshot), Learned(1, job.model, job.ranker), public_ratings)
    lists = np.full((len(split.probes.users), options.n), NO_ITEM, np.int32)
    for own, user in zip(lists, split.probes.users.tolist(), strict=True):
        page = engine.recommend(users[user], options)["items"]
        own[: len(page)] = items.rows([item["item_id"] for item in page])
    return Contest(split, lists, has_rivals=not options.categories)  # they know no new item


def _file(folder: Path, name: str) -> Path | None:
    return next(folder.glob(f"{name}.csv*"), None)


def _read(
    folder: Path, ratings: Path | None, events: Path | None, scale: Scale | None = None
) -> Snapshot:
    trust, items = _file(folder, "trust"), _file(folder, "items")
    return read_snapshot_from_files(ratings, trust, items, scale, events=events)


def _train(data: Dataset, public_ratings: bool) -> Trained:
    config = parse_config(DEFAULT_MODEL, {})
    return train(DEFAULT_MODEL, config, data, Run(), public_ratings=public_ratings)


def figures(
    contest: Contest, columns: Sequence[str], peer_python: Path | None
) -> Iterator[tuple[str, ...]]:
    """In each column, ALS has the best of its settings on these very lists."""
    split, ours, has_rivals = contest
    tried = {"Tastemaker": [ours]}
    if has_rivals:
        counted = baseline_lists(split, ours.shape[1])
        if peer_python:
            fallback = counted.get("trending", counted["most_liked"])
            tried["implicit ALS"] = als_lists(split, fallback, peer_python)
        tried |= {name.replace("_", " "): [lists] for name, lists in counted.items()}
    for name, attempts in tried.items():
        found = [list_metrics(split, lists) for lists in attempts]
        best = (max(found, key=lambda one: one[column] or 0) for column in columns)
        yield name, *map(show_figure, best, columns, strict=True)


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peer-python", type=click.Path(exists=True, path_type=Path))
@click.option("--case", "cases", type=click.Choice(list(SETS)), multiple=True, default=list(SETS))
@click.option(
    "--set", "sets", type=click.Choice(sorted(set().union(*SETS.values()))), multiple=True
)
@click.option("--public-ratings", is_flag=True, help="As with PUBLIC_RATINGS=true.")
@click.option("--salt", default="", help="Any text gives another random split.")
def main(
    data_folder: Path,
    peer_python: Path | None,
    cases: Sequence[str],
    sets: Sequence[str],
    public_ratings: bool,
    salt: str,
) -> None:
    for case in cases:
        columns = REPLAY_COLUMNS if case == "replay" else HELD_OUT_COLUMNS
        for name in (name for name in SETS[case] if name in sets or not sets):
            if case == "replay":
                contest = replayed(data_folder / name, public_ratings)
            elif case == "fixed":
                contest = fixed(data_folder / name, public_ratings)
            else:
                contest = at_random(data_folder / name, public_ratings, case, salt)
            count, length = contest.ours.shape
            rows = list(figures(contest, list(columns), peer_python))
            title = f"{name}, {case}: {count:,} lists of {length}"
            print_table(title, ["lists by", *columns.values()], rows)


if __name__ == "__main__":
    main()
