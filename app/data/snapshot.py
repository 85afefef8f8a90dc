"""A data set together with the outside ids of its rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from app.arrays import Flags, Ints, Longs, Scale
from app.data.dataset import Coo, Dataset

Chunks = Iterable[Sequence[Sequence[Any]]]  # each chunk is a sequence of columns


@dataclass(frozen=True)
class Snapshot:
    data: Dataset
    user_ids: list[str]
    item_ids: list[str]
    category_names: list[str]
    titles: list[str]
    catalogued: Flags  # the item was described, so it exists even without a rating
    revision: int
    written: int  # changes ever made, up to that revision


class _Numbering:
    """Known ids keep their rows. The others end up in sorted order, whatever order they came in."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = len(known)
        self._rows = defaultdict(count(len(known)).__next__, zip(known, count(), strict=False))

    def provisional(self, ids: Sequence[str]) -> Ints:
        return np.fromiter(map(self._rows.__getitem__, ids), np.int32, len(ids))

    def settle(self) -> tuple[list[str], Ints]:
        """The ids by final row, and the final row of each provisional one."""
        ids = list(self._rows)
        ids[self._known :] = sorted(ids[self._known :])
        return ids, np.argsort(self.provisional(ids)).astype(np.int32)


def build_snapshot(
    scale: Scale,
    ratings: Chunks,
    trust: Chunks = (),
    dismissals: Chunks = (),
    items: Iterable[Sequence[Any]] = (),
    *,
    known_users: Sequence[str] = (),
    known_items: Sequence[str] = (),
    known_categories: Sequence[str] = (),
    revision: int = 0,
    written: int = 0,
) -> Snapshot:
    """Number the rows of tables that repeat no key.

    Columns are user, item, rating, microseconds; truster, trustee, weight; and user, item, 1.
    `items` are rows of id, title, categories, available.
    """
    users, things = _Numbering(known_users), _Numbering(known_items)
    names = _Numbering(known_categories)
    rated, times = _number(ratings, users, things)
    edges, _ = _number(trust, users, users)
    dismissed, _ = _number(dismissals, users, things)
    described = list(items)
    described_rows = things.provisional([item[0] for item in described])
    labels = names.provisional([name for item in described for name in item[2]])
    labelled = np.repeat(described_rows, [len(item[2]) for item in described])
    categories = Coo(labelled, labels, np.ones(len(labels), np.float32))

    user_ids, user_rows = users.settle()
    item_ids, item_rows = things.settle()
    category_names, category_rows = names.settle()
    rated, order = _settle(rated, user_rows, item_rows)
    described_rows = item_rows[described_rows]
    titles = [""] * len(item_ids)
    for item_row, item in zip(described_rows.tolist(), described, strict=True):
        titles[item_row] = item[1] or ""
    catalogued = np.zeros(len(item_ids), np.bool_)
    catalogued[described_rows] = True
    listable = np.bincount(rated.targets, minlength=len(item_ids)) > 0
    listable[described_rows] = [item[3] for item in described]
    data = Dataset(
        scale,
        len(user_ids),
        len(item_ids),
        rated,
        trust=_settle(edges, user_rows, user_rows)[0],
        dismissals=_settle(dismissed, user_rows, item_rows)[0],
        categories=_settle(categories, item_rows, category_rows)[0],
        category_count=len(category_names),
        times=times[order] if len(times) else None,
        listable=listable,
    )
    return Snapshot(data, user_ids, item_ids, category_names, titles, catalogued, revision, written)


def _number(chunks: Chunks, sources: _Numbering, targets: _Numbering) -> tuple[Coo, Longs]:
    firsts, seconds = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    values, times = [np.empty(0, np.float32)], [np.empty(0, np.int64)]
    for columns in chunks:
        firsts.append(sources.provisional(columns[0]))
        seconds.append(targets.provisional(columns[1]))
        values.append(np.asarray(columns[2], np.float32))
        times.extend(np.asarray(column, np.int64) for column in columns[3:])
    links = Coo(np.concatenate(firsts), np.concatenate(seconds), np.concatenate(values))
    return links, np.concatenate(times)


def _settle(links: Coo, source_rows: Ints, target_rows: Ints) -> tuple[Coo, Longs]:
    """Sorted, so that the same data trains the same model on any database."""
    links = Coo(source_rows[links.sources], target_rows[links.targets], links.values)
    order = np.argsort((links.sources.astype(np.int64) << 32) | links.targets)
    return links.where(order), order
