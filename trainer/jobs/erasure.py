"""Removing deleted users from the change log and from every artifact that is kept."""

from collections.abc import Mapping

from app import recommend as ranking
from app.artifacts.format import FORMAT, Artifact
from app.artifacts.store import ArtifactStore, DamagedArtifactError
from app.data import community
from app.data.graph import UNKNOWN
from app.data.vocabulary import LiveVocabulary
from app.logs import log
from app.rating import factors
from app.store.database import Database
from app.store.erasures import find_in_log, scrub_log
from app.store.lease import require_lease
from app.store.registry import ModelRecord, read_models, set_artifact


def erase(
    database: Database, artifacts: ArtifactStore, holder: str, due: Mapping[str, int]
) -> None:
    """Leaves the old files for the next sweep, since the registry no longer names them."""
    with database.reading() as connection:
        records, revisions = read_models(connection), find_in_log(connection, due)
    checksums = [_rewrite(artifacts, record, due) for record in records]
    artifacts.drop_copies()
    with database.writing() as connection:
        require_lease(connection, holder)
        for record, checksum in zip(records, checksums, strict=True):
            if checksum != record.checksum:
                set_artifact(connection, record.version, checksum, FORMAT)
        scrub_log(connection, due, revisions)
    log.info("users_erased", extra={"count": len(due)})


def _rewrite(artifacts: ArtifactStore, record: ModelRecord, due: Mapping[str, int]) -> str:
    """Returns the checksum that the model has from now on."""
    user_ids = [user_id for user_id, revision in due.items() if revision > record.revision]
    if not user_ids:
        return record.checksum
    try:
        old = artifacts.load(record)
    except DamagedArtifactError:
        artifacts.check_access()  # credentials that have run out must not cost the models
        return ""  # it cannot be cleaned, so it is given up, also by services that hold it
    rows = LiveVocabulary(old.community.users).rows(user_ids)
    rows = rows[rows != UNKNOWN]
    if not len(rows):
        return record.checksum
    cleaned = Artifact(
        community.without_users(old.community, rows),
        factors.without_users(old.model, rows),
        ranking.without_users(old.ranker, rows),
    )
    return artifacts.save(record.version, cleaned)
