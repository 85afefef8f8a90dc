"""When to train without being asked."""

from collections.abc import Sequence
from typing import NamedTuple

from app.settings import Settings
from app.store.jobs import UNFINISHED, Job
from app.store.registry import ModelRecord

FEWEST_CHANGES = 20
REST_PER_SECOND_TRAINED = 4  # so that training takes at most a fifth of the time
REST_AFTER_FAILURE_SECONDS = 900
SETTLE_SECONDS = 3  # a first model waits for a pause in the writes,
FIRST_MODEL_SECONDS = 60  # but no longer than this


class Situation(NamedTuple):
    now: float
    written: int
    quiet_for: float  # seconds since the last write
    feedback_for: float | None  # seconds since a rating or an event was first seen, if any is
    jobs: Sequence[Job]  # newest first, as are the models
    models: Sequence[ModelRecord]
    trained_size: int  # ratings, events and edges behind the newest model
    active_is_damaged: bool


def training_is_due(settings: Settings, seen: Situation) -> bool:
    if not settings.auto_train or seen.feedback_for is None or _is_resting(settings, seen):
        return False
    if not seen.models:
        return seen.quiet_for >= SETTLE_SECONDS or seen.feedback_for >= FIRST_MODEL_SECONDS
    if seen.active_is_damaged:
        return True
    if any(record.pinned for record in seen.models):
        return False
    newest = seen.models[0]  # also one that the gate refused: the same data would be refused again
    changed = seen.written - newest.written
    return changed >= max(settings.retrain_share * seen.trained_size, FEWEST_CHANGES) or (
        changed > 0 and seen.now - newest.created_at >= settings.retrain_hours * 3600
    )


def _is_resting(settings: Settings, seen: Situation) -> bool:
    if not seen.jobs:
        return False
    last = seen.jobs[0]
    if last.status in UNFINISHED or last.finished_at is None:
        return True
    took = last.finished_at - (last.started_at or last.finished_at)
    if last.status == "succeeded":
        rest = settings.retrain_pause_seconds and max(
            settings.retrain_pause_seconds, REST_PER_SECOND_TRAINED * took
        )
    elif last.automatic and last.note is None:  # with a note, another choice displaced it
        rest = max(REST_AFTER_FAILURE_SECONDS, REST_PER_SECOND_TRAINED * took)
    else:
        rest = settings.retrain_pause_seconds if seen.models else 0
    return seen.now - last.finished_at < rest
