from types import SimpleNamespace

import pytest

from app.settings import Settings
from trainer.jobs.schedule import Situation, training_is_due

NOW = 1_000_000


def job(ago, status="succeeded", took=5, automatic=True, note=None):
    ended = NOW - ago
    return SimpleNamespace(
        status=status, automatic=automatic, started_at=ended - took, finished_at=ended, note=note
    )


def model(ago=600, pinned=False):
    return SimpleNamespace(written=1000, created_at=NOW - ago, pinned=pinned)


MUCH_CHANGED = Situation(NOW, 1100, 0, 1e6, [job(600)], [model()], 1000, False)


@pytest.mark.parametrize(
    ("difference", "due"),
    [
        ({}, True),
        ({"written": 1099}, False),
        ({"written": 1001, "models": [model(ago=86_400)]}, True),
        ({"written": 1000, "models": [model(ago=86_400)]}, False),
        ({"written": 1000, "active_is_damaged": True}, True),
        ({"models": [model(), model(pinned=True)]}, False),
        ({"models": [model(pinned=True)], "active_is_damaged": True}, True),
        ({"jobs": [job(600, "cancelled")]}, False),
        ({"jobs": [job(600, "cancelled", note="An admin activated model 1.")]}, True),
        ({"jobs": [job(30)]}, False),
        ({"jobs": [job(1000, "failed", took=300)]}, False),
        ({"jobs": [job(600, took=200)]}, False),
        ({"jobs": [job(600, "running")]}, False),
        ({"jobs": [job(600, "failed")]}, False),
        ({"jobs": [job(1000, "failed")]}, True),
        ({"feedback_for": None}, False),
        ({"models": [], "jobs": [], "feedback_for": 5}, False),
        ({"models": [], "jobs": [], "feedback_for": 5, "quiet_for": 4}, True),
        ({"models": [], "jobs": [], "feedback_for": 61}, True),
    ],
)
def test_when_training_is_due(difference, due):
    seen = MUCH_CHANGED._replace(**difference)
    assert training_is_due(Settings(_env_file=None), seen) is due
    assert not training_is_due(Settings(_env_file=None, auto_train=False), seen)
