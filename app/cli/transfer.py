"""`tastemaker import`."""

import csv
import gzip
from pathlib import Path

import click

COLUMNS = {
    "ratings": ("user_id", "item_id", "rating", "timestamp"),
    "trust": ("truster_id", "trustee_id", "weight"),
    "items": ("item_id", "title", "categories"),
}


@click.command("import")
@click.argument("kind", type=click.Choice(list(COLUMNS)))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def import_command(kind: str, file: Path) -> None:
    """Load ratings, trust or items from a plain file."""
    from pydantic import TypeAdapter

    from app import rules
    from app.errors import InvalidInputError
    from app.settings import load_settings
    from app.store import upserts, writes
    from app.store.schema import open_database

    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as text:
        lines = text.readlines()
    cells = list(csv.reader(lines, delimiter=next(s for s in "\t, " if s in lines[0])))
    named = cells[0][0].lower().endswith("id") or cells[0][0] == "truster"
    rows = [dict(zip(COLUMNS[kind], row, strict=False)) for row in cells[named:] if row]
    read = {"rating": float, "weight": float, "categories": lambda s: s.split("|") if s else []}
    rows = [{name: read.get(name, str)(cell) for name, cell in row.items()} for row in rows]
    rule, target = {
        "ratings": (rules.Rating, upserts.RATINGS),
        "trust": (rules.Edge, upserts.TRUST),
        "items": (rules.Item, upserts.ITEMS),
    }[kind]
    rows = [row for row in rows if kind != "trust" or row["truster_id"] != row["trustee_id"]]
    write = writes.Upsert(target, TypeAdapter(list[rule]).validate_python(rows))
    [outcome], _ = writes.commit_writes(open_database(load_settings()), [write])
    if isinstance(outcome, InvalidInputError):
        raise outcome
    click.echo(f"{outcome.accepted:,} rows stored")
