"""Fits the blend: a small network under a softmax over each list, pulled toward the fixed blend."""

import numpy as np

from app.arrays import Flags, Floats
from app.recommend.signals import SIGNAL_COUNT, fixed_blend
from trainer.ranking.examples import Examples
from trainer.ranking.targets import list_targets
from trainer.run import Run

FEWEST_LISTS = 150  # under this, the fixed blend serves
HIDDEN_UNITS = 32
LISTS_PER_STEP = 32
PASSES = 12
MOST_STEPS = 2000
LEARNING_RATE = 0.01
LINEAR_PENALTY = 10.0
HIDDEN_PENALTY = 6.0
DROPOUT = 0.2


def fit_blend(examples: Examples, run: Run) -> Floats:
    if examples.liked.any(axis=1).sum() < FEWEST_LISTS:
        return fixed_blend()
    list_count, targets = len(examples.liked), list_targets(examples)
    generator = np.random.default_rng(0)
    sample = generator.choice(list_count, min(list_count, 2000), replace=False)
    seen = examples.signals[sample][examples.present[sample]].astype(np.float64)
    centres, spreads = seen.mean(axis=0), seen.std(axis=0)
    # A signal that never varied, such as trust where there is none yet, keeps its fixed weight.
    varies = spreads > 1e-4
    units = np.where(varies, 1 / np.maximum(spreads, 0.05), 0)
    fixed = fixed_blend()[0, :SIGNAL_COUNT]

    prior = np.zeros((HIDDEN_UNITS + 1, SIGNAL_COUNT + 2), np.float32)
    prior[0, :SIGNAL_COUNT] = fixed * varies * np.maximum(spreads, 0.05)
    blend = prior.copy()
    blend[1:] = generator.normal(0, 0.1, blend[1:].shape)
    penalties = np.full((len(blend), 1), HIDDEN_PENALTY / list_count, np.float32)
    penalties[0] = LINEAR_PENALTY / list_count

    steps = int(np.clip(PASSES * list_count / LISTS_PER_STEP, MOST_STEPS / 4, MOST_STEPS))
    batches = np.resize(generator.permutation(list_count), (steps, LISTS_PER_STEP))
    momentum, energy = np.zeros_like(blend), np.zeros_like(blend)
    shift, stretch = (np.tile(v.astype(np.float32), targets.shape[1]) for v in (centres, units))
    for step, batch in enumerate(batches):
        inputs = examples.signals[batch].reshape(len(batch), -1)
        inputs -= shift
        inputs *= stretch
        is_kept = generator.random((len(blend), len(batch))) > DROPOUT
        gains = is_kept.astype(np.float32) / np.float32(1 - DROPOUT)
        gains[0] = 1
        slope = _slope(
            blend, inputs.reshape(-1, SIGNAL_COUNT), targets[batch], examples.present[batch], gains
        )
        slope += penalties * (blend - prior)
        momentum += 0.1 * (slope - momentum)  # Adam
        energy += 0.02 * (slope**2 - energy)
        rate = LEARNING_RATE * (1 - step / steps)
        blend -= rate * momentum / (np.sqrt(energy / (1 - 0.98 ** (step + 1))) + 1e-8)
        if step % 200 == 0:
            run.report(step / steps)

    blend[:, :SIGNAL_COUNT] *= units
    blend[:, SIGNAL_COUNT] -= blend[:, :SIGNAL_COUNT] @ centres
    blend[0, :SIGNAL_COUNT] += fixed * ~varies
    return blend


def _slope(blend: Floats, inputs: Floats, targets: Floats, present: Flags, gains: Floats) -> Floats:
    """The gradient of the mean cross-entropy of the lists. `gains` are by unit and list."""
    weights, offsets, outputs = blend[:, :SIGNAL_COUNT], blend[:, SIGNAL_COUNT], blend[:, -1].copy()
    outputs[0] = 1
    activations = weights @ inputs.T + offsets[:, None]
    is_active = activations > 0
    is_active[0] = True
    gates = is_active * gains.repeat(targets.shape[1], axis=1)
    activations *= gates
    scores = np.where(present, (outputs @ activations).reshape(targets.shape), -np.inf)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    expected = odds * (targets.sum(axis=1) / odds.sum(axis=1))[:, None]
    errors = (expected - targets).ravel() / len(targets)
    flows = gates * errors
    slope = np.empty_like(blend)
    slope[:, :SIGNAL_COUNT] = (flows @ inputs) * outputs[:, None]
    slope[:, SIGNAL_COUNT] = flows.sum(axis=1) * outputs
    slope[:, -1] = activations @ errors
    slope[0, SIGNAL_COUNT:] = 0
    return slope
