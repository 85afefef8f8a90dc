"""Fits the reranker: a small network under a softmax over each list, pulled toward the priors.

Its parameters are one matrix. Row 0 is the linear part and each later row a rectified unit; the
columns are the features, the offset and the output weight.
"""

import numpy as np

from app.arrays import Floats
from app.data.vocabulary import pack_texts
from app.recommend.features.declared import FEATURES
from app.recommend.ranker import Network, untrained_ranker
from trainer.ranking.examples import Examples
from trainer.ranking.targets import list_targets
from trainer.run import Run

FEWEST_LISTS = 150  # under this, the prior weights serve
HIDDEN_UNITS = 32
LISTS_PER_STEP = 32
PASSES = 12
MOST_STEPS = 2500
LEARNING_RATE = 0.01
LINEAR_PENALTY = 10.0
HIDDEN_PENALTY = 6.0
DROPOUT = 0.2
LEAST_SPREAD = 0.05
RAREST = 0.003
OFFSET, OUTPUT = -2, -1


def fit_network(examples: Examples, run: Run) -> Network:
    """Overwrites the examples' features."""
    list_count = len(examples.weights)
    if list_count < FEWEST_LISTS:
        return untrained_ranker().network
    targets, random = list_targets(examples), np.random.default_rng(0)
    sample = random.choice(list_count, min(list_count, 2000), replace=False)
    seen = examples.features[sample][np.isfinite(examples.offsets[sample])].astype(np.float64)
    centres, spreads = seen.mean(axis=0), seen.std(axis=0)
    # A feature that hardly occurs, such as trust where there is little yet, keeps its prior weight.
    varies = (spreads > 1e-4) & (np.mean(seen != 0, axis=0) > RAREST)
    spreads = np.maximum(spreads, LEAST_SPREAD)
    units, inputs = varies / spreads, examples.features
    inputs -= centres.astype(np.float32)
    inputs *= units.astype(np.float32)
    priors = np.array([about.prior for about in FEATURES.values()])

    prior = np.zeros((HIDDEN_UNITS + 1, len(FEATURES) + 2), np.float32)
    prior[0, :OFFSET] = priors * varies * spreads
    weights = _descend(prior, examples, targets, random, run)
    weights[:, :OFFSET] *= units
    weights[:, OFFSET] -= weights[:, :OFFSET] @ centres
    weights[0, :OFFSET] += priors * ~varies
    parts = weights[0, :OFFSET], weights[1:, :OFFSET].T, weights[1:, OFFSET], weights[1:, OUTPUT]
    return Network(pack_texts([*FEATURES]), *map(np.ascontiguousarray, parts))


def _descend(
    prior: Floats, examples: Examples, targets: Floats, random: np.random.Generator, run: Run
) -> Floats:
    """By Adam. A unit either raises scores or lowers them, which keeps rising features rising."""
    list_count = len(targets)
    signs = np.where(np.arange(len(prior)) % 2, -1, 1).astype(np.float32)[:, None]
    bound = np.flatnonzero([*(about.rising for about in FEATURES.values()), False, True])
    firm = np.flatnonzero([about.firm for about in FEATURES.values()])
    weights = prior.copy()
    weights[1:] = random.normal(0, 0.1, weights[1:].shape)
    weights[:, OUTPUT] = signs[:, 0] * abs(weights[:, OUTPUT])
    penalties = np.full((len(prior), 1), HIDDEN_PENALTY / list_count, np.float32)
    penalties[0] = LINEAR_PENALTY / list_count

    steps = int(np.clip(PASSES * list_count / LISTS_PER_STEP, MOST_STEPS / 5, MOST_STEPS))
    batches = np.resize(random.permutation(list_count), (steps, LISTS_PER_STEP))
    momentum, energy = np.zeros_like(prior), np.zeros_like(prior)
    for step, batch in enumerate(batches):
        is_kept = random.random((len(prior), len(batch))) > DROPOUT
        gains = is_kept.astype(np.float32) / np.float32(1 - DROPOUT)
        gains[0] = 1
        inputs = examples.features[batch].reshape(-1, len(FEATURES))
        slope = _slope(weights, inputs, targets[batch], examples.offsets[batch], gains)
        slope += penalties * (weights - prior)
        momentum += 0.1 * (slope - momentum)
        energy += 0.02 * (slope**2 - energy)
        rate = LEARNING_RATE * (1 - step / steps)
        weights -= rate * momentum / (np.sqrt(energy / (1 - 0.98 ** (step + 1))) + 1e-8)
        weights[:, bound] = signs * np.maximum(signs * weights[:, bound], 0)
        weights[0, firm] = np.maximum(weights[0, firm], prior[0, firm])
        if step % 200 == 0:
            run.report(step / steps)
    return weights


def _slope(
    weights: Floats, inputs: Floats, targets: Floats, offsets: Floats, gains: Floats
) -> Floats:
    """The gradient of the mean cross-entropy of the lists. `gains` are by unit and list."""
    outputs = weights[:, OUTPUT].copy()
    outputs[0] = 1
    activations = weights[:, :OFFSET] @ inputs.T + weights[:, OFFSET, None]
    is_active = activations > 0
    is_active[0] = True
    gates = is_active * gains.repeat(targets.shape[1], axis=1)
    activations *= gates
    scores = (outputs @ activations).reshape(targets.shape) + offsets
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    expected = odds * (targets.sum(axis=1) / odds.sum(axis=1))[:, None]
    errors = (expected - targets).ravel() / len(targets)
    flows = gates * errors
    slope = np.empty_like(weights)
    slope[:, :OFFSET] = (flows @ inputs) * outputs[:, None]
    slope[:, OFFSET] = flows.sum(axis=1) * outputs
    slope[:, OUTPUT] = activations @ errors
    slope[0, OFFSET:] = 0
    return slope
