"""Events, blocks, more about items, experiments, and times and stamps in the change log."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create_records()
    _extend_items()
    _create_bookkeeping()
    _create_experiments()
    for table, name in (("state", "stamp"), ("changes", "stamp"), ("changes", "follows")):
        op.add_column(table, sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    # Its ratings have no times. A worker that finds entries missing reads the tables instead.
    op.execute("DELETE FROM changes")


def _create_records() -> None:
    op.create_table(
        "events",
        *(sa.Column(name, ID, primary_key=True) for name in ("user_id", "item_id", "type")),
        sa.Column("timestamp", sa.BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_index("events_by_item", "events", ["item_id", "timestamp"])
    op.create_table(
        "blocks",
        *(sa.Column(name, ID, primary_key=True) for name in ("user_id", "blocked_id")),
        sqlite_with_rowid=False,
    )
    op.create_index("blocks_by_blocked", "blocks", ["blocked_id"])


def _extend_items() -> None:
    # SQLite adds a required column only with a default, which fills the rows that are there.
    now = sa.text(str(time.time_ns() // 1000))
    for column in (
        sa.Column("description", sa.Text),
        sa.Column("created_at", sa.BigInteger),
        sa.Column("described_at", sa.BigInteger, nullable=False, server_default=now),
        sa.Column("attributes", sa.Text, nullable=False, server_default="{}"),
    ):
        op.add_column("items", column)


def _create_experiments() -> None:
    op.create_table(
        "experiments",
        sa.Column("name", ID, primary_key=True),
        sa.Column("variants", sa.JSON, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("ended_at", sa.Double),
        sa.Column("counts", sa.JSON),
    )
    op.create_table(
        "exposures",
        sa.Column("user_id", ID, primary_key=True),
        sa.Column("variant", sa.Integer, nullable=False),
        sa.Column("shown_at", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )


def _create_bookkeeping() -> None:
    op.create_table(
        "event_types",
        sa.Column("type", ID, primary_key=True),
        sa.Column("retiring", sa.Boolean, nullable=False),
    )
    op.create_table(
        "tombstones",
        sa.Column("digest", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("cutoff", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )
    op.create_index("tombstones_by_expiry", "tombstones", ["expires_at"])
    op.create_table(
        "merges",
        sa.Column("user_id", ID, primary_key=True),
        sa.Column("from_user_id", ID, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
