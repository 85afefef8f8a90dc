"""The revision counter and the rating scale."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from app.arrays import Scale
from app.errors import InvalidInputError
from app.store.database import Database
from app.store.tables import ratings, state

_READ = select(*state.c["revision", "written", "scrubbed", "stamp", "rating_min", "rating_max"])
_LOCK = _READ.with_for_update()


class State(NamedTuple):
    revision: int
    written: int
    scrubbed: int
    stamp: int
    scale: Scale


def read_state(connection: Connection, *, lock: bool = False) -> State:
    """With `lock`, no other write can commit until this transaction ends."""
    revision, written, scrubbed, stamp, low, high = connection.execute(
        _LOCK if lock else _READ
    ).one()
    return State(revision, written, scrubbed, stamp, Scale(low, high))


def read_mark(database: Database) -> str:
    with database.reading() as connection:
        return str(connection.scalar(select(state.c.mark)))


def set_scale(database: Database, low: float | None, high: float | None) -> None:
    """An end that is None stays as stored."""

    def wanted(stored: Scale) -> Scale:
        return Scale(stored.low if low is None else low, stored.high if high is None else high)

    with database.reading() as connection:
        stored = read_state(connection).scale
    if wanted(stored) == stored:
        return
    with database.writing() as connection:
        scale = wanted(read_state(connection, lock=True).scale)
        asked = (
            f"TASTEMAKER_RATING_MIN and TASTEMAKER_RATING_MAX give {scale.low:g} to {scale.high:g}"
        )
        if scale.low >= scale.high:
            raise InvalidInputError(f"{asked}, but the minimum must be below the maximum.")
        extremes = select(func.min(ratings.c.rating), func.max(ratings.c.rating))
        lowest, highest = connection.execute(extremes).one()
        if lowest is not None and (lowest < scale.low or highest > scale.high):
            raise InvalidInputError(
                f"{asked}, but stored ratings run from {lowest:g} to {highest:g}."
            )
        connection.execute(update(state).values(rating_min=scale.low, rating_max=scale.high))
