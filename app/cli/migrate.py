"""`tastemaker migrate`."""

from contextlib import closing

import click

from app.settings import Settings, load_settings
from app.store.database import Database
from app.store.registry import read_models, set_artifact
from app.store.schema import open_database
from app.store.tables import SCHEMA_REVISION
lazy from app.artifacts.format import FORMAT
lazy from app.artifacts.store import ArtifactStore, DamagedArtifactError


@click.command()
def migrate() -> None:
    """Create or upgrade the database schema, and convert older models."""
    settings = load_settings()
    with closing(open_database(settings, upgrade=True)) as database:
        click.echo(f"The schema is up to date ({SCHEMA_REVISION}).")
        _convert_artifacts(database, settings)


def _convert_artifacts(database: Database, settings: Settings) -> None:
    with database.reading() as connection:
        older = [record for record in read_models(connection) if record.format < FORMAT]
    for record in older:
        artifacts = ArtifactStore(database, settings)
        try:
            checksum = artifacts.save(record.version, artifacts.load(record))
        except DamagedArtifactError as error:
            click.echo(f"{error} It was not converted.", err=True)
            continue
        with database.writing() as connection:
            set_artifact(connection, record.version, checksum, FORMAT)
        artifacts.remove({artifacts.path_of(record)}, but=())
        artifacts.drop_copies()
        click.echo(f"Model {record.version} was converted to format {FORMAT}.")
