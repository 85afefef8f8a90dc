"""`tastemaker migrate`."""

import click

from app.settings import load_settings
from app.store.schema import open_database
from app.store.tables import SCHEMA_REVISION


@click.command()
def migrate() -> None:
    """Create or upgrade the database schema."""
    open_database(load_settings(), upgrade=True).close()
    click.echo(f"The schema is up to date ({SCHEMA_REVISION}).")
