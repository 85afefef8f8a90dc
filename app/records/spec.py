"""What describes a kind of record. Tables, routes, files, the log and erasure follow from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from app.data.changes import Change, Kind
from app.rules import from_microseconds

type Row = Mapping[str, Any]  # as a request gives it, once validated
type Key = tuple[Any, ...]
type Values = tuple[Any, ...]  # the stored columns after the key
type Entity = Literal["user", "item"]


class Column(NamedTuple):
    name: str
    type: type[str | float | int | bool] = str
    nullable: bool = False
    refers: Entity | None = None
    is_time: bool = False  # in microseconds since 1970


USER_ID = Column("user_id", refers="user")
ITEM_ID = Column("item_id", refers="item")
TIMESTAMP = Column("timestamp", int, is_time=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    name: str  # of its table, its routes and its files
    summary: str  # what storing one means, for the API's description
    example: Row
    kind: Kind
    row: Any  # the type that validates one incoming row
    stored: Any  # the type of a row that is read back
    key: tuple[Column, ...]  # its owner first
    values: tuple[Column, ...] = ()
    # (incoming row, stored values, now) -> the values to store, or None if the row is outdated
    merge: Callable[[Any, Values | None, int], Values | None] = lambda _row, _stored, _now: ()
    # The stored columns after the ids -> the value in the change log
    logged: Callable[[Values], Any] = lambda _: 1
    # (incoming rows, now) -> their keys, where those are more than the ids
    keys: Callable[[Sequence[Any], int], list[Key]] | None = None

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return self.key + self.values

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """The columns that name a user or an item. They lead the key."""
        return tuple(column.name for column in self.key if column.refers)

    def naming(self, entity: Entity) -> list[str]:
        return [column.name for column in self.key if column.refers == entity]

    def keys_of(self, rows: Sequence[Row], now: int) -> list[Key]:
        if self.keys:
            return self.keys(rows, now)
        return [tuple(map(row.__getitem__, self.ids)) for row in rows]

    def change(self, key: Key, values: Values | None) -> Change:
        """The log's entry for a row that was stored or, without values, deleted."""
        width = len(self.ids)
        value = None if values is None else self.logged((*key[width:], *values))
        return (int(self.kind), key[0], key[1] if width > 1 else "", value)

    def shown(self, stored: Sequence[Any]) -> dict[str, Any]:
        """A stored row by column name, with its times as datetimes."""
        return {
            column.name: from_microseconds(cell) if column.is_time and cell is not None else cell
            for column, cell in zip(self.columns, stored, strict=True)
        }
