"""The event types in use. There are few, since what each is worth is learned."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from app.errors import InvalidInputError
from app.records.events import TYPE_COUNT_LIMIT
from app.store import keyed
from app.store.tables import event_types

_READ = select(event_types).order_by(event_types.c.type)


def read_types(connection: Connection) -> dict[str, bool]:
    """Each type, and whether it is being deleted."""
    return dict(connection.execute(_READ).all())


def admit_types(
    connection: Connection, types: Iterable[str], known: dict[str, bool] | None = None
) -> None:
    """Registers all of the types or none. The caller holds the state's lock.

    `known` is from `read_types` in this transaction, and is kept up to date.
    """
    known = read_types(connection) if known is None else known
    wanted = [name for name in dict.fromkeys(types) if known.get(name, True)]
    check_room(known, wanted)
    keyed.upsert(connection, event_types, [(name, False) for name in wanted])
    known |= dict.fromkeys(wanted, False)


def check_room(known: dict[str, bool], types: Iterable[str]) -> None:
    new = [name for name in types if name not in known]
    if len(known) + len(new) > TYPE_COUNT_LIMIT:
        raise InvalidInputError(
            f'type: there is no room for "{new[TYPE_COUNT_LIMIT - len(known)]}", since a site may '
            f"have {TYPE_COUNT_LIMIT} event types. GET /events/types lists them, and "
            "DELETE /events/types/{type} frees one by deleting its events."
        )
