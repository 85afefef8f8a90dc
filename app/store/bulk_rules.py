"""The rules of `app.records`, as SQL over a `staged` row and the `stored` row of the same key."""

from typing import NamedTuple

from app.records import EVENTS, ITEMS, RATINGS, Record


class MergeRule(NamedTuple):
    target: Record
    added: dict[str, str]  # the cells of a new row, where they are not simply the staged ones
    replaced: dict[str, str]  # the values that replace a stored row's
    unchanged: str
    outdated: str = "1 = 0"
    # Which rows are stored already, though their keys do not show it
    known: str | None = None

    @property
    def same_key(self) -> str:
        return _equal([column.name for column in self.target.key])

    @property
    def replaces(self) -> str:
        return f"NOT ({self.unchanged}) AND NOT ({self.outdated})"

    @property
    def new_row(self) -> str:
        names = (column.name for column in self.target.columns)
        return ", ".join(self.added.get(name, f"staged.{name}") for name in names)


def merge_rule(record: Record, started: int, last_line: int, now: str) -> MergeRule:
    """`started` is the time of a row that has none, and `now` SQL for the microsecond."""
    if record is RATINGS:
        return _rating_rule(started, now)
    if record is EVENTS:
        return _event_rule(started - last_line)
    if record is ITEMS:
        return _item_rule(started)
    names = [column.name for column in record.values]
    return MergeRule(record, {}, {name: f"staged.{name}" for name in names}, _equal(names))


def _equal(names: list[str]) -> str:
    return " AND ".join(f"stored.{name} = staged.{name}" for name in names) or "1 = 1"


def _rating_rule(started: int, now: str) -> MergeRule:
    latest = f"CASE WHEN stored.timestamp < {started} THEN {started} ELSE stored.timestamp + 1 END"
    return MergeRule(
        RATINGS,
        added={"timestamp": f"COALESCE(staged.timestamp, {started})"},
        replaced={"rating": "staged.rating", "timestamp": f"COALESCE(staged.timestamp, {latest})"},
        unchanged="staged.rating = stored.rating "
        "AND COALESCE(staged.timestamp, stored.timestamp) = stored.timestamp",
        # Without a time, a row yields only to a rating given since the import began.
        outdated="COALESCE(staged.timestamp < stored.timestamp, "
        f"stored.timestamp > {started} AND stored.timestamp <= {now})",
    )


def _event_rule(before_first_line: int) -> MergeRule:
    """Events without a time are a microsecond a line apart, which keeps their order and repeats."""
    same_but_for_time = _equal(["user_id", "item_id", "type"])
    return MergeRule(
        EVENTS,
        added={"timestamp": f"COALESCE(staged.timestamp, {before_first_line} + staged.line)"},
        replaced={},
        unchanged="1 = 1",
        known="staged.timestamp IS NULL "
        f"AND EXISTS (SELECT 1 FROM events AS stored WHERE {same_but_for_time})",
    )


def _item_rule(started: int) -> MergeRule:
    """NULL in `staged` is an omitted field, and an empty title or description is none."""
    defaults = {"categories": "''", "available": "TRUE", "created_at": "NULL", "attributes": "'{}'"}
    added = {name: f"COALESCE(staged.{name}, {value})" for name, value in defaults.items()}
    replaced = {name: f"COALESCE(staged.{name}, stored.{name})" for name in defaults}
    same = [f"(staged.{name} IS NULL OR staged.{name} = stored.{name})" for name in defaults]
    for name in ("title", "description"):
        added[name] = f"NULLIF(staged.{name}, '')"
        replaced[name] = f"NULLIF(COALESCE(staged.{name}, stored.{name}), '')"
        same.append(f"(staged.{name} IS NULL OR staged.{name} = COALESCE(stored.{name}, ''))")
    added["described_at"] = f"COALESCE(staged.described_at, {started})"
    return MergeRule(ITEMS, added, replaced, f"COALESCE({' AND '.join(same)}, FALSE)")
