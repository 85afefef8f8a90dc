"""Whole jobs on a site with events alone, with a reranker turned upside down as the ruin."""

import numpy as np
import pytest

from app.records import EVENTS
from app.rules import from_microseconds
from app.settings import Settings
from app.store.schema import open_database
from app.store.writes import Upsert, commit_writes
from app.synthetic import EVENT_TYPES, generate_events
from tests.support.trainer import Trainer
from trainer import pipeline
from trainer.ranking import learn

ROWS = [
    {
        "user_id": f"u{user}",
        "item_id": f"i{item}",
        "type": EVENT_TYPES[kind],
        "timestamp": from_microseconds(int(moment)),
    }
    for day in generate_events(12_000, 3000, 240, until=1_700_000_000 * 10**6)
    for user, item, kind, moment in zip(*day, strict=True)
]
OLD = 10_000


@pytest.fixture
def trainer(tmp_path, monkeypatch):
    monkeypatch.setattr(learn, "SPLIT_LIMIT", 1)  # for speed
    monkeypatch.setattr(learn, "JUDGE_SHARE", 0.5)
    settings = Settings(_env_file=None, data_dir=tmp_path)
    trainer = Trainer(open_database(settings), settings)
    commit_writes(trainer.database, [Upsert(EVENTS, ROWS[:OLD])])
    trainer.train("svd", {})
    yield trainer
    trainer.database.close()


def retrain(trainer, rows=()):
    """Why the new model was held back, if it was."""
    commit_writes(trainer.database, [Upsert(EVENTS, list(rows))])
    trainer.train("svd", {}, automatic=True)
    newest = max(trainer.models(), key=lambda record: record.version)
    assert newest.active == (newest.refusal is None)
    return newest.refusal


def test_ruined_lists_are_held_back_and_sound_ones_are_not(trainer, monkeypatch):
    fit_network = learn.fit_network

    def upside_down(examples, run):
        network = fit_network(examples, run)
        return network._replace(linear=-network.linear, outputs=-network.outputs)

    with monkeypatch.context() as patch:
        patch.setattr(learn, "fit_network", upside_down)
        assert "model 1 would be expected to reach" in retrain(trainer)
        assert "neither was trained on" in retrain(trainer, ROWS[OLD:])
    assert retrain(trainer) is None


def test_a_site_that_has_become_harder_to_predict_gets_its_new_model(trainer):
    """Newcomers pick from a few new items at random, so nothing can beat trending any more."""
    picks = np.random.default_rng(0).integers(25, size=len(ROWS) - OLD)
    rows = [
        row | {"user_id": f"new{at}", "item_id": f"new{pick}"}
        for at, (row, pick) in enumerate(zip(ROWS[OLD:], picks, strict=True))
    ]
    assert retrain(trainer, rows) is None


def test_a_fault_in_the_last_fit_is_caught_too(trainer, monkeypatch):
    def with_nans(learned, data, run):
        ranker = learn.refit_ranker(learned, data, run)
        return ranker._replace(links=ranker.links._replace(scales=ranker.links.scales * np.nan))

    monkeypatch.setattr(pipeline, "refit_ranker", with_nans)
    assert "not numbers" in retrain(trainer)
