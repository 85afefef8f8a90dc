"""A community that follows the writes made after its snapshot."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from app.data import graph as relations
from app.data.catalogue import LiveCatalogue
from app.data.changes import Change, Kind
from app.data.community import Community
from app.data.details import pack_details
from app.data.graph import (
    ACTIONS,
    ACTORS,
    CATEGORIES,
    EVENTS,
    KIND_BITS,
    KIND_MASK,
    RATED,
    TRUSTED_BY,
    UNKNOWN,
    Graph,
)
from app.data.live_graph import Edit, LiveGraph
from app.data.patching import COPY_ROW, REMOVE, SET
from app.data.rows import read_row
from app.data.vocabulary import LiveTexts, LiveVocabulary, fingerprint

LABELS_REMEMBERED = 20_000

type History = Sequence[Change]  # all that one user has said

# The relation that each kind of record is kept in. A mirror is the relation after it.
_RELATIONS: dict[int, int] = {
    Kind.RATING: int(RATED),
    Kind.EVENT: int(EVENTS),
    Kind.DISMISSAL: int(relations.DISMISSED),
    Kind.TRUST: int(relations.TRUSTS),
    Kind.BLOCK: int(relations.BLOCKS),
}
_BETWEEN_USERS = (Kind.TRUST, Kind.BLOCK)
_TIMED = (Kind.RATING, Kind.EVENT)
_GONE = {"title": None, "categories": (), "available": False}


class Label(NamedTuple):
    item_id: str
    title: str | None
    fingerprint: int


class LiveCommunity:
    """Not for two threads at once, unless both only read."""

    def __init__(self, base: Community) -> None:
        self.users, self.items = LiveVocabulary(base.users), LiveVocabulary(base.items)
        self.categories = LiveVocabulary(base.categories)
        self.event_types = LiveVocabulary(base.event_types)
        self.titles, self.details = LiveTexts(base.titles), LiveTexts(base.details)
        self.catalogue = LiveCatalogue(base.catalogue)
        self.changes_held = 0
        self.described: list[int] = []  # items, each time that one changes, for indexes to follow
        self.item_listeners: list[Callable[[LiveCommunity, list[int]], None]] = []
        self._labels: dict[int, Label] = {}
        self._live = LiveGraph(base.graph, base.catalogued, self._row_count())
        self._edits: list[Edit] = []
        self._watchers: list[set[int]] = []

    @property
    def graph(self) -> Graph:
        return self._live.graph

    def apply(self, changes: Iterable[Change]) -> None:
        """Applying a change twice is the same as applying it once."""
        described = len(self.described)
        for kind, first_id, second_id, value in changes:
            self.changes_held += 1
            if kind in _RELATIONS:
                other = (self.users if kind in _BETWEEN_USERS else self.items).add(second_id)
                self._link(kind, self.users.add(first_id), other, value)
                if kind in _TIMED and value and self.catalogue.note_action(other, value[1]):
                    self._redate(other)
            elif kind == Kind.ITEM:
                self._describe(self.items.add(first_id), value)
            elif kind == Kind.ITEM_DELETED:
                self._delete_item(self.items.row(first_id))
            else:
                self._delete_user(self.users.row(first_id))
        self._flush()
        for listener in self.item_listeners if len(self.described) > described else ():
            listener(self, self.described[described:])

    def watch(self) -> set[int]:
        """A set that from now on gains each row that is written to, a user's or an item's."""
        self._watchers.append(set())
        return self._watchers[-1]

    def label(self, item: int) -> Label:
        """Remembered, since most lists draw on the same few thousand items."""
        if (found := self._labels.get(item)) is None:
            item_id = self.items[item]
            found = Label(item_id, self.titles[item] or None, fingerprint(item_id))
            if len(self._labels) < LABELS_REMEMBERED:
                self._labels[item] = found
        return found

    def mean_rating(self, if_none: float) -> float:
        count = self.graph.ledger[relations.RATING_COUNT]
        return float(self.graph.item_totals.sum() / count) if count else if_none

    def set_history(self, user_id: str, history: History) -> None:
        held = self.changes_held
        self._forget(self.users.row(user_id))
        self.apply(history)
        self.changes_held = held

    @contextmanager
    def visitor(self, user: int, history: History) -> Iterator[int]:
        """A row, linked to by no other, that holds a stored user's history and some more."""
        row = self._live.visitor
        if user != UNKNOWN:
            copied = (*_RELATIONS.values(), *map(int, (TRUSTED_BY, relations.BLOCKED_BY, ACTIONS)))
            self._edits += [(COPY_ROW, relation, row, user, 0, 0) for relation in copied]
        for kind, _, other_id, value in history:
            other = (self.users if kind in _BETWEEN_USERS else self.items).row(other_id)
            if other != UNKNOWN:
                self._link(kind, row, other, value, is_stored=False)
        # In order of column, an entry is appended to its row and moves no others.
        self._edits.sort(key=lambda edit: (edit[0] != COPY_ROW, edit[3]))
        self._flush()
        try:
            yield row
        finally:
            self._live.clear_visitor()

    def _link(self, kind: int, user: int, other: int, value: Any, is_stored: bool = True) -> None:
        stamp = 0
        if value is not None and kind == Kind.RATING:
            value, stamp = value[0], value[1] << KIND_BITS
        elif value is not None and kind == Kind.EVENT:
            # A type that only a visitor has used counts as the most usual one.
            row = self.event_types.add(value[0]) if is_stored else self.event_types.row(value[0])
            value, stamp = 1, value[1] << KIND_BITS | min(max(row, 0) + 1, KIND_MASK)
        verb = REMOVE if value is None else SET
        self._edits.append((verb, _RELATIONS[kind], user, other, stamp, value or 0))

    def _describe(self, item: int, given: Mapping[str, Any]) -> None:
        wanted = [self.categories.add(name) for name in given["categories"]]
        held = self._columns(CATEGORIES, item)
        self._edits += [(REMOVE, int(CATEGORIES), item, old, 0, 0) for old in {*held} - {*wanted}]
        self._edits += [(SET, int(CATEGORIES), item, new, 0, 1) for new in {*wanted} - {*held}]
        details = pack_details(given)
        self.catalogue.log(item, given["categories"], details, former=self.details[item])
        self.titles[item], self.details[item] = given["title"] or "", details
        self.described.append(item)
        for rows in self._watchers:
            rows.add(item)
        self._labels.pop(item, None)
        self._live.catalogued[item], self.graph.listable[item] = True, given["available"]

    def _redate(self, item: int) -> None:
        names = [self.categories[row] for row in self._columns(CATEGORIES, item)]
        self.catalogue.log(item, names, self.details[item], former=self.details[item])

    def _delete_item(self, item: int) -> None:
        if item != UNKNOWN:
            for user in self._columns(ACTORS, item):
                self._link(Kind.RATING, user, item, None)
                self._link(Kind.EVENT, user, item, None)
            self.catalogue.forget_actions(item)
            self._describe(item, _GONE)
            self._live.catalogued[item] = False

    def _delete_user(self, user: int) -> None:
        self._forget(user)
        for kind in _BETWEEN_USERS:
            for other in self._columns(_RELATIONS[kind] + 1, user):
                self._link(kind, other, user, None)

    def _forget(self, user: int) -> None:
        for kind, relation in _RELATIONS.items():
            for other in self._columns(relation, user):
                self._link(kind, user, other, None)

    def _columns(self, relation: int | np.int64, index: int) -> list[int]:
        """Last first, so that nothing has to move up when they are removed."""
        self._flush()
        columns: list[int] = read_row(self.graph, np.int64(relation), index)[0].tolist()
        return columns[::-1]

    def _row_count(self) -> int:
        return max(len(self.users), len(self.items), len(self.categories))

    def _flush(self) -> None:
        self._live.fit(self._row_count(), len(self.items))
        edits, self._edits = self._edits, []
        for rows in self._watchers:
            rows.update(row for edit in edits for row in edit[2:4])
        self._live.edit(edits)
