"""The state of the chain for one side: all users, or all items."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from app.arrays import Csr, Floats
from app.data.dataset import Coo
from app.jit.lanes import LANES, aligned_zeros, padded
from app.rating.factors import Ordinal, Side, make_side
from trainer.rating.hybrid.averaging import Summary
from trainer.rating.hybrid.features import DISCOUNT, POWER, Features, revised
from trainer.rating.hybrid.row_kernels import SCALE, SHARPNESS, Conditions, draw_block
from trainer.run import Run

FACTOR_VARIANCE = 0.04  # first guesses, on the scale of a standard normal score
BIAS_VARIANCE = 0.15
IMAGINED_ROWS = 2.0  # the strength of those guesses
LEAST_VARIANCE = 1e-4
START_DEVIATION = 0.1
TYPICAL_NOISE = 0.65
IMAGINED_RATINGS = 4.0  # with that noise


class Hyperprior(NamedTuple):
    """How far a side's members may differ in scale and in noise."""

    scale: float  # imagined ratings that hold a member's scale at 1
    noise: float | None  # the same for its noise; None gives all the same
    variance_inflation: float  # a vector's marginal variance over its conditional one


class Population:
    def __init__(
        self,
        ratings: Csr,
        members: Mapping[np.int64, Csr],
        hyperprior: Hyperprior,
        rank: int,
        generator: np.random.Generator,
        run: Run,
    ) -> None:
        self.counts = np.diff(ratings.starts)
        self.shares = (self.counts / self.counts.sum()).astype(np.float32)  # of all ratings
        self._hyperprior, self._generator, self._threads = hyperprior, generator, run.threads
        self._shards = run.shard(ratings)
        self._order = rank + 2
        self._guess = np.zeros(padded(self._order), np.float32)
        self._guess[1 : rank + 1], self._guess[rank + 1] = FACTOR_VARIANCE, BIAS_VARIANCE
        self._variances = self._guess.copy()
        self.features = Features(self.counts, members, self._guess)

        self._vectors = np.zeros((len(self.counts), len(self._guess)), np.float32)
        start = generator.standard_normal((len(self.counts), rank), np.float32)
        self._vectors[:, 1 : rank + 1] = START_DEVIATION * start
        self._prior_means = np.zeros_like(self._vectors)
        self._scales = np.ones((len(self.counts), 2), np.float32)
        strips = len(self._guess) // LANES
        evidence = aligned_zeros(strips * len(self.counts), 2 * LANES)  # one cache line a row
        self._evidence = evidence.reshape(strips, len(self.counts), 2, LANES)
        self._mean_total = np.zeros_like(self._vectors)
        self._scale_total = np.zeros_like(self._scales)  # scales and noise variances
        self._sweeps = 0

    def as_partners(self) -> Floats:
        partners = aligned_zeros(*self._vectors.shape)
        partners[:] = self._vectors
        partners[:, 0], partners[:, self._order - 1] = self._vectors[:, self._order - 1], 1
        return partners

    def draw(self, other: Population, levels: Floats, noise: float, adapt: bool) -> float:
        """Draw all that belongs to this side, and return the new variance of the noise."""
        seeds = self._generator.integers(2**63, size=len(self._evidence) + 1, dtype=np.uint64)
        given = Conditions(
            other.as_partners(),
            other._scales,
            levels,
            self._variances,
            self._order,
            noise**-0.5,
            self._hyperprior.scale,
            int(seeds[-1]),
        )
        state = [self._vectors, self._scales, self._prior_means]
        blocks = self._shards.map(draw_block, state, [given])
        vectors, scales, means, errors, evidence, moments = zip(*blocks, strict=True)
        self._mean_total += np.concatenate(means, out=self._vectors)
        np.concatenate(vectors, out=self._vectors)
        np.concatenate(scales, out=self._scales)
        np.concatenate(evidence, axis=1, out=self._evidence)
        feature_moments = self.features.draw(
            self._evidence, self._variances, self._prior_means, self._vectors, seeds, self._threads
        )
        if adapt:
            self.features.adapt(feature_moments)
            self._variances = revised(
                self._variances, np.sum(moments, axis=0), self._guess, IMAGINED_ROWS
            )
        self._scale_total[:, 0] += self._scales[:, SCALE]
        self._sweeps += 1
        return self._draw_noise(np.concatenate(errors))

    def _draw_noise(self, squared_errors: Floats) -> float:
        total = float(squared_errors @ self._scales[:, SHARPNESS] ** 2)
        noise = (total + IMAGINED_RATINGS * TYPICAL_NOISE) / (self.counts.sum() + IMAGINED_RATINGS)
        if self._hyperprior.noise:
            shape = (self._hyperprior.noise + self.counts) / 2
            rate = (self._hyperprior.noise + squared_errors / noise) / 2
            self._scales[:, SHARPNESS] = np.sqrt(self._generator.standard_gamma(shape) / rate)
            self._scale_total[:, 1] += noise * rate / (shape - 0.5)
        return float(noise)

    def scores(self, other: Population, pairs: Coo, noise: float) -> tuple[Floats, Floats]:
        """The mean of each pair's score as last drawn, and one over its standard deviation."""
        own, theirs = self._vectors[pairs.sources], other._vectors[pairs.targets]
        bias = self._order - 1
        activations = np.vecdot(own[:, :bias], theirs[:, :bias]) + own[:, bias] + theirs[:, bias]
        scales, sharpnesses = (self._scales[pairs.sources] * other._scales[pairs.targets]).T
        return activations / scales, scales * sharpnesses / noise**0.5

    def centred_means(self) -> Floats:
        """Of the sweeps since the last summary, less those of the typical member."""
        means = self._mean_total / np.float32(self._sweeps)
        means -= self.shares @ means
        return means

    def take_summary(self, other: Population) -> Summary:
        """The mean of the sweeps since the last call."""
        used = slice(1, self._order)
        sweeps = np.float32(self._sweeps)
        summary = Summary(
            self._mean_total[:, used] / sweeps,
            self.features.take_totals()[:, used] / sweeps,
            np.diag(self._variances[used]),
            self._scale_total / sweeps,
            self._variances[used] * (other.shares @ other.as_partners()[:, used] ** 2),
        )
        self._mean_total.fill(0)
        self._scale_total.fill(0)
        self._sweeps = 0
        return summary

    def side(self, summary: Summary, noise: float) -> Side:
        variances = summary.score_variances
        ordinal = Ordinal(
            self._hyperprior.scale,
            float(self._hyperprior.variance_inflation * variances.sum()),
            float(variances @ variances / variances.sum() / noise),
            self.features.usual_log,
        )
        vectors = np.column_stack([summary.vectors, summary.scales])
        vectors[:, -1] += ordinal.doubt / (1 + ordinal.doubt_decay * self.counts)
        mean, cold_start, groups = self.features.split(summary.weights)
        vectors[self.counts == 0, : len(cold_start)] += cold_start
        return make_side(
            vectors,
            np.linalg.inv(summary.covariance + LEAST_VARIANCE * np.eye(len(mean))),
            prior_mean=mean,
            features=groups,
            feature_power=POWER,
            feature_discount=DISCOUNT,
            ordinal=ordinal,
        )
