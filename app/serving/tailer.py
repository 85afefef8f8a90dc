"""Keeps this process's engine in step with the database."""

import asyncio
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from app.artifacts.store import ArtifactStore
from app.data.live import History
from app.errors import InvalidInputError, UnavailableError
from app.logs import log
from app.serving.engine import Engine
from app.serving.loader import Opened, Position, catch_up, identity, open_best_model
from app.serving.warmup import warm_up
from app.settings import Settings
from app.store.changelog import CHANGE_LIMIT, Commit, read_commits
from app.store.database import Database
from app.store.lookups import read_history
from app.store.registry import read_active
from app.store.state import State, read_state

POLL_SECONDS = 0.2
RETRY_SECONDS = 5.0  # after a model has failed to load
LOADING_PAUSE_SECONDS = 0.001
RELOAD_WAIT_SECONDS = 20.0
PAUSE_SECONDS = 1.0  # without a write
BURST_FACTOR = 5
CHANGES_PER_TURN = 200  # of the event loop
LOOKUP_LIMIT = 50  # users of one request to read from the tables while a reload runs


class News(NamedTuple):
    state: State
    commits: list[Commit]
    active: tuple[int, str] | None


class LogTailer:
    """The engine is read and changed on the event loop only. Its successor is built in a thread."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._artifacts = database, ArtifactStore(database, settings)
        self._settings = settings
        with database.reading() as connection:
            self.active = read_active(connection)
        self.position = catch_up(database, self._open_model(held=None), settings)
        warm_up()
        self._artifacts.pause_seconds = LOADING_PAUSE_SECONDS
        self._current_at = time.monotonic()
        self.database_is_up = True
        self._applying = asyncio.Lock()
        self._reloading: asyncio.Task[None] | None = None
        self._tried: tuple[tuple[int, str] | None, float] = (self.active, 0.0)

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                try:
                    await self.poll()
                except UnavailableError:
                    pass
                except Exception:
                    log.exception("poll_failed")
        finally:
            if self._reloading:
                self._reloading.cancel()
            self._artifacts.drop_copies()

    def lag(self) -> float:
        """Seconds since this process last knew that it had every write."""
        return time.monotonic() - self._current_at

    def lacks_active_model(self) -> bool:
        """It was tried and would not load, as opposed to being on its way."""
        return self.active is not None and self._tried[0] == self.active != _held(self.position)

    async def engine_for(self, min_revision: int, user_ids: Collection[str] = ()) -> Engine:
        """Touches the database only if this process is known to be behind."""
        if min_revision > self.position.revision:
            await self.poll()
            if min_revision > self.position.revision:
                raise InvalidInputError(
                    f"min_revision: {min_revision} is past the latest, {self.position.revision}"
                )
        if self.position.has_gap and user_ids and len(user_ids) <= LOOKUP_LIMIT:
            with suppress(UnavailableError):
                await self._look_up(user_ids)
        elif self.position.has_gap and (min_revision or user_ids):
            await self.settle()
        return self.position.engine

    async def settle(self) -> None:
        """Waits, within reason, until this process serves what the database now says."""
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(RELOAD_WAIT_SECONDS):
                for _ in range(2):  # a reload that was already under way may be outdated
                    await self.poll()
                    if self._reloading:
                        await asyncio.shield(self._reloading)

    async def take_own(self, commit: Commit) -> None:
        """Show a write that this process has just committed."""
        if commit.revision - bool(commit.changes) > self.position.revision:
            with suppress(UnavailableError):
                await self.poll()
        async with self._applying:
            await _apply(self.position, [commit])

    async def poll(self) -> None:
        position, seen = self.position, self.position.revision
        news = await self._read_news(position)
        self.active = news.active
        async with self._applying:
            if news.state.revision < seen:  # a failover or a restore has lost commits
                position.revision, position.has_gap = -1, True
            await _absorb(self.position, news)
        if not self.position.has_gap:
            self._current_at = time.monotonic()
        if self._reloading is None and self._wants_reload(news.active):
            self._reloading = asyncio.create_task(self._reload(news.active))

    def _wants_reload(self, active: tuple[int, str] | None) -> bool:
        tried, retry_at = self._tried
        if active == tried and time.monotonic() < retry_at:
            return False
        return self._needs_tables() or active != _held(self.position)

    def _needs_tables(self) -> bool:
        # A reload would slow a burst of writes, and be outdated by the rest of it.
        is_busy = time.monotonic() - self.position.moved_at < PAUSE_SECONDS
        limit = self.position.change_limit * (BURST_FACTOR if is_busy else 1)
        return self.position.has_gap or self.position.engine.community.changes_held > limit

    def _open_model(self, held: Opened | None) -> Opened | None:
        opened = open_best_model(self._database, self._artifacts, held)
        if opened and opened is not held:
            self._artifacts.page_in(opened.artifact)
        return opened

    async def _reload(self, active: tuple[int, str] | None) -> None:
        try:
            held = self.position.opened
            opened = await asyncio.to_thread(self._open_model, held)
            if opened is not held or self._needs_tables():
                fresh = await asyncio.to_thread(catch_up, self._database, opened, self._settings)
                async with self._applying:
                    await _absorb(fresh, await self._read_news(fresh))
                    retired, self.position = [self.position], fresh
                if opened is not held:
                    log.info("model_loaded", extra={"version": fresh.engine.version})
                del held
                await asyncio.to_thread(retired.clear)  # unmapping a large model takes a while
            failed = _held(self.position) != active
            self._tried = (active, time.monotonic() + RETRY_SECONDS) if failed else (None, 0.0)
        except UnavailableError:
            pass  # the next poll that gets through starts over
        except Exception:
            log.exception("reload_failed")
            self._tried = (active, time.monotonic() + RETRY_SECONDS)
        finally:
            self._reloading = None

    async def _read_news(self, position: Position) -> News:
        def read(after: int) -> News:
            with self._database.reading() as connection:
                now = read_state(connection)
                limit = min(position.change_limit, CHANGE_LIMIT)
                commits = read_commits(connection, after, now, limit)
                return News(now, commits, read_active(connection))

        try:
            news = await asyncio.to_thread(read, position.revision)
        except UnavailableError as error:
            if self.database_is_up:
                log.error("database_lost", extra={"cause": str(error)})
            self.database_is_up = False
            raise
        if not self.database_is_up:
            log.info("database_back")
        self.database_is_up = True
        return news

    async def _look_up(self, user_ids: Collection[str]) -> None:
        def read() -> dict[str, History]:
            with self._database.reading() as connection:
                return {user_id: read_history(connection, user_id) for user_id in user_ids}

        async with self._applying:
            for user_id, history in (await asyncio.to_thread(read)).items():
                self.position.engine.community.set_history(user_id, history)


def _held(position: Position) -> tuple[int, str] | None:
    return position.opened and identity(position.opened.record)


async def _absorb(position: Position, news: News) -> None:
    now = news.state
    position.has_gap |= now.scrubbed > position.revision
    await _apply(position, [*news.commits, Commit.reaching(now)])
    position.engine.scale = now.scale


def _contradicts(commit: Commit, position: Position) -> bool:
    """After a failover that lost commits, a revision may name another one than we applied."""
    if commit.revision == position.revision + 1:
        return commit.follows not in (None, position.stamp)
    return commit.revision == position.revision and commit.stamp != position.stamp


async def _apply(position: Position, commits: Sequence[Commit]) -> None:
    position.has_gap |= any(_contradicts(commit, position) for commit in commits)
    unseen = [commit for commit in commits if commit.revision > position.revision]
    if not unseen:
        return
    changes = [change for commit in unseen for change in commit.changes]
    for start in range(0, len(changes), CHANGES_PER_TURN):
        if start:
            await asyncio.sleep(0)
        position.engine.community.apply(changes[start : start + CHANGES_PER_TURN])
    position.has_gap |= unseen[-1].written - position.written != len(changes)
    position.revision, position.written, position.stamp, *_ = unseen[-1]
    position.moved_at = time.monotonic()
