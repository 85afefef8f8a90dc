"""Experiments, who was shown a list in the one that runs, and what they did next."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, literal, select, union, update

from app.data.likes import lowest_like
from app.errors import ConflictError, NotFoundError
from app.experiments.assignment import Counts, Experiment, Variant
from app.rules import from_microseconds
from app.store import keyed
from app.store.database import Database, clock, limit_lock_holding
from app.store.event_types import read_types
from app.store.state import read_state
from app.store.tables import erasures, events, experiments, exposures, merges, ratings

LIKE = "like"

_NEWEST_FIRST = select(experiments).order_by(experiments.c.started_at.desc())
_RUNNING = select(experiments).where(experiments.c.ended_at.is_(None))


class Exposure(NamedTuple):
    variant: int
    shown_at: int
    revision: int  # the last write that the worker knew of


def read_experiments(connection: Connection) -> list[Experiment]:
    return list(map(_experiment, connection.execute(_NEWEST_FIRST)))


def read_experiment(connection: Connection, name: str) -> Experiment:
    if row := connection.execute(select(experiments).filter_by(name=name)).first():
        return _experiment(row)
    raise NotFoundError("There is no such experiment.")


def read_running(connection: Connection) -> Experiment | None:
    row = connection.execute(_RUNNING).first()
    return None if row is None else _experiment(row)


def start_experiment(database: Database, name: str, variants: Sequence[Variant]) -> None:
    with database.writing() as connection:
        _lock(connection)
        if running := read_running(connection):
            raise ConflictError(f"The experiment {running.name!r} is running. End it first.")
        if connection.scalar(select(experiments.c.name).filter_by(name=name)):
            raise ConflictError(f"There has been an experiment {name!r}. Choose a new name.")
        new = {"name": name, "variants": [variant._asdict() for variant in variants]}
        connection.execute(insert(experiments).values(**new, started_at=clock(connection)))


def end_experiment(database: Database, name: str) -> None:
    """Keeps the counts and forgets the users. Ending it again changes nothing."""
    with database.reading() as connection:
        counts = read_counts(connection, read_experiment(connection, name))
    with database.writing() as connection:
        _lock(connection)
        running = update(experiments).filter_by(name=name, ended_at=None)
        ended = running.values(ended_at=clock(connection), counts=counts._asdict())
        if connection.execute(ended).rowcount:
            connection.execute(delete(exposures))


def read_counts(connection: Connection, experiment: Experiment) -> Counts:
    if experiment.final_counts:
        return experiment.final_counts
    size, shown = len(experiment.variants), exposures.c
    users = dict(connection.execute(select(shown.variant, func.count()).group_by("variant")).all())

    is_like = ratings.c.rating >= lowest_like(read_state(connection).scale)
    liked = select(shown.variant, shown.user_id, literal(LIKE).label("outcome")).where(
        ratings.c.user_id == shown.user_id, ratings.c.timestamp >= shown.shown_at, is_like
    )
    acted = select(shown.variant, shown.user_id, events.c.type).where(
        events.c.user_id == shown.user_id, events.c.timestamp >= shown.shown_at
    )
    had = union(liked, acted).subquery().c
    outcomes = {name: [0] * size for name in (LIKE, *sorted(read_types(connection)))}
    counted = select(had.outcome, had.variant, func.count()).group_by(had.outcome, had.variant)
    for outcome, variant, count in connection.execute(counted):
        outcomes.setdefault(outcome, [0] * size)[variant] = count
    return Counts([users.get(index, 0) for index in range(size)], outcomes)


def record_exposures(database: Database, name: str, shown: Mapping[str, Exposure]) -> None:
    """Most users have been recorded before, and for those nothing is locked or written."""
    with database.reading() as connection:
        news = _first_shown(connection, shown)
    if not news:
        return
    with database.writing() as connection:
        scrubbed = _lock(connection)
        if (running := read_running(connection)) is None or running.name != name:
            return
        # A user who was deleted since the list must not come back. After a scrub, anyone may be.
        deleted = keyed.fetch(connection, erasures, [(user_id,) for user_id in news])
        standing = {
            user_id: exposure
            for user_id, exposure in news.items()
            if exposure.revision >= max(scrubbed, deleted.get((user_id,), (0,))[0])
        }
        first = _first_shown(connection, standing)
        rows = [(user_id, one.variant, one.shown_at) for user_id, one in first.items()]
        keyed.upsert(connection, exposures, rows)
        since = min(exposure.revision for exposure in news.values())
        for merge in connection.execute(select(merges).where(merges.c.revision > since)).all():
            if merge.from_user_id in first and first[merge.from_user_id].revision < merge.revision:
                forget_exposure(connection, merge.from_user_id, merge.user_id)


def read_exposure(connection: Connection, user_id: str) -> dict[str, Any] | None:
    row = connection.execute(select(exposures).filter_by(user_id=user_id)).first()
    if row is None or (running := read_running(connection)) is None:
        return None
    variant = running.variants[row.variant].name
    return {"name": running.name, "variant": variant, "shown_at": from_microseconds(row.shown_at)}


def forget_exposure(connection: Connection, user_id: str, heir_id: str | None = None) -> None:
    """An heir without one takes it over, or a visitor who signs up would count for no variant."""
    taken = delete(exposures).filter_by(user_id=user_id)
    row = connection.execute(taken.returning(exposures.c.variant, exposures.c.shown_at)).first()
    if row and heir_id and not keyed.fetch(connection, exposures, [(heir_id,)]):
        keyed.upsert(connection, exposures, [(heir_id, *row)])


def _first_shown(connection: Connection, shown: Mapping[str, Exposure]) -> dict[str, Exposure]:
    """Another worker may have recorded a later list first. The stored variant stays."""
    news = dict(shown)
    for (user_id,), (variant, shown_at) in keyed.fetch(
        connection, exposures, [(user_id,) for user_id in shown]
    ).items():
        exposure = news.pop(user_id)
        if exposure.shown_at < shown_at:
            news[user_id] = exposure._replace(variant=variant)
    return news


def _lock(connection: Connection) -> int:
    """Orders us with deletions and with each other. Returns how far erasure has got."""
    limit_lock_holding(connection)
    return read_state(connection, lock=True).scrubbed


def _experiment(row: Row[*tuple[Any, ...]]) -> Experiment:
    variants = [Variant(**variant) for variant in row.variants]
    counts = row.counts and Counts(**row.counts)
    return Experiment(row.name, variants, row.started_at, row.ended_at, counts)
