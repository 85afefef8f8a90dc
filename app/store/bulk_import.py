"""Merging a file's rows into a table in one transaction, beside a running service."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from app.arrays import Scale
from app.errors import ConflictError
from app.records import Record
from app.store import changelog
from app.store.bulk_rules import MergeRule, merge_rule
from app.store.bulk_stage import Chunks, stage
from app.store.database import Database, clock, on_postgres
from app.store.event_types import admit_types, check_room, read_types
from app.store.indexes import IMPORT_LOCK, unindexed_on_postgres, unindexed_on_sqlite
from app.store.state import read_state
from app.store.tables import table_of

LOGGED_LIMIT = 10_000  # past this many changes, services reload from the tables instead


class Load(NamedTuple):
    record: Record
    row_count: int
    chunks: Callable[[Sequence[str]], Chunks]  # the named columns, sorted by key, none repeated
    started: int
    last_line: int
    rating_range: Scale | None = None
    event_types: Sequence[str] = ()


class Tally(NamedTuple):
    rows: int
    first_lines: list[int]


def merge_rows(
    database: Database,
    load: Load,
    on_progress: Callable[[str, float | None], None],
    *,
    dry_run: bool = False,
) -> dict[str, Tally]:
    """Counts the rows that are added, replaced, unchanged and outdated."""
    table = table_of(load.record)
    with (
        unindexed_on_postgres(database, table, 0 if dry_run else load.row_count),
        database.connect() as connection,
    ):
        connection.detach()  # its temporary table and its settings end with it
        # SQLite's clock counts whole milliseconds.
        now = f"{clock(connection)} * 1e6 + 1000"
        rule = merge_rule(load.record, load.started, load.last_line, now)
        _prepare(connection)

        def reported() -> Chunks:
            done = 0
            for columns in load.chunks([*table.columns.keys(), "line"]):
                yield columns
                done += len(columns[0])
                on_progress("Copying", done / load.row_count)

        stage(connection, table, reported())
        on_progress("Merging", None)
        tallies = _tally(connection, rule, load.row_count)
        added, replaced = tallies["added"].rows, tallies["replaced"].rows
        if load.event_types:
            check_room(read_types(connection), load.event_types)
        if dry_run or not (added or replaced):
            return tallies
        if not database.is_postgres:
            _lock_sqlite(connection, rule, tallies["unchanged"].rows)
        logged = added + replaced <= LOGGED_LIMIT
        count, changed = _merge(connection, rule, load.row_count, added, logged=logged)
        if database.is_postgres and not logged:
            connection.exec_driver_sql(f"ANALYZE {table.name}")
        _publish(connection, load, count, changed)
        return tallies


def _prepare(connection: Connection) -> None:
    if on_postgres(connection):
        connection.exec_driver_sql(
            "SET LOCAL statement_timeout = 0; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off"
        )
        # Two imports at once could deadlock, and would miscount.
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({IMPORT_LOCK})")
    else:
        connection.exec_driver_sql("PRAGMA cache_size = -64000")
        connection.exec_driver_sql("PRAGMA threads = 2")
        connection.exec_driver_sql("BEGIN")


def _tally(connection: Connection, rule: MergeRule, row_count: int) -> dict[str, Tally]:
    name = rule.target.name
    tallies = dict.fromkeys(("replaced", "unchanged", "outdated"), Tally(0, []))
    if connection.exec_driver_sql(f"SELECT 1 FROM {name} LIMIT 1").first():
        found = connection.exec_driver_sql(
            f"SELECT CASE WHEN {rule.unchanged} THEN 'unchanged' WHEN {rule.outdated} "
            "THEN 'outdated' ELSE 'replaced' END, count(*), min(line) "
            f"FROM staged CROSS JOIN {name} AS stored WHERE {rule.same_key} GROUP BY 1"
        )
        tallies |= {outcome: Tally(rows, [line]) for outcome, rows, line in found}
        if rule.known:
            known = connection.exec_driver_sql(f"DELETE FROM staged WHERE {rule.known}").rowcount
            rows, lines = tallies["unchanged"]
            tallies["unchanged"] = Tally(rows + known, lines)
    return {
        "added": Tally(row_count - sum(tally.rows for tally in tallies.values()), []),
        **tallies,
    }


def _lock_sqlite(connection: Connection, rule: MergeRule, unchanged: int) -> None:
    if unchanged:  # less to go through while no one else can write
        connection.exec_driver_sql(
            f"DELETE FROM staged WHERE EXISTS (SELECT 1 FROM {rule.target.name} AS stored "
            f"WHERE {rule.same_key} AND {rule.unchanged})"
        )
    connection.commit()
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def _merge(
    connection: Connection, rule: MergeRule, row_count: int, new_rows: int, *, logged: bool
) -> tuple[int, list[Any]]:
    """The number of changed rows, and the rows themselves if they are to be logged."""
    table, postgres = table_of(rule.target), on_postgres(connection)
    changed: list[Any] = []

    def run(statement: str, returning: str = "*") -> int:
        result = connection.exec_driver_sql(statement + f" RETURNING {returning}" * logged)
        rows = result.all() if logged else []
        changed.extend(rows)
        return len(rows) if logged else result.rowcount

    insert = f"INSERT INTO {table.name} SELECT {rule.new_row} FROM staged"
    if postgres and new_rows == row_count:
        # Much faster without ON CONFLICT, which is needed only if the service got there first.
        with suppress(IntegrityError), connection.begin_nested():
            return run(insert), changed
    with unindexed_on_sqlite(connection, table, new_rows):
        count = run(f"{insert} WHERE TRUE ON CONFLICT DO NOTHING")
    # Judged anew, since the service may have written some of these rows after the tally.
    if count < row_count and rule.replaced:
        values = ", ".join(f"{name} = {value}" for name, value in rule.replaced.items())
        count += run(
            f"UPDATE {table.name} AS stored SET {values} FROM staged "
            f"WHERE {rule.same_key} AND {rule.replaces}",
            "stored.*" if postgres else "*",
        )
    return count, changed


def _publish(connection: Connection, load: Load, count: int, changed: list[Any]) -> None:
    """Last of all, because every other writer waits for this lock."""
    locked = read_state(connection, lock=True)
    scale, found, target = locked.scale, load.rating_range, load.record
    if found is not None and (found.low < scale.low or found.high > scale.high):
        raise ConflictError(
            f"The rating scale became {scale.low:g} to {scale.high:g} during the import, and the "
            f"file's ratings run from {found.low:g} to {found.high:g}. Nothing was stored."
        )
    if load.event_types:
        admit_types(connection, load.event_types)
    if 0 < len(changed) <= LOGGED_LIMIT:
        width = len(target.key)
        made = [target.change(row[:width], row[width:]) for row in changed]
        changelog.record(connection, locked, made)
    elif count:
        changelog.record_unlogged(connection, locked, count)
    connection.commit()
