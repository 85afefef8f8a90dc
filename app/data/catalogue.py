"""What filters can ask about items: their categories, dates and attributes, as columns of numbers.

A column holds one field's values of one type. A snapshot's columns are sorted by value, and workers
share them. Each later change of an item is appended to a log, which has columns of its own.
"""

import re
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Doubles, Ints, Longs
from app.data.dataset import stored_entries
from app.data.details import Details, unpack_details
from app.data.graph import CATEGORIES, EVENTS, NEVER, RATED, UNKNOWN, Graph
from app.data.live_graph import grown
from app.data.vocabulary import LiveVocabulary, Vocabulary, pack_vocabulary
from app.rules import to_microseconds

# A column's name is one of these, then the field's. A text that is a date is also in a TIME column.
PRESENT, BOOLEAN, NUMBER, TEXT, TIME = "pbntd"
CATEGORY_COLUMN, CREATED_COLUMN = TEXT + "categories", TIME + "created_at"
NOT_YET = -NEVER
_DATE = re.compile(r"\d{4}-\d\d-\d\d")

type Entries = tuple[array[int], array[float]]


class Catalogue(NamedTuple):
    columns: Vocabulary
    starts: Longs
    items: Ints
    values: Doubles
    first_actions: Longs  # per item, in microseconds
    created: Longs  # per item: as the site gave it, or else when it was first seen


def as_number(value: str | float) -> tuple[str, float]:
    """The type of column, and the value in it. A text becomes a hash that a double holds."""
    if isinstance(value, str):
        return TEXT, int.from_bytes(blake2b(value.encode(), digest_size=8).digest()) >> 11
    return BOOLEAN if isinstance(value, bool) else NUMBER, value


def as_time(text: str) -> int | None:
    if _DATE.match(text):
        with suppress(ValueError):
            return to_microseconds(datetime.fromisoformat(text))
    return None


def pack_catalogue(
    graph: Graph, category_names: Sequence[str], details: Sequence[str]
) -> Catalogue:
    first_actions = np.full(len(details), NOT_YET)
    for relation in (RATED, EVENTS):
        actions = stored_entries(graph, relation)
        np.minimum.at(first_actions, actions.items, actions.times)
    created = first_actions.copy()
    columns: dict[str, Entries] = defaultdict(_no_entries)
    for item, text in enumerate(details):
        if text:
            own = unpack_details(text)
            created[item] = _created_at(own, int(first_actions[item]))
            _append(columns, item, _entries_of(own.get("attributes", {})))
    labelled, labels, *_ = stored_entries(graph, CATEGORIES)
    hashes = np.array([as_number(name)[1] for name in category_names], np.float64)
    whole: dict[str, Any] = {
        CATEGORY_COLUMN: (labelled, hashes[labels]),
        CREATED_COLUMN: (np.arange(len(created)), created),
        **columns,
    }
    items, values = [], []
    for rows, numbers in whole.values():
        order = np.argsort(numbers, kind="stable")
        items.append(np.asarray(rows, np.int32)[order])
        values.append(np.asarray(numbers, np.float64)[order])
    starts = np.cumsum([0, *map(len, items)], dtype=np.int64)
    packed = np.concatenate(items), np.concatenate(values)
    return Catalogue(pack_vocabulary([*whole]), starts, *packed, first_actions, created)


class LiveCatalogue:
    def __init__(self, base: Catalogue) -> None:
        self._base, self._columns = base, LiveVocabulary(base.columns)
        self.created = base.created.copy()
        self.redatings = 0
        self._first_actions = array("q", base.first_actions.tobytes())
        self._log = array("i")
        self._logged: dict[str, Entries] = defaultdict(_no_entries)
        self._holders_gained: Counter[str] = Counter()

    @property
    def version(self) -> int:
        return len(self._log)

    @property
    def packed_count(self) -> int:
        return len(self._base.created)

    def has_attribute(self, name: str) -> bool:
        return len(self.packed_column(PRESENT + name)[0]) + self._holders_gained[name] > 0

    def packed_column(self, column: str) -> tuple[Ints, Doubles]:
        base, row = self._base, self._columns.row(column)
        held = slice(0) if row == UNKNOWN else slice(*base.starts[row : row + 2])
        return base.items[held], base.values[held]

    def logged_items(self, since: int, until: int) -> Ints:
        """An item's last place in the log is the one that counts."""
        return np.frombuffer(self._log[since:until], np.int32)

    def logged_column(self, column: str, since: int, until: int) -> tuple[Ints, Doubles]:
        """Places in `logged_items`, and their values."""
        places, values = self._logged.get(column) or _no_entries()
        held = slice(bisect_left(places, since), bisect_left(places, until))
        return np.frombuffer(places[held], np.int32) - since, np.frombuffer(values[held])

    def note_action(self, item: int, time: int) -> bool:
        """Tells whether it is the item's oldest, so that the item must be logged again."""
        self._fit(item)
        if time >= self._first_actions[item]:
            return False
        self._first_actions[item] = time
        return bool(time < self.created[item])

    def forget_actions(self, item: int) -> None:
        self._fit(item)
        self._first_actions[item] = NOT_YET

    def log(self, item: int, categories: Iterable[str], details: str, former: str) -> None:
        self._fit(item)
        own, place = unpack_details(details), len(self._log)
        attributes = own.get("attributes", {})
        before = unpack_details(former).get("attributes", {})
        for name in attributes.keys() ^ before.keys():
            self._holders_gained[name] += 1 if name in attributes else -1
        created = _created_at(own, self._first_actions[item])
        self.redatings += bool(created != self.created[item])
        self.created[item] = created
        labels = [(CATEGORY_COLUMN, as_number(name)[1]) for name in categories]
        _append(self._logged, place, [(CREATED_COLUMN, created), *labels, *_entries_of(attributes)])
        self._log.append(item)

    def _fit(self, item: int) -> None:
        if item >= (known := len(self._first_actions)):
            self.created = grown(self.created, item + 1)
            self.created[known:] = NOT_YET
            self._first_actions.frombytes(self.created[known:].tobytes())


def _created_at(details: Details, first_action: int) -> int:
    return details.get("created_at", min(details.get("described_at", NOT_YET), first_action))


def _entries_of(attributes: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for name, given in attributes.items():
        yield PRESENT + name, 0
        for value in given if isinstance(given, list) else (given,):
            kind, number = as_number(value)
            yield kind + name, number
            if kind == TEXT and (time := as_time(value)) is not None:
                yield TIME + name, time


def _no_entries() -> Entries:
    return array("i"), array("d")


def _append(columns: dict[str, Entries], row: int, entries: Iterable[tuple[str, float]]) -> None:
    for column, value in entries:
        rows, values = columns[column]
        rows.append(row)
        values.append(value)
