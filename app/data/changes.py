"""One committed change, as the change log holds it and a live community applies it."""

from enum import IntEnum
from typing import Any


class Kind(IntEnum):
    """The numbers are stored: never reuse one."""

    RATING = 1  # user id, item id, [rating, microseconds] or None to delete it
    TRUST = 2  # truster id, trustee id, the weight or None
    DISMISSAL = 3  # user id, item id, 1 or None
    ITEM = 4  # item id, "", its fields by name
    USER_DELETED = 5  # user id, "", None
    ITEM_DELETED = 6  # item id, "", None
    EVENT = 7  # user id, item id, [type, microseconds] or None to forget all of the pair's
    BLOCK = 8  # user id, blocked id, 1 or None


Change = tuple[int, str, str, Any]


def users_named(change: Change) -> tuple[str, ...]:
    kind, first_id, second_id, _ = change
    if kind in (Kind.ITEM, Kind.ITEM_DELETED):
        return ()
    return (first_id, second_id) if kind in (Kind.TRUST, Kind.BLOCK) else (first_id,)
