"""A community that follows the writes made after its snapshot."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from app.data import graph as relations
from app.data.changes import Change, Kind
from app.data.community import Community
from app.data.graph import CATEGORIES, DISMISSED, RATED, RATERS, TRUSTED_BY, TRUSTS, UNKNOWN
from app.data.lengths import row_lengths
from app.data.patching import REMOVE, Edit, apply_edits, grown, read_row
from app.data.vocabulary import LiveTexts, LiveVocabulary, fingerprint

LABELS_REMEMBERED = 20_000

_PAIRS = [(RATED, RATERS), (TRUSTS, TRUSTED_BY), (CATEGORIES, relations.MEMBERS)]
_MIRRORS = {int(one): int(other) for pair in _PAIRS for one, other in (pair, pair[::-1])}
_TRUSTS = int(TRUSTS)
_RELATIONS: dict[int, int] = {
    Kind.RATING: int(RATED),
    Kind.TRUST: _TRUSTS,
    Kind.DISMISSAL: int(DISMISSED),
}


class Label(NamedTuple):
    item_id: str
    title: str | None
    fingerprint: int


class History(NamedTuple):
    """What one user has said, by outside ids."""

    ratings: Mapping[str, float]
    trusts: Mapping[str, float]
    dismissals: Mapping[str, float] = {}


class LiveCommunity:
    """Not for two threads at once, unless both only read."""

    def __init__(self, base: Community) -> None:
        self.users, self.items = LiveVocabulary(base.users), LiveVocabulary(base.items)
        self.categories, self.titles = LiveVocabulary(base.categories), LiveTexts(base.titles)
        self.graph = base.graph
        self.changes_held = 0
        self._labels: dict[int, Label] = {}
        self._catalogued, self._listable = base.catalogued, base.graph.listable
        self._patch_used = 0
        self._edits: list[Edit] = []
        self._grow_items()  # copies, so that the base is never written to
        self._flush()

    def apply(self, changes: Iterable[Change]) -> None:
        """Applying a change twice is the same as applying it once."""
        for kind, first_id, second_id, value in changes:
            self.changes_held += 1
            if (linked := _RELATIONS.get(kind)) is not None:
                user = self.users.add(first_id)
                other = (self.users if linked == _TRUSTS else self.items).add(second_id)
                self._link(linked, user, other, REMOVE if value is None else value)
            elif kind == Kind.ITEM:
                self._describe(self.items.add(first_id), *value)
            elif kind == Kind.ITEM_DELETED:
                self._delete_item(self.items.row(first_id))
            else:
                for relation in (RATED, TRUSTS, TRUSTED_BY, DISMISSED):
                    self._replace_row(relation, self.users.row(first_id), {})
        self._flush()

    def label(self, item: int) -> Label:
        """Remembered, since most lists draw on the same few thousand items."""
        if (found := self._labels.get(item)) is None:
            item_id = self.items[item]
            found = Label(item_id, self.titles[item] or None, fingerprint(item_id))
            if len(self._labels) < LABELS_REMEMBERED:
                self._labels[item] = found
        return found

    def mean_rating(self, if_none: float) -> float:
        count = row_lengths(self.graph, RATERS, len(self.items)).sum()
        return float(self.graph.item_totals.sum() / count) if count else if_none

    def set_history(self, user_id: str, history: History) -> None:
        user = self.users.add(user_id) if any(history) else self.users.row(user_id)
        for relation, names, said in self._parts(history):
            self._replace_row(relation, user, {names.add(id_): said[id_] for id_ in said})
        self._flush()

    @contextmanager
    def visitor(self, user: int, history: History) -> Iterator[int]:
        """A row, linked to by no other, that holds a stored user's history and some more."""
        scratch = len(self.graph.patches) - 1
        for relation, names, said in self._parts(history):
            entries = self._entries(relation, user) | {names.row(id_): said[id_] for id_ in said}
            entries.pop(UNKNOWN, None)
            self._edits += [(int(relation), scratch, *entry) for entry in sorted(entries.items())]
        self._flush()
        try:
            yield scratch
        finally:
            self.graph.patches[scratch, :, 1] = 0

    def _parts(
        self, history: History
    ) -> Iterator[tuple[np.int64, LiveVocabulary, Mapping[str, float]]]:
        yield RATED, self.items, history.ratings
        yield TRUSTS, self.users, history.trusts
        yield DISMISSED, self.items, history.dismissals

    def _describe(self, item: int, title: str | None, names: list[str], available: bool) -> None:
        self._replace_row(CATEGORIES, item, {self.categories.add(name): 1.0 for name in names})
        self.titles[item] = title or ""
        self._labels.pop(item, None)
        self._catalogued[item], self.graph.listable[item] = True, available

    def _delete_item(self, item: int) -> None:
        if item != UNKNOWN:
            self._replace_row(RATERS, item, {})
            self._describe(item, None, [], available=False)
            self._catalogued[item] = False

    def _entries(self, relation: np.int64, index: int) -> dict[int, float]:
        columns, values = read_row(self.graph, relation, index)
        return dict(zip(columns.tolist(), values.tolist(), strict=True))

    def _replace_row(self, relation: np.int64, index: int, wanted: dict[int, float]) -> None:
        self._flush()
        held = self._entries(relation, index)
        for column in reversed(held):  # from the end, so that nothing has to move up
            if column not in wanted:
                self._link(int(relation), index, column, REMOVE)
        for column, value in wanted.items():
            if held.get(column) != value:
                self._link(int(relation), index, column, value)

    def _link(self, relation: int, index: int, column: int, value: float) -> None:
        self._edits.append((relation, index, column, value))
        if relation in _MIRRORS:
            self._edits.append((_MIRRORS[relation], column, index, value))

    def _flush(self) -> None:
        if len(self.items) > len(self._catalogued):
            self._grow_items()
        if len(self.items) != len(self.graph.listable):  # lists would search any spare rows
            self.graph = self.graph._replace(listable=self._listable[: len(self.items)])
        row_count = max(len(self.users), len(self.items), len(self.categories))
        if row_count >= len(self.graph.patches):  # the last row is kept for visitors
            self.graph = self.graph._replace(patches=grown(self.graph.patches, row_count))
        edits, self._edits = self._edits, []
        self.graph, self._patch_used = apply_edits(
            self.graph, self._catalogued, self._patch_used, edits
        )

    def _grow_items(self) -> None:
        count = len(self.items)
        self._catalogued = grown(self._catalogued, count)
        self._listable = grown(self._listable, count)
        self.graph = self.graph._replace(
            listable=self._listable[:count],
            item_totals=grown(self.graph.item_totals, count),
        )
