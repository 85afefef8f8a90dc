"""The schema. Times are epoch seconds by the database's clock, except a rating's own."""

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

SCHEMA_REVISION = "0001"

# Byte order is faster to index than a locale's, and is what SQLite uses.
ID = Text().with_variant(Text(collation="C"), "postgresql")

metadata = MetaData()

ratings = Table(
    "ratings",
    metadata,
    Column("user_id", ID, primary_key=True),
    Column("item_id", ID, primary_key=True),
    Column("rating", Double, nullable=False),
    Column("timestamp", BigInteger, nullable=False),  # microseconds since the epoch
    Index("ratings_by_item", "item_id"),
    sqlite_with_rowid=False,
)

trust = Table(
    "trust",
    metadata,
    Column("truster_id", ID, primary_key=True),
    Column("trustee_id", ID, primary_key=True),
    Column("weight", Double, nullable=False),
    Index("trust_by_trustee", "trustee_id"),
    sqlite_with_rowid=False,
)

dismissals = Table(
    "dismissals",
    metadata,
    Column("user_id", ID, primary_key=True),
    Column("item_id", ID, primary_key=True),
    Index("dismissals_by_item", "item_id"),
    sqlite_with_rowid=False,
)

items = Table(
    "items",
    metadata,
    Column("item_id", ID, primary_key=True),
    Column("title", Text),
    Column("categories", Text, nullable=False),  # distinct names, joined by bars
    Column("available", Boolean, nullable=False),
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
)

# A missing revision was pruned or too large to log: readers go to the tables instead.
changes = Table(
    "changes",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("written", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("entries", Text, nullable=False),
)

# Deleted users who may still be in the change log or in an artifact.
erasures = Table(
    "erasures",
    metadata,
    Column("user_id", ID, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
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
