"""What the reranker should put first: each pick, weighted by the chance that it is a like.

Whether one pick was liked is mostly luck. The chance has the same mean with less noise, and lets
every later rating teach what people pick.
"""

import numpy as np
from scipy.special import expit

from app.arrays import Doubles, Flags, Floats
from app.data.likes import LIKE
from app.recommend.features.declared import COLUMNS
from trainer.ranking.examples import Examples

OUTCOME_SHARE = 0.2  # keeps whatever the small regression cannot express
NEWTON_STEPS = 8
_TELLING = [
    COLUMNS[name]
    for name in (
        "predicted_rating",
        "like_chance",
        "taste_share",
        "lean_ease_share",
        "like_ease_share",
        "rated_share",
    )
]


def list_targets(examples: Examples) -> Floats:
    """By list and position."""
    picked = examples.picks > 0
    liked = examples.ratings[picked] >= LIKE
    targets = examples.picks * np.exp(examples.offsets)
    if not liked.all():
        chances = _like_chances(examples.features[picked][:, _TELLING], liked)
        targets[picked] *= chances + OUTCOME_SHARE * (liked - chances)
    # A user with many likes tells more, but every user's list counts alike when served.
    targets /= np.sqrt(np.maximum(targets.sum(axis=1, keepdims=True), 1))
    return np.asarray(targets * examples.weights[:, None] / examples.weights.mean())


def _like_chances(features: Floats, liked: Flags) -> Doubles:
    """By logistic regression with a unit penalty."""
    inputs = np.column_stack([features, np.ones(len(features))])
    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = expit(inputs @ weights)
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (liked - chances) - weights)
    return np.asarray(expit(inputs @ weights))
