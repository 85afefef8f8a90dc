"""The state of the chain for one side: all users, or all items."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Rows
from app.engine.factors import Ordinal, Side, make_side
from trainer.kernels.hybrid_rows import SCALE, SHARPNESS, Conditions, draw_block
from trainer.kernels.lanes import LANES, padded
from trainer.models.hybrid.features import DISCOUNT, POWER, Features, revised
from trainer.run import Run

FACTOR_VARIANCE = 0.04  # first guesses, on the scale of a standard normal score
BIAS_VARIANCE = 0.15
IMAGINED_ROWS = 10.0  # the strength of those guesses
START_DEVIATION = 0.1
TYPICAL_NOISE = 0.65
IMAGINED_RATINGS = 4.0  # with that noise


class Temperament(NamedTuple):
    """How alike a side's members are, in imagined ratings that hold each to the common value."""

    scale: float
    noise: float | None  # None: all have the same


class Population:
    def __init__(
        self,
        ratings: Rows,
        members: Mapping[np.int64, Rows],
        temperament: Temperament,
        rank: int,
        generator: np.random.Generator,
        run: Run,
    ) -> None:
        self.counts = np.diff(ratings.starts)
        self._temperament, self._generator, self._threads = temperament, generator, run.threads
        self._shards = run.shard(ratings)
        self._order = rank + 2
        self._guess = np.zeros(padded(self._order), np.float32)
        self._guess[1 : rank + 1], self._guess[rank + 1] = FACTOR_VARIANCE, BIAS_VARIANCE
        self._variances = self._guess.copy()
        self._features = Features(self.counts, members, self._guess)

        self._vectors = np.zeros((len(self.counts), len(self._guess)), np.float32)
        start = generator.standard_normal((len(self.counts), rank), np.float32)
        self._vectors[:, 1 : rank + 1] = START_DEVIATION * start
        self._prior_means = np.zeros_like(self._vectors)
        self._means = np.zeros_like(self._vectors)
        self._traits = np.ones((len(self.counts), 2), np.float32)
        self._noises = np.ones(len(self.counts), np.float32)

        self._kept = 0
        self._vector_total = np.zeros_like(self._vectors)
        self._weight_total = np.zeros_like(self._features.means)
        self._trait_total = np.zeros_like(self._traits)
        self._variance_total = np.zeros_like(self._variances)

    def as_partners(self) -> Floats:
        partners = self._vectors.copy()
        partners[:, 0], partners[:, self._order - 1] = self._vectors[:, self._order - 1], 1
        return partners

    def draw(self, other: "Population", levels: Floats, noise: float, adapt: bool) -> float:
        """Draw all that belongs to this side, and return the new variance of the noise."""
        given = Conditions(
            other.as_partners(),
            other._traits,
            levels,
            self._variances,
            self._order,
            noise**-0.5,
            self._temperament.scale,
            int(self._generator.integers(2**63)),
        )
        blocks = self._shards.map(
            draw_block, [self._vectors, self._traits, self._prior_means], [given]
        )
        np.concatenate([block.vectors for block in blocks], out=self._vectors)
        np.concatenate([block.traits for block in blocks], out=self._traits)
        np.concatenate([block.means for block in blocks], out=self._means)
        self._follow_features(np.concatenate([block.evidence for block in blocks], axis=1), adapt)
        if adapt:
            moments = np.sum([block.moments for block in blocks], axis=0)
            self._variances = revised(self._variances, moments, self._guess, IMAGINED_ROWS)
        return self._draw_noise(np.concatenate([block.squared_errors for block in blocks]), adapt)

    def _follow_features(self, evidence: Floats, adapt: bool) -> None:
        """A vector moves with its prior mean, as far as its ratings do not hold it."""
        before = evidence[:, :, 0].copy()
        self._features.draw(evidence, self._generator, self._threads, adapt)
        shift = _side_by_side(before - evidence[:, :, 0])
        self._prior_means += shift
        self._vectors += shift * (1 - _side_by_side(evidence[:, :, 1]) * self._variances)

    def _draw_noise(self, squared_errors: Floats, adapt: bool) -> float:
        total = float(squared_errors @ self._traits[:, SHARPNESS] ** 2)
        noise = (total + IMAGINED_RATINGS * TYPICAL_NOISE) / (self.counts.sum() + IMAGINED_RATINGS)
        if adapt and self._temperament.noise:
            shape = (self._temperament.noise + self.counts) / 2
            rate = (self._temperament.noise + squared_errors / noise) / 2
            self._traits[:, SHARPNESS] = np.sqrt(self._generator.standard_gamma(shape) / rate)
            self._noises = rate / (shape - 0.5)
        return float(noise)

    def keep(self) -> None:
        """Add the latest conditional means to the posterior mean."""
        shrink = 1 / self._traits[:, SCALE]
        self._kept += 1
        self._vector_total += self._means * shrink[:, None]
        self._trait_total[:, 0] += shrink
        self._trait_total[:, 1] += self._noises
        self._weight_total += self._features.means
        self._variance_total += self._variances

    def side(self, other: "Population", noise: float) -> Side:
        used = slice(1, self._order)
        variances = self._variance_total[used] / self._kept
        squares = np.average(other.as_partners()[:, used] ** 2, axis=0, weights=other.counts)
        doubts = variances * squares
        ordinal = Ordinal(
            self._temperament.scale, doubts.sum(), doubts @ doubts / doubts.sum() / noise
        )
        shrinks, noises = self._trait_total.T
        spread = ordinal.doubt / (1 + ordinal.doubt_decay * self.counts)
        if self._temperament.noise:
            spread += noise * noises / self._kept
        vectors = self._vector_total[:, used] / shrinks[:, None]
        mean, groups = self._features.split(_side_by_side(self._weight_total)[:, used] / self._kept)
        return make_side(
            np.column_stack([vectors, self._kept / shrinks, spread.astype(np.float32)]),
            np.diag(1 / variances),
            prior_mean=mean,
            features=groups,
            feature_power=POWER,
            feature_discount=DISCOUNT,
            ordinal=ordinal,
        )


def _side_by_side(strips: Floats) -> Floats:
    return strips.swapaxes(0, 1).reshape(-1, len(strips) * LANES)
