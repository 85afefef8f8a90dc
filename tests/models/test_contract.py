"""What every model promises, with every solver."""

import json
from dataclasses import replace

import numpy as np
import pytest

from app.arrays import Scale
from app.artifacts.format import Artifact, decode, encode
from app.configs import CONFIGS
from app.data.community import pack_community
from app.data.dataset import Dataset, empty_coo
from app.data.snapshot import build_snapshot
from app.errors import TrainingError
from app.rating.predict import predict
from app.recommend import untrained_ranker
from app.synthetic import generate
from tests.models.planted import assert_same_bits, fit, links
from trainer.evaluation.metrics import rating_metrics
from trainer.evaluation.splits import random_split
from trainer.rating import MODELS
from trainer.run import Run
from trainer.workers import Threads

OTHER_SOLVERS = ["svd:sgd", "svd:gd", "pmf:sgd"]
SHORT = {"burn_in": 5, "samples": 20, "sweeps": 30}
STARS = Scale(1, 5)
COMMUNITY = generate(2500, 150, 120, 400)


@pytest.fixture(params=[*CONFIGS, *OTHER_SOLVERS])
def name(request):
    return request.param


def train(name, data, run=None, **params):
    model, _, solver = name.partition(":")
    if solver:
        params["solver"] = solver
    params |= {key: value for key, value in SHORT.items() if key in CONFIGS[model].model_fields}
    return fit(model, data, run, **params)


def predict_all(model, data):
    """Every pair, also of an unknown user and an unknown item."""
    users, items = np.mgrid[-1 : data.user_count, -1 : data.item_count].astype(np.int32)
    return predict(model, data.graph, users.ravel(), items.ravel())


def assert_on_scale(model, data):
    ratings, lows, highs, *_ = predict_all(model, data)
    assert np.all((data.scale.low <= lows) & (lows <= ratings))
    assert np.all((ratings <= highs) & (highs <= data.scale.high))
    return ratings


def test_each_config_has_a_model():
    assert CONFIGS.keys() == MODELS.keys()


@pytest.mark.parametrize("scale", [Scale(0, 1), Scale(-10, 10), Scale(1000, 1100)])
def test_learns_on_any_scale(name, scale):
    share = (COMMUNITY.ratings.values - COMMUNITY.scale.low) / np.ptp(COMMUNITY.scale)
    values = (scale.low + share * np.ptp(scale)).astype(np.float32)
    data = replace(COMMUNITY, scale=scale, ratings=COMMUNITY.ratings._replace(values=values))
    split = random_split(data, 0.2, seed=0)
    model = train(name, split.train).model
    assert_on_scale(model, split.train)
    metrics = rating_metrics(*split, model)
    if name not in ("uniform", "global_mean"):
        assert metrics["rmse"] < metrics["mean_rmse"]


def test_learns_from_ratings_that_use_little_of_the_scale(name):
    split = random_split(replace(COMMUNITY, scale=Scale(-1000, 1000)), 0.2, seed=0)
    metrics = rating_metrics(*split, train(name, split.train).model)
    assert metrics["rmse"] < metrics["mean_rmse"] or name in ("uniform", "global_mean")


@pytest.mark.parametrize("values", [[5], [1, 5], [3, 3, 4]])
def test_fits_a_handful_of_ratings(name, values):
    count = len(values)
    data = Dataset(STARS, 2, 2, links([0, 1, 0][:count], [0, 0, 1][:count], values))
    assert_on_scale(train(name, data).model, data)


@pytest.mark.parametrize("value", [0, 4])
def test_constant_ratings_are_predicted(name, value):
    ratings = links(*COMMUNITY.ratings[:2], value)
    data = replace(COMMUNITY, scale=Scale(0, 5), ratings=ratings)
    predicted = assert_on_scale(train(name, data).model, data)
    if name != "uniform":
        np.testing.assert_allclose(predicted, value, atol=0.1)


def test_users_known_only_from_trust(name):
    data = COMMUNITY.with_ratings(COMMUNITY.ratings.sources >= 50)
    assert (data.trust.sources < 50).any()
    assert_on_scale(train(name, data).model, data)


def test_no_ratings_is_a_plain_failure(name):
    with pytest.raises(TrainingError, match="no ratings"):
        train(name, replace(COMMUNITY, ratings=empty_coo()))


def test_result_depends_on_neither_threads_nor_watching(name):
    data, watched = random_split(COMMUNITY, 0.2, seed=0)
    progress = []
    alone = train(name, data, Run(Threads(1)), seed=3)
    together = train(name, data, Run(Threads(3), report=progress.append, watched=watched), seed=3)
    assert_same_bits(alone.model, together.model)
    assert np.all(np.diff([0, *progress]) > -1e-9)
    assert progress[-1] == 1
    assert not together.curve or "validation_rmse" in together.curve[-1]
    json.dumps([together.curve, together.chosen], allow_nan=False)


def test_artifact_round_trip(name, tmp_path):
    users, items, values = (column.tolist() for column in COMMUNITY.ratings)
    snapshot = build_snapshot(COMMUNITY.scale, [[[*map(str, users)], [*map(str, items)], values]])
    model = train(name, snapshot.data).model
    path = tmp_path / "model.joblib"
    with path.open("wb") as file:
        encode(Artifact(pack_community(snapshot), model, untrained_ranker()), file)
    assert_same_bits(
        predict_all(decode(path).model, snapshot.data), predict_all(model, snapshot.data)
    )
