"""The schema. Times are epoch seconds by the database's clock, except the records' own."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

from app.records import BLOCKS, DISMISSALS, EVENTS, ITEMS, RATINGS, TRUST, Record

SCHEMA_REVISION = "0002"

# Byte order is faster to index than a locale's, and is what SQLite uses.
ID = Text().with_variant(Text(collation="C"), "postgresql")

metadata = MetaData()


def _declare(record: Record, *indexes: Index) -> Table:
    types: dict[type, Any] = {str: Text, float: Double, int: BigInteger, bool: Boolean}
    key = (
        Column(one.name, ID if one.type is str else types[one.type], primary_key=True)
        for one in record.key
    )
    values = (Column(one.name, types[one.type], nullable=one.nullable) for one in record.values)
    return Table(record.name, metadata, *key, *values, *indexes, sqlite_with_rowid=False)


def table_of(record: Record) -> Table:
    return metadata.tables[record.name]


ratings = _declare(RATINGS, Index("ratings_by_item", "item_id"))
events = _declare(EVENTS, Index("events_by_item", "item_id", "timestamp"))
trust = _declare(TRUST, Index("trust_by_trustee", "trustee_id"))
blocks = _declare(BLOCKS, Index("blocks_by_blocked", "blocked_id"))
dismissals = _declare(DISMISSALS, Index("dismissals_by_item", "item_id"))
items = _declare(ITEMS)

event_types = Table(
    "event_types",
    metadata,
    Column("type", ID, primary_key=True),
    Column("retiring", Boolean, nullable=False),  # its events are being deleted, and none is new
)

# Recent deletions, with times in microseconds.
tombstones = Table(
    "tombstones",
    metadata,
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("cutoff", BigInteger, nullable=False),  # a row that is no newer is a retry
    Column("expires_at", BigInteger, nullable=False),
    Index("tombstones_by_expiry", "expires_at"),
)

# Ids that were merged into a user's, and may still be in the change log or in an artifact.
merges = Table(
    "merges",
    metadata,
    Column("user_id", ID, primary_key=True),
    Column("from_user_id", ID, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# One row. Every write holds its lock when it commits, so revisions are in commit order.
state = Table(
    "state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("written", BigInteger, nullable=False),  # changes ever made
    Column("scrubbed", BigInteger, nullable=False),  # erasure has edited the log up to here
    Column("rating_min", Double, nullable=False),
    Column("rating_max", Double, nullable=False),
    Column("mark", Text, nullable=False),  # random, to tell this database's artifacts from others'
    # Random with each commit. A failover that loses commits reuses their revisions, but not this.
    Column("stamp", BigInteger, nullable=False),
)

# A missing revision was pruned or too large to log: readers go to the tables instead.
changes = Table(
    "changes",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("written", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("entries", Text, nullable=False),
    Column("stamp", BigInteger, nullable=False),
    Column("follows", BigInteger, nullable=False),  # the stamp of the revision before
)

# Deleted users who may still be in the change log or in an artifact.
erasures = Table(
    "erasures",
    metadata,
    Column("user_id", ID, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
)

experiments = Table(
    "experiments",
    metadata,
    Column("name", ID, primary_key=True),
    Column("variants", JSON, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("counts", JSON),  # as they stood at the end
)

# Who has been shown a list in the running experiment.
exposures = Table(
    "exposures",
    metadata,
    Column("user_id", ID, primary_key=True),
    Column("variant", Integer, nullable=False),
    Column("shown_at", BigInteger, nullable=False),  # the first time, in microseconds
    sqlite_with_rowid=False,
)

key_digests = Table(
    "key_digests",
    metadata,
    Column("role", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
)

# One row, held by the one trainer that may work. Its lock orders changes to jobs and models.
lease = Table(
    "lease",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("holder", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

_QUEUED = text("status = 'queued'")
jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("model", Text, nullable=False),
    Column("params", Text, nullable=False),  # canonical JSON, so that equal requests merge
    Column("automatic", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("progress", Double, nullable=False),
    Column("stage", Text),
    Column("model_version", Integer),
    Column("error", Text),
    Column("note", Text),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Index(
        "one_queued_job_of_a_kind",
        "model",
        "params",
        unique=True,
        postgresql_where=_QUEUED,
        sqlite_where=_QUEUED,
    ),
    sqlite_autoincrement=True,
)

_ACTIVE = text("active")
models = Table(
    "models",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("model", Text, nullable=False),
    Column("params", JSON, nullable=False),
    Column("automatic", Boolean, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("refusal", Text),  # why the gate kept it from serving
    Column("checksum", Text, nullable=False),
    Column("format", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("written", BigInteger, nullable=False),
    Column("report", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Index(
        "one_active_model", "active", unique=True, postgresql_where=_ACTIVE, sqlite_where=_ACTIVE
    ),
)
