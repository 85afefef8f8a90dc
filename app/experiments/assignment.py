"""An experiment, and which of its variants a user is in."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple


class Variant(NamedTuple):
    name: str
    share: float
    options: dict[str, Any]


class Counts(NamedTuple):
    """By variant: the users who were shown a list, and of those, who then had each outcome."""

    users: list[int]
    outcomes: dict[str, list[int]]


class Experiment(NamedTuple):
    name: str
    variants: Sequence[Variant]  # the control first
    started_at: float
    ended_at: float | None = None
    final_counts: Counts | None = None

    def assign(self, user_id: str) -> int:
        """By the two names alone, so every process agrees, and each experiment draws afresh."""
        digest = blake2b(f"{self.name}\0{user_id}".encode(), digest_size=8).digest()
        left = int.from_bytes(digest) / 2**64
        for index, variant in enumerate(self.variants):
            left -= variant.share
            if left < 0:
                return index
        return len(self.variants) - 1
