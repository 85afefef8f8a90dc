"""Reasons in words."""

from collections.abc import Sequence

from app.engine.answers import NamedItem


def phrase(kind: str, rated: Sequence[NamedItem], trusted_count: int) -> str:
    if trusted_count:
        people = "person" if trusted_count == 1 else "people"
        return f"{trusted_count} {people} you trust liked it"
    if rated:
        return "You rated " + ", ".join(item["title"] or item["item_id"] for item in rated)
    return kind
