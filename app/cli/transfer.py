"""`tastemaker import` and `tastemaker export`. What is slow to load is imported when needed."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
lazy from pydantic import ValidationError

from app.cli.terminal import progress_bar
lazy from app.api.list_schemas import Options
lazy from app.arrays import Scale
lazy from app.data.graph import UNKNOWN
lazy from app.files.exporting import export_table
lazy from app.files.importing import import_file
lazy from app.files.kinds import KINDS
lazy from app.files.lists import export_lists
lazy from app.files.options import ReadOptions
lazy from app.files.user_list import read_user_ids
lazy from app.logs import configure_logs
lazy from app.records import RECORDS
lazy from app.serving.loader import load_engine
lazy from app.settings import Settings, load_settings
lazy from app.store.database import Database
lazy from app.store.schema import open_database
lazy from app.store.state import read_state

_TABLES = ["ratings", "events", "trust", "blocks", "dismissals", "items"]
_FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


def _separator(_context: object, _option: object, text: str | None) -> str | None:
    if text is not None and (not text or set(text) & set('"\r\n')):
        raise click.BadParameter("give a name such as tab, or the characters between two cells")
    return "tab" if text == r"\t" else text


@click.command("import")
@click.argument("kind", type=click.Choice(_TABLES))
@click.argument("file", type=_FILE)
@click.option(
    "--columns",
    metavar="NAMES",
    help="The columns in the file's order (item_id,user_id,-,rating), or by header (rating=Stars).",
)
@click.option("--header/--no-header", default=None, help="Whether a row names the columns.")
@click.option("--separator", callback=_separator, help="comma, tab, space, or any characters.")
@click.option("--encoding", help="For text that is not UTF-8, UTF-16 or Windows-1252.")
@click.option(
    "--dates",
    type=click.Choice(["day-first", "month-first", "epoch", "spreadsheet", "years"]),
    help="How to read 01/02/2024, or 45000.",
)
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--type", metavar="NAME", help="The type of every event, if no column has it.")
@click.option(
    "--attributes",
    metavar="NAMES",
    help="Other columns of an items file to keep (year,price,size:text).",
)
@click.option("--category-separator", metavar="TEXT", help="Between two categories in a cell.")
@click.option("--skip-bad-rows", is_flag=True, help="Load the rest, and write these to a file.")
@click.option("--rejects", type=_FILE, help="That file.  [default: ./FILE.rejects.csv]")
@click.option("--dry-run", is_flag=True, help="Only report.")
def import_command(
    kind: str, file: Path, skip_bad_rows: bool, rejects: Path | None, dry_run: bool, **reading: Any
) -> None:
    """Load one kind of record from FILE, whole or not at all.

    FILE is delimited text, JSON Lines, a spreadsheet or Parquet, and may be compressed.
    A dash is standard input. Without a header, the columns are:

    \b
      ratings     user_id, item_id, rating[, timestamp]
      events      user_id, item_id, type[, timestamp]
      trust       truster_id, trustee_id[, weight]
      blocks      user_id, blocked_id
      dismissals  user_id, item_id
      items       item_id, title[, categories]
    """
    attributes = [name.strip() for name in (reading["attributes"] or "").split(",") if name]
    texts = {name.removesuffix(":text"): name.endswith(":text") for name in attributes}
    reading |= {"attributes": tuple(texts), "text_attributes": tuple(filter(texts.get, texts))}
    name = "stdin" if str(file) == "-" else file.name
    if rejects is not None and not skip_bad_rows:
        raise click.UsageError("--rejects needs --skip-bad-rows.")
    rejects = rejects or Path(f"{name}.rejects.csv")
    if rejects.resolve() == file.resolve():
        raise click.UsageError("--rejects must not be the file that is imported.")
    settings = load_settings()
    low, high = settings.rating_min, settings.rating_max
    if dry_run:  # opening the database would store the scale
        settings = settings.model_copy(update={"rating_min": None, "rating_max": None})
    with closing(open_database(settings)) as database, _progress() as on_progress:
        with database.reading() as connection:
            stored = read_state(connection).scale
        report = import_file(
            database,
            KINDS[kind],
            file,
            ReadOptions(**reading),
            Scale(stored.low if low is None else low, stored.high if high is None else high),
            skip_bad_rows=skip_bad_rows,
            rejects=rejects if skip_bad_rows and not dry_run else None,
            dry_run=dry_run,
            on_progress=on_progress,
        )
    click.echo("\n".join([*report.notes, *report.account()]))
    if report.rows("rejected"):
        click.echo("\n".join(["Rejected:", *report.trouble()]))
    if dry_run:
        click.echo("This was a dry run: nothing was stored.")
        if report.rows("rejected") and not skip_bad_rows:
            raise click.ClickException("The file has bad rows, so it needs --skip-bad-rows.")
    elif report.rows("rejected"):
        click.echo(f"The rejected rows are in {rejects}.")


@click.command("export")
@click.argument("kind", type=click.Choice([*_TABLES, "recommendations"]))
@click.argument("file", type=_FILE)
@click.option("-n", "--n", type=click.IntRange(1, 1000), help="Items a list.  [default: 10]")
@click.option("--users", type=_FILE, help="Only for these: an id a line, or a table with user_id.")
@click.option("--category", multiple=True, help="Only items in it. Repeat it for any of several.")
@click.option("--filter", metavar="JSON", help="""Such as '{"year": {"$gte": 2000}}'.""")
@click.option("--exclude", multiple=True, metavar="IDS", help="Items to leave out.")
@click.option("--order", help="best, predicted_rating, trending, newest, friends or onboarding.")
@click.option(
    "--repeats", is_flag=True, default=None, help="Also items that a user has events with."
)
@click.option("--novelty", type=float, help="0 to 1: favour less popular items.")
@click.option("--diversity", type=float, help="0 to 1: keep near-duplicates apart.")
@click.option("--explain", is_flag=True, default=None, help="Add each item's strongest reason.")
def export_command(kind: str, file: Path, **options: Any) -> None:
    """Write a table, or every user's list, to FILE as CSV.

    A dash is standard output, and a name that ends in .gz is compressed.
    The options are for recommendations, and work as in the API.
    """
    options = {name: value for name, value in options.items() if value not in (None, ())}
    if options and kind in _TABLES:
        flag = "-n" if "n" in options else f"--{min(options)}"
        raise click.UsageError(f"{flag} is for recommendations.")
    settings = load_settings()
    with closing(open_database(settings)) as database, _progress() as on_progress:
        if kind in _TABLES:
            summary = f"{export_table(database, RECORDS[kind], file, on_progress):,} rows"
        else:
            summary = _export_lists(database, settings, file, options, on_progress)
    click.echo(f"Wrote {summary}.", err=True)


def _export_lists(
    database: Database,
    settings: Settings,
    file: Path,
    given: dict[str, Any],
    on_progress: Callable[[str, float | None], None],
) -> str:
    user_ids = read_user_ids(given.pop("users")) if "users" in given else None
    try:
        query = Options.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise click.BadParameter(first["msg"], param_hint=f"--{first['loc'][0]}") from None
    configure_logs("warning")  # to standard error, and not among the rows
    on_progress("Loading the model", None)
    engine = load_engine(database, settings)
    options = query.for_engine(engine.split_item_ids(query.exclude), name_users=False)
    listed = export_lists(engine, file, options, user_ids, on_progress)
    model = "no trained model" if engine.version is None else f"model {engine.version}"
    summary = f"lists for {listed:,} users, from {model}"
    if unknown := int((engine.community.users.rows(user_ids or []) == UNKNOWN).sum()):
        summary += f". Nothing is stored for {unknown:,} of the users that you named"
    return summary


@contextmanager
def _progress() -> Iterator[Callable[[str, float | None], None]]:
    """One bar at a time. A share of None is a stage of unknown length."""
    with progress_bar() as bar:

        def show(stage: str, share: float | None) -> None:
            if [task.description for task in bar.tasks] != [stage]:
                for task_id in bar.task_ids:
                    bar.remove_task(task_id)
                bar.add_task(stage, total=None if share is None else 1)
            bar.update(bar.task_ids[0], completed=share)

        yield show
