"""The first schema."""

from secrets import token_hex
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _key(name: str, kind: Any = ID) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


def _unique_where(name: str, table: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(name, table, columns, unique=True, postgresql_where=where, sqlite_where=where)


def upgrade() -> None:
    _create_community()
    _create_bookkeeping()
    _create_training()


def _create_community() -> None:
    tables = {
        "ratings": [
            _key("user_id"),
            _key("item_id"),
            *_required(rating=sa.Double, timestamp=sa.BigInteger),
        ],
        "trust": [_key("truster_id"), _key("trustee_id"), *_required(weight=sa.Double)],
        "dismissals": [_key("user_id"), _key("item_id")],
        "items": [
            _key("item_id"),
            *_optional(title=sa.Text),
            *_required(categories=sa.Text, available=sa.Boolean),
        ],
    }
    for name, columns in tables.items():
        op.create_table(name, *columns, sqlite_with_rowid=False)
    op.create_index("ratings_by_item", "ratings", ["item_id"])
    op.create_index("trust_by_trustee", "trust", ["trustee_id"])
    op.create_index("dismissals_by_item", "dismissals", ["item_id"])


def _create_bookkeeping() -> None:
    op.create_table(
        "state",
        _key("id", sa.Integer),
        *_required(revision=sa.BigInteger, written=sa.BigInteger, scrubbed=sa.BigInteger),
        *_required(rating_min=sa.Double, rating_max=sa.Double, mark=sa.Text),
    )
    op.execute(f"INSERT INTO state VALUES (1, 0, 0, 0, 1, 5, '{token_hex(3)}')")
    op.create_table(
        "changes",
        _key("revision", sa.BigInteger),
        *_required(written=sa.BigInteger, created_at=sa.Double, entries=sa.Text),
    )
    op.create_table(
        "erasures", _key("user_id"), *_required(revision=sa.BigInteger, created_at=sa.Double)
    )
    op.create_table("key_digests", _key("role", sa.Text), _key("digest", sa.Text))


def _create_training() -> None:
    op.create_table(
        "lease", _key("id", sa.Integer), *_required(holder=sa.Text, expires_at=sa.Double)
    )
    op.execute("INSERT INTO lease VALUES (1, '', 0)")
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(model=sa.Text, params=sa.Text, automatic=sa.Boolean, status=sa.Text),
        *_required(attempt=sa.Integer, progress=sa.Double),
        *_optional(stage=sa.Text, model_version=sa.Integer, error=sa.Text, note=sa.Text),
        *_required(created_at=sa.Double),
        *_optional(started_at=sa.Double, finished_at=sa.Double),
        sqlite_autoincrement=True,
    )
    _unique_where("one_queued_job_of_a_kind", "jobs", ["model", "params"], "status = 'queued'")
    op.create_table(
        "models",
        _key("version", sa.Integer),
        *_required(model=sa.Text, params=sa.JSON, automatic=sa.Boolean),
        *_required(active=sa.Boolean, pinned=sa.Boolean),
        *_optional(refusal=sa.Text),
        *_required(checksum=sa.Text, format=sa.Integer),
        *_required(revision=sa.BigInteger, written=sa.BigInteger),
        *_required(report=sa.JSON, created_at=sa.Double),
    )
    _unique_where("one_active_model", "models", ["active"], "active")
