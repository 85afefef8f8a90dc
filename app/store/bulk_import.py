"""Merging a file's rows into a table in one transaction, beside a running service."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table

from app.arrays import Scale
from app.errors import ConflictError
from app.store import changelog
from app.store.bulk_rules import MergeRule, merge_rule
from app.store.bulk_stage import Chunks, stage
from app.store.database import Database, clock, on_postgres
from app.store.state import read_state

LOGGED_LIMIT = 10_000  # past this many changes, services reload from the tables instead
_IMPORT_LOCK = 7_457_636_874


class Load(NamedTuple):
    table_name: str
    row_count: int
    chunks: Callable[[Sequence[str]], Chunks]  # the named columns, sorted by key, none repeated
    rating_range: Scale | None
    started: int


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
    with database.connect() as connection:
        connection.detach()  # its temporary table and its settings end with it
        # SQLite's clock counts whole milliseconds.
        rule = merge_rule(load.table_name, load.started, f"{clock(connection)} * 1e6 + 1000")
        table = rule.target.table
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
        if not dry_run and (tallies["added"].rows or tallies["replaced"].rows):
            _merge(connection, rule, load, tallies)
            connection.commit()
        return tallies


def _prepare(connection: Connection) -> None:
    if on_postgres(connection):
        connection.exec_driver_sql(
            "SET LOCAL statement_timeout = 0; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off"
        )
        # Two imports at once could deadlock, and would miscount.
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_IMPORT_LOCK})")
    else:
        connection.exec_driver_sql("PRAGMA cache_size = -64000")
        connection.exec_driver_sql("PRAGMA threads = 2")
        connection.exec_driver_sql("BEGIN")


def _tally(connection: Connection, rule: MergeRule, row_count: int) -> dict[str, Tally]:
    name = rule.target.table.name
    tallies = dict.fromkeys(("replaced", "unchanged", "outdated"), Tally(0, []))
    if connection.exec_driver_sql(f"SELECT 1 FROM {name} LIMIT 1").first():
        found = connection.exec_driver_sql(
            f"SELECT CASE WHEN {rule.unchanged} THEN 'unchanged' WHEN {rule.outdated} "
            "THEN 'outdated' ELSE 'replaced' END, count(*), min(line) "
            f"FROM staged CROSS JOIN {name} AS stored WHERE {rule.same_key} GROUP BY 1"
        )
        tallies |= {outcome: Tally(rows, [line]) for outcome, rows, line in found}
    return {
        "added": Tally(row_count - sum(tally.rows for tally in tallies.values()), []),
        **tallies,
    }


def _merge(connection: Connection, rule: MergeRule, load: Load, tallies: dict[str, Tally]) -> None:
    table, postgres = rule.target.table, on_postgres(connection)
    key = table.primary_key.columns.keys()
    logged = tallies["added"].rows + tallies["replaced"].rows <= LOGGED_LIMIT
    if not postgres:
        if tallies["unchanged"].rows:  # less to go through while no one else can write
            connection.exec_driver_sql(
                f"DELETE FROM staged WHERE EXISTS (SELECT 1 FROM {table.name} AS stored "
                f"WHERE {rule.same_key} AND {rule.unchanged})"
            )
        connection.commit()
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    changed: list[Any] = []

    def run(statement: str, returning: str) -> int:
        result = connection.exec_driver_sql(statement + f" RETURNING {returning}" * logged)
        rows = result.all() if logged else []
        changed.extend(rows)
        return len(rows) if logged else result.rowcount

    with _index_built_after(connection, table, tallies["added"].rows):
        count = run(
            f"INSERT INTO {table.name} SELECT {', '.join([*key, *rule.added.values()])} "
            "FROM staged WHERE TRUE ON CONFLICT DO NOTHING",
            "*",
        )
    # Judged anew, since the service may have written some of these rows after the tally.
    if count < load.row_count:
        values = ", ".join(f"{name} = {value}" for name, value in rule.replaced.items())
        count += run(
            f"UPDATE {table.name} AS stored SET {values} FROM staged "
            f"WHERE {rule.same_key} AND {rule.replaces}",
            "stored.*" if postgres else "*",
        )
    if postgres and not logged:
        connection.exec_driver_sql(f"ANALYZE {table.name}")

    locked = read_state(connection, lock=True)
    found, scale = load.rating_range, locked.scale
    if found is not None and (found.low < scale.low or found.high > scale.high):
        raise ConflictError(
            f"The rating scale became {scale.low:g} to {scale.high:g} during the import, and the "
            f"file's ratings run from {found.low:g} to {found.high:g}. Nothing was stored."
        )
    if not logged or count > LOGGED_LIMIT:
        changelog.record_unlogged(connection, locked, count)
    elif changed:
        made = [rule.target.change(row[: len(key)], row[len(key) :]) for row in changed]
        changelog.record(connection, locked, made)


@contextmanager
def _index_built_after(connection: Connection, table: Table, new_rows: int) -> Iterator[None]:
    """Sorting once beats many scattered inserts. On Postgres it would lock readers out."""
    count = f"SELECT count(*) FROM (SELECT 1 FROM {table.name} LIMIT {new_rows})"
    rebuild = (
        not on_postgres(connection)
        and new_rows > LOGGED_LIMIT
        and connection.exec_driver_sql(count).scalar_one() < new_rows
    )
    indexes = table.indexes if rebuild else set()
    for index in indexes:
        index.drop(connection)
    yield
    for index in indexes:
        index.create(connection)
