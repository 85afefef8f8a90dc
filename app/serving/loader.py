"""Building an engine that is up to date: the best usable artifact, plus all written since."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from app.artifacts.format import Artifact
from app.artifacts.store import ArtifactStore
from app.data.community import Community, pack_community
from app.data.vocabulary import unpack_texts
from app.logs import log
from app.serving.engine import Engine, Learned
from app.settings import Settings
from app.store.changelog import change_limit, holds_all, stream_changes, was_lost
from app.store.database import Database
from app.store.registry import ModelRecord, read_models
from app.store.snapshot import read_tables
from app.store.state import State, read_state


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
    stamp: int
    change_limit: int
    has_gap: bool = False  # some write up to `revision` is missing
    moved_at: float = 0.0


def load_engine(database: Database, settings: Settings) -> Engine:
    artifacts = ArtifactStore(database, settings)
    opened = open_best_model(database, artifacts, held=None)
    artifacts.drop_copies()
    return catch_up(database, opened, settings).engine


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


def catch_up(database: Database, opened: Opened | None, settings: Settings) -> Position:
    """Replays the log where it is whole and short, and otherwise reads the tables."""
    with database.reading() as connection:
        now, limit = read_state(connection), change_limit(connection, settings)
        if opened and _can_replay(connection, opened.record, now, limit):
            engine = _engine(opened.artifact.community, opened, settings)
            _replay(connection, engine, opened.record.revision)
        else:
            engine = _engine(_read_community(connection, opened), opened, settings)
    # A busy site has moved on meanwhile, perhaps by more than a poll takes in.
    with database.reading() as connection:
        later = read_state(connection)
        is_intact = later.scrubbed <= now.revision and not was_lost(connection, now)
        if is_intact and holds_all(connection, now.revision, later):
            _replay(connection, engine, now.revision)
            now = later
    engine.scale = now.scale
    return Position(engine, opened, now.revision, now.written, now.stamp, limit)


def _can_replay(connection: Connection, record: ModelRecord, now: State, limit: int) -> bool:
    # Erasure edits the log and the artifacts together, so they must be of one moment.
    unchanged = identity(record) in map(identity, read_models(connection))
    short = now.written - record.written <= limit
    return unchanged and short and holds_all(connection, record.revision, now)


def _replay(connection: Connection, engine: Engine, after: int) -> None:
    for changes in stream_changes(connection, after):
        engine.community.apply(changes)


def _read_community(connection: Connection, opened: Opened | None) -> Community:
    if opened is None:
        return pack_community(read_tables(connection))
    trained = opened.artifact.community
    known = (trained.users, trained.items, trained.categories, trained.event_types)
    return pack_community(read_tables(connection, *(unpack_texts(names.texts) for names in known)))


def _engine(community: Community, opened: Opened | None, settings: Settings) -> Engine:
    if opened is None:
        return Engine(community, None, settings.shows_ratings)
    trained_on, model, ranker = opened.artifact
    return Engine(
        community, Learned(opened.record.version, model, ranker, trained_on), settings.shows_ratings
    )
