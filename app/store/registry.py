"""The trained models: which exist, and which one serves."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from app.errors import NotFoundError
from app.store.database import Database
from app.store.jobs import cancel_unfinished
from app.store.lease import lock_training
from app.store.tables import models


class ModelRecord(NamedTuple):
    version: int
    model: str
    params: dict[str, Any]
    automatic: bool
    active: bool
    pinned: bool
    refusal: str | None
    checksum: str
    format: int
    revision: int
    written: int
    created_at: float


_NEWEST_FIRST = select(*(models.c[name] for name in ModelRecord._fields)).order_by(
    models.c.version.desc()
)
_ACTIVE_CHECKSUM = select(models.c.version, models.c.checksum).where(models.c.active)


def read_models(connection: Connection) -> list[ModelRecord]:
    return [ModelRecord(*row) for row in connection.execute(_NEWEST_FIRST)]


def read_model(connection: Connection, version: int) -> ModelRecord:
    row = connection.execute(_NEWEST_FIRST.where(models.c.version == version)).first()
    if row is None:
        raise NotFoundError(f"There is no model {version}.")
    return ModelRecord(*row)


def read_report(connection: Connection, version: int) -> dict[str, Any]:
    found = connection.execute(select(models.c.report).where(models.c.version == version))
    return dict(found.scalar_one())


def read_trained_size(connection: Connection, version: int) -> int:
    sizes = read_report(connection, version)["trained_on"]
    return sum(sizes.get(kind, 0) for kind in ("ratings", "events", "edges"))


def read_active(connection: Connection) -> tuple[int, str] | None:
    """The version that should serve, and the checksum of its artifact."""
    row = connection.execute(_ACTIVE_CHECKSUM).first()
    return row and (row.version, row.checksum)


def next_version(connection: Connection) -> int:
    """The newest model is never pruned, so no number comes twice."""
    return (connection.scalar(select(func.max(models.c.version))) or 0) + 1


def add_model(connection: Connection, record: ModelRecord, report: dict[str, Any]) -> None:
    if record.active:
        _deactivate(connection)
    values = record._asdict() | {"report": report}
    connection.execute(insert(models).values(values))


def activate(database: Database, version: int) -> None:
    """Any version but the newest is a rollback, and is pinned against automatic training.

    The latest choice wins, so it cancels the jobs whose models would replace it.
    """
    with database.writing() as connection:
        lock_training(connection)
        pinned = read_model(connection, version).version != next_version(connection) - 1
        note = f"An admin activated model {version}."
        cancel_unfinished(connection, note, only_automatic=not pinned)
        _deactivate(connection)
        chosen = update(models).where(models.c.version == version)
        connection.execute(chosen.values(active=True, pinned=pinned))


def unpin(database: Database) -> None:
    with database.writing() as connection:
        lock_training(connection)
        connection.execute(update(models).values(pinned=False))


def set_artifact(connection: Connection, version: int, checksum: str, format_: int) -> None:
    own = update(models).where(models.c.version == version)
    connection.execute(own.values(checksum=checksum, format=format_))


def prune_models(connection: Connection, keep: int) -> None:
    """The active model stays, and so do the `keep` newest that were fit to serve."""
    records = read_models(connection)
    served = [record for record in records if record.refusal is None]
    kept = [record.version for record in records[:1] + served[:keep]]
    connection.execute(delete(models).where(~models.c.active, models.c.version.not_in(kept)))


def _deactivate(connection: Connection) -> None:
    connection.execute(update(models).where(models.c.active).values(active=False, pinned=False))
