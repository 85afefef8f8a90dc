"""The kinds of record that a site stores. A new kind needs a spec here, and a migration."""

from app.records.events import EVENTS
from app.records.items import ITEMS
from app.records.links import BLOCKS, DISMISSALS, TRUST
from app.records.ratings import RATINGS
from app.records.spec import Record

RECORDS = {record.name: record for record in (RATINGS, EVENTS, TRUST, BLOCKS, DISMISSALS, ITEMS)}
USER_RECORDS = tuple(record for record in RECORDS.values() if record.naming("user"))

__all__ = [
    "BLOCKS",
    "DISMISSALS",
    "EVENTS",
    "ITEMS",
    "RATINGS",
    "RECORDS",
    "TRUST",
    "USER_RECORDS",
    "Record",
]
