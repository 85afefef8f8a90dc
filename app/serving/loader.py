"""Building an engine that is up to date: the best usable artifact, plus all written since."""

from dataclasses import dataclass
from typing import NamedTuple

from app.artifacts.format import Artifact
from app.artifacts.store import ArtifactStore
from app.data.community import pack_community
from app.data.vocabulary import unpack_texts
from app.logs import log
from app.serving.engine import Engine, Learned
from app.settings import Settings
from app.store.changelog import read_commits
from app.store.database import Database
from app.store.registry import ModelRecord, read_models
from app.store.snapshot import read_snapshot
from app.store.state import read_state


class Opened(NamedTuple):
    record: ModelRecord
    artifact: Artifact


@dataclass
class Position:
    """An engine, and how far it has followed the database."""

    engine: Engine
    opened: Opened | None
    revision: int
    written: int
    has_gap: bool = False  # some write up to `revision` is missing
    moved_at: float = 0.0


def load_engine(database: Database, settings: Settings) -> Engine:
    artifacts = ArtifactStore(database, settings)
    opened = open_best_model(database, artifacts, held=None)
    artifacts.drop_copies()
    return catch_up(database, opened, settings.change_limit).engine


def open_best_model(
    database: Database, artifacts: ArtifactStore, held: Opened | None
) -> Opened | None:
    """The active model if it loads, else the one in memory, else the newest that loads."""
    with database.reading() as connection:
        records = read_models(connection)

    def is_held(record: ModelRecord) -> bool:
        return held is not None and identity(record) == identity(held.record)

    usable = [
        record for record in records if record.active or is_held(record) or not record.refusal
    ]
    for record in sorted(usable, key=lambda record: (not record.active, not is_held(record))):
        if is_held(record):
            return held
        try:
            return Opened(record, artifacts.load(record))
        except Exception as error:  # each kind of artifact store has errors of its own
            log.error("artifact_unusable", extra={"version": record.version, "cause": str(error)})
    return None


def identity(record: ModelRecord) -> tuple[int, str]:
    """Erasure rewrites an artifact under the same version."""
    return record.version, record.checksum


def catch_up(database: Database, opened: Opened | None, change_limit: int) -> Position:
    """Replays the log where it is whole and short, and otherwise reads the tables."""
    if opened is None:
        snapshot = read_snapshot(database)
        return Position(Engine(pack_community(snapshot)), None, snapshot.revision, snapshot.written)

    record, (community, model, ranker) = opened
    with database.reading() as connection:
        now = read_state(connection)
        # Erasure edits the log and the artifacts together, so they must be of one moment.
        unchanged = identity(record) in map(identity, read_models(connection))
        short = now.written - record.written <= change_limit
        commits = read_commits(connection, record.revision, now, change_limit) if short else []
    revision, written = now.revision, now.written
    if not unchanged or len(commits) != now.revision - record.revision:
        known = (community.users, community.items, community.categories, community.event_types)
        snapshot = read_snapshot(database, *(unpack_texts(names.texts) for names in known))
        community, commits = pack_community(snapshot), []
        revision, written = snapshot.revision, snapshot.written
    engine = Engine(community, Learned(record.version, model, ranker))
    for commit in commits:
        engine.community.apply(commit.changes)
    engine.scale = now.scale
    return Position(engine, opened, revision, written)
