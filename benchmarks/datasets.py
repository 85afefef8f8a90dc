"""The data that benchmarks run on: public sets under a fixed split, and generated ones.

A data folder holds one folder a set, with `ratings.csv.gz` and perhaps `trust.csv.gz`.
"""

import csv
import gzip
import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Scale
from app.data.dataset import Coo
from app.data.snapshot import Snapshot, build_snapshot
from app.synthetic import generate

PUBLIC = ("filmtrust", "ml-100k", "ml-1m", "ciao", "epinions")
# Ratings, users, items and edges.
GENERATED = {
    "generated-1m": (1_000_000, 50_000, 20_000, 500_000),
    "generated-10m": (10_000_000, 500_000, 200_000, 5_000_000),
}
RANKED_USERS = 5000
RATING_HEADER = ("user_id", "item_id", "rating")
TRUST_HEADER = ("truster_id", "trustee_id", "weight")


class Loaded(NamedTuple):
    snapshot: Snapshot  # `snapshot.data` is the training set
    test: Coo  # an id that training never saw is row -1


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def read_rows(path: Path) -> list[list[str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def split(data_folder: Path, name: str, target: Path, salt: str = "") -> Scale:
    """Write train.csv, test.csv and any trust.csv. A fifth of the pairs, by hash, are the test.

    A generated set is all training data.
    """
    target.mkdir(parents=True, exist_ok=True)
    if name in GENERATED:
        data = generate(*GENERATED[name], seed=stable_hash(salt))
        write_rows(target / "train.csv", RATING_HEADER, _as_rows(data.ratings))
        write_rows(target / "test.csv", RATING_HEADER, [])
        write_rows(target / "trust.csv", TRUST_HEADER, _as_rows(data.trust))
        return data.scale
    source = data_folder / name
    latest = {(row[0], row[1]): float(row[2]) for row in read_rows(source / "ratings.csv.gz")}
    parts: dict[str, list[tuple[str, str, float]]] = {"train.csv": [], "test.csv": []}
    for (user_id, item_id), rating in latest.items():
        trained = stable_hash(f"{salt}{user_id},{item_id}") % 5
        parts["train.csv" if trained else "test.csv"].append((user_id, item_id, rating))
    for file_name, rows in parts.items():
        write_rows(target / file_name, RATING_HEADER, rows)
    if (source / "trust.csv.gz").exists():
        edges = {(row[0], row[1]): row for row in read_rows(source / "trust.csv.gz")}
        between_two = (row for row in edges.values() if row[0] != row[1])
        write_rows(target / "trust.csv", TRUST_HEADER, between_two)
    return Scale(min(latest.values()), max(latest.values()))


def load(folder: Path, scale: Scale) -> Loaded:
    """Read what `split` wrote."""

    def chunks(name: str) -> list[list[Any]]:
        rows = read_rows(folder / name) if (folder / name).exists() else []
        return [list(zip(*rows, strict=True))] if rows else []

    snapshot = build_snapshot(scale, chunks("train.csv"), chunks("trust.csv"))
    users = {user_id: row for row, user_id in enumerate(snapshot.user_ids)}
    items = {item_id: row for row, item_id in enumerate(snapshot.item_ids)}
    held_out = read_rows(folder / "test.csv")
    test = Coo(
        np.array([users.get(row[0], -1) for row in held_out], np.int32),
        np.array([items.get(row[1], -1) for row in held_out], np.int32),
        np.array([row[2] for row in held_out], np.float32),
    )
    return Loaded(snapshot, test)


def _as_rows(links: Coo) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in links), strict=True)
