"""What the blend should put first: each pick, weighted by the chance that it is a like.

Whether one pick was liked is mostly luck. The chance has the same mean with less noise, and lets
every held-out rating teach what people pick.
"""

import numpy as np
from scipy.special import expit

from app.arrays import Doubles, Flags, Floats
from app.recommend import signals as signal
from trainer.ranking.examples import Examples

OUTCOME_SHARE = 0.2  # keeps whatever the small regression cannot express
NEWTON_STEPS = 8
_TELLING = [
    signal.PREDICTED_APPROVAL,
    signal.LIKE_CHANCE,
    signal.TASTE_SHARE,
    signal.STARS_PULL_SHARE,
    signal.LIKE_PULL_SHARE,
]


def list_targets(examples: Examples) -> Floats:
    """By list and position."""
    liked = examples.liked[examples.picked]
    chances = _like_chances(examples.signals[examples.picked][:, _TELLING], liked)
    targets = np.zeros(examples.picked.shape, np.float32)
    targets[examples.picked] = chances + OUTCOME_SHARE * (liked - chances)
    # A user with many likes tells more, but every user's list counts alike when served.
    targets /= np.sqrt(np.maximum(targets.sum(axis=1, keepdims=True), 1))
    return targets


def _like_chances(signals: Floats, liked: Flags) -> Doubles:
    """By logistic regression with a unit penalty."""
    inputs = np.column_stack([signals, np.ones(len(signals))])
    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = expit(inputs @ weights)
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (liked - chances) - weights)
    return np.asarray(expit(inputs @ weights))
