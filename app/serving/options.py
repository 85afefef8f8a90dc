"""What a list can be asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class ListOptions(NamedTuple):
    n: int = 10
    categories: Sequence[str] = ()
    filter: str | None = None  # JSON; see `conditions.py`
    exclude: Sequence[str] = ()
    candidates: Sequence[str] | None = None
    similar_to: str | None = None
    order: str = "best"
    repeats: bool = False
    novelty: float = 0.0
    diversity: float = 0.0
    explain: bool = False
    name_users: bool = False
    cursor: str | None = None


@dataclass(eq=False)
class Page:
    """Several lists for one person. They share their retrieval, and no item."""

    items: list[int] = field(default_factory=list)
