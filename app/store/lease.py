"""The lease that lets one trainer work while any others stand by."""

from sqlalchemy import Connection, select, update

from app.store.database import Database, clock, limit_lock_holding
from app.store.tables import lease

LEASE_SECONDS = 8


class LeaseLostError(Exception):
    """Another trainer has taken over, so this one must drop what it was doing."""


def lock_training(connection: Connection) -> str:
    """Comes first in each transaction that changes jobs or models. Returns the lease's holder."""
    limit_lock_holding(connection)
    holder: str = connection.execute(select(lease.c.holder).with_for_update()).scalar_one()
    return holder


def require_lease(connection: Connection, holder: str) -> None:
    if lock_training(connection) != holder:
        raise LeaseLostError


def take_lease(database: Database, holder: str) -> bool:
    """Renews the lease, or takes it over once it has run out."""
    with database.writing() as connection:
        lock_training(connection)
        now = clock(connection)
        free = update(lease).where((lease.c.holder == holder) | (lease.c.expires_at < now))
        return (
            connection.execute(free.values(holder=holder, expires_at=now + LEASE_SECONDS)).rowcount
            > 0
        )


def release_lease(database: Database, holder: str) -> None:
    with database.writing() as connection:
        mine = update(lease).where(lease.c.holder == holder)
        connection.execute(mine.values(holder="", expires_at=0))


def trainer_is_alive(connection: Connection) -> bool:
    return bool(connection.scalar(select(lease.c.expires_at > clock(connection))))
