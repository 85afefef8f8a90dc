"""The rules of `app.records`, as SQL over a `staged` row and the `stored` row of the same key."""

from typing import NamedTuple

from app.records import ITEMS, RATINGS, TRUST, Record
from app.store.tables import table_of


class MergeRule(NamedTuple):
    target: Record
    added: dict[str, str]  # the values of a new row
    replaced: dict[str, str]  # the values that replace a stored row's
    unchanged: str
    outdated: str = "1 = 0"

    @property
    def same_key(self) -> str:
        key = table_of(self.target).primary_key.columns.keys()
        return " AND ".join(f"stored.{name} = staged.{name}" for name in key)

    @property
    def replaces(self) -> str:
        return f"NOT ({self.unchanged}) AND NOT ({self.outdated})"


def merge_rule(table_name: str, started: int, now: str) -> MergeRule:
    """`started` is the time of a rating that has none, and `now` SQL for the microsecond."""
    if table_name == "trust":
        weight = {"weight": "staged.weight"}
        return MergeRule(TRUST, weight, weight, "staged.weight = stored.weight")
    if table_name == "items":
        return _item_rule(started)
    latest = f"CASE WHEN stored.timestamp > {started} THEN stored.timestamp ELSE {started} END"
    return MergeRule(
        RATINGS,
        added={"rating": "staged.rating", "timestamp": f"COALESCE(staged.timestamp, {started})"},
        replaced={"rating": "staged.rating", "timestamp": f"COALESCE(staged.timestamp, {latest})"},
        unchanged="staged.rating = stored.rating "
        "AND COALESCE(staged.timestamp, stored.timestamp) = stored.timestamp",
        # Without a time, a row yields only to a rating given since the import began.
        outdated="COALESCE(staged.timestamp < stored.timestamp, "
        f"stored.timestamp > {started} AND stored.timestamp <= {now})",
    )


def _item_rule(started: int) -> MergeRule:
    """NULL in `staged` is an omitted field, and an empty title is none."""
    return MergeRule(
        ITEMS,
        added={
            "title": "NULLIF(staged.title, '')",
            "categories": "COALESCE(staged.categories, '')",
            "available": "COALESCE(staged.available, TRUE)",
            "description": "NULL",
            "created_at": "NULL",
            "described_at": str(started),
            "attributes": "'{}'",
        },
        replaced={
            "title": "NULLIF(COALESCE(staged.title, stored.title), '')",
            "categories": "COALESCE(staged.categories, stored.categories)",
            "available": "COALESCE(staged.available, stored.available)",
        },
        unchanged="COALESCE(staged.title = COALESCE(stored.title, ''), TRUE) "
        "AND COALESCE(staged.categories = stored.categories, TRUE) "
        "AND COALESCE(staged.available = stored.available, TRUE)",
    )
