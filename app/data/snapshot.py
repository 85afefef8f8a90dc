"""A data set together with the outside ids of its rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from app.arrays import Flags, Ints, Longs, Scale
from app.data.dataset import Coo, Dataset, daily_events, pair_keys
from app.data.details import pack_details
from app.data.factorize import Factorized
from app.data.terms import Descriptions

Chunks = Iterable[Sequence[Any]]  # each chunk is a sequence of columns


@dataclass(frozen=True)
class Snapshot:
    data: Dataset
    user_ids: list[str]
    item_ids: list[str]
    category_names: list[str]
    event_types: list[str]  # the most frequent first
    titles: list[str]
    details: list[str]
    catalogued: Flags  # the item was described, so it exists even without an action
    revision: int
    written: int  # changes ever made, up to that revision


class _Numbering:
    """Known ids keep their rows. The others end up in sorted order, whatever order they came in."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = len(known)
        self._rows = defaultdict(count(len(known)).__next__, zip(known, count(), strict=False))

    def provisional(self, ids: Sequence[str] | Factorized) -> Ints:
        if isinstance(ids, Factorized):
            return self.provisional(ids.distinct)[ids.codes]
        return np.fromiter(map(self._rows.__getitem__, ids), np.int32, len(ids))

    def settle(self, frequencies: Longs | None = None) -> tuple[list[str], Ints]:
        """The ids by final row, and the final row of each provisional one."""
        ids = list(self._rows)
        added = sorted(ids[self._known :])
        if frequencies is not None:
            added.sort(key=lambda id_: -frequencies[self._rows[id_]])
        ids[self._known :] = added
        return ids, np.argsort(self.provisional(ids)).astype(np.int32)


def build_snapshot(
    scale: Scale,
    ratings: Chunks,
    trust: Chunks = (),
    dismissals: Chunks = (),
    items: Iterable[tuple[str, Mapping[str, Any]]] = (),
    *,
    events: Chunks = (),
    blocks: Chunks = (),
    known_users: Sequence[str] = (),
    known_items: Sequence[str] = (),
    known_categories: Sequence[str] = (),
    known_event_types: Sequence[str] = (),
    revision: int = 0,
    written: int = 0,
) -> Snapshot:
    """Number the rows of tables that repeat no key.

    Columns are user, item, rating, microseconds; truster, trustee, weight; user, item; for events
    user, item, type, microseconds; and user, blocked user. `items` pairs ids with logged values.
    """
    users, things = _Numbering(known_users), _Numbering(known_items)
    names, types = _Numbering(known_categories), _Numbering(known_event_types)
    rated, times = _number(ratings, users, things)
    edges, _ = _number(trust, users, users)
    dismissed, _ = _number(dismissals, users, things)
    blocked, _ = _number(blocks, users, users)
    happened, event_times = _number(events, users, things, types)
    described = dict(items)
    described_rows = things.provisional(list(described))
    named = [item["categories"] for item in described.values()]
    labels = names.provisional([name for own in named for name in own])
    labelled = np.repeat(described_rows, list(map(len, named)))
    categories = Coo(labelled, labels, np.ones(len(labels), np.float32))

    user_ids, user_rows = users.settle()
    item_ids, item_rows = things.settle()
    category_names, category_rows = names.settle()
    kinds = happened.values.astype(np.int32)
    event_types, type_rows = types.settle(np.bincount(kinds))
    daily = daily_events(
        user_rows[happened.sources], item_rows[happened.targets], type_rows[kinds], event_times
    )
    rated, order = _settle(rated, user_rows, item_rows)
    described_rows = item_rows[described_rows]
    titles, details = [""] * len(item_ids), [""] * len(item_ids)
    item_categories: list[Sequence[str]] = [()] * len(item_ids)
    for item_row, item in zip(described_rows.tolist(), described.values(), strict=True):
        titles[item_row], details[item_row] = item["title"] or "", pack_details(item)
        item_categories[item_row] = item["categories"]
    catalogued, listable = np.zeros((2, len(item_ids)), np.bool_)
    catalogued[described_rows] = listable[rated.targets] = listable[daily.items] = True
    listable[described_rows] = [item["available"] for item in described.values()]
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
        events=daily,
        blocks=_settle(blocked, user_rows, user_rows)[0],
        descriptions=Descriptions(titles, details, item_categories) if described else None,
    )
    ids = user_ids, item_ids, category_names, event_types
    return Snapshot(data, *ids, titles, details, catalogued, revision, written)


def _number(
    chunks: Chunks, sources: _Numbering, targets: _Numbering, types: _Numbering | None = None
) -> tuple[Coo, Longs]:
    firsts, seconds = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    values, times = [np.empty(0, np.float32)], [np.empty(0, np.int64)]
    for columns in chunks:
        firsts.append(sources.provisional(columns[0]))
        seconds.append(targets.provisional(columns[1]))
        given: Any = columns[2] if len(columns) > 2 else np.ones(len(columns[0]))
        values.append(np.asarray(types.provisional(given) if types else given, np.float32))
        times.extend(np.asarray(column, np.int64) for column in columns[3:])
    links = Coo(np.concatenate(firsts), np.concatenate(seconds), np.concatenate(values))
    return links, np.concatenate(times)


def _settle(links: Coo, source_rows: Ints, target_rows: Ints) -> tuple[Coo, Longs]:
    """Sorted, so that the same data trains the same model on any database."""
    links = Coo(source_rows[links.sources], target_rows[links.targets], links.values)
    order = np.argsort(pair_keys(links.sources, links.targets))
    return links.where(order), order
