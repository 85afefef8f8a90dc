"""Size the model to the data, run the Gibbs chain, and average it."""

import numpy as np

from app.arrays import Floats, Longs
from app.configs.hybrid import HybridConfig
from app.data.dataset import Dataset
from app.data.graph import CATEGORIES, RATED, RATERS, TRUSTED_BY, TRUSTS
from app.jit.lanes import LANES
from app.rating.factors import FactorModel, make_model
from trainer.rating.base import Fit
from trainer.rating.calibration import anchored, unbiased
from trainer.rating.curve import Curve
from trainer.rating.hybrid.averaging import Average
from trainer.rating.hybrid.levels import Levels
from trainer.rating.hybrid.population import TYPICAL_NOISE, Hyperprior, Population
from trainer.run import Run

USERS = Hyperprior(scale=15.0, noise=20.0, variance_inflation=2.0)
ITEMS = Hyperprior(scale=30.0, noise=None, variance_inflation=1.0)
NARROWEST_IF_SMALL, WIDEST = 24, 64
STRIPS_PER_ROOT_RATING = 0.3
SMALL_DATA = 100_000  # below this cost, spare factors cost next to nothing
SETTLING_SWEEPS = 10  # variances are held until the factors have found something to explain
BURN_IN_SHARE = 0.15
WELL_KNOWN = 20
LEVEL_SHARE = 0.3
LEVEL_SAMPLE = 20_000
STRETCH = 10  # sweeps that are averaged as they are, before the factors can turn far
FEWEST_SWEEPS, MOST_SWEEPS = 120, 400
CHAIN_COST = 3e7


def fit(config: HybridConfig, data: Dataset, run: Run) -> Fit:
    rank = config.rank or _choose_rank(data)
    sweeps = config.sweeps or _choose_sweeps(data)
    count = len(data.ratings.values)
    levels = Levels(data.ratings.values, data.scale)
    generator = np.random.default_rng(config.seed)
    of_users = {RATED: data.by_item, TRUSTS: data.trusted_by, TRUSTED_BY: data.trusts}
    of_items = {RATERS: data.by_user, CATEGORIES: data.categories.by_target(data.category_count)}
    users = Population(levels.numbered(data.by_user), of_users, USERS, rank, generator, run)
    items = Population(levels.numbered(data.by_item), of_items, ITEMS, rank, generator, run)
    noise, noises = TYPICAL_NOISE, list[float]()
    average = Average(users.shares, items.shares)

    def model() -> FactorModel:
        typical = float(np.mean(noises))
        sides = users.side(average.users, typical), items.side(average.items, typical)
        return make_model(data, *sides, noise_precision=1 / typical, levels=levels.table())

    curve = Curve(data, run, sweeps)
    for sweep in range(1, sweeps + 1):
        adapt = sweep > SETTLING_SWEEPS
        noise = users.draw(items, levels.table(), noise, adapt)
        noise = items.draw(users, levels.table(), noise, adapt)
        if levels.is_fine and sweep <= LEVEL_SHARE * sweeps:
            sample = data.ratings.where(generator.integers(count, size=min(count, LEVEL_SAMPLE)))
            levels.adapt(sample.values, *users.scores(items, sample, noise))
        ends_stretch = (sweeps - sweep) % STRETCH == 0
        if ends_stretch:
            _refresh_sources(users, items)
            summaries = users.take_summary(items), items.take_summary(users)
            if sweep == sweeps or sweep - STRETCH >= BURN_IN_SHARE * sweeps:
                average.add(*summaries)
                noises.append(noise)
        curve.add(model if ends_stretch and noises else None)
    # Erratic raters count for less and rate lower, which leaves the chain's mean a little high.
    final = anchored(unbiased(model(), data), data, run)
    return Fit(final, curve.points, {"rank": rank, "sweeps": sweeps})


def _refresh_sources(users: Population, items: Population) -> None:
    tastes = users.centred_means()
    users.features.set_sources(RATED, _well_known(items.centred_means(), items.counts))
    users.features.set_sources(TRUSTS, tastes)
    users.features.set_sources(TRUSTED_BY, tastes)
    items.features.set_sources(RATERS, _well_known(tastes, users.counts))


def _well_known(vectors: Floats, counts: Longs) -> Floats:
    """A vector learned from a few ratings would only hand their noise back to those who gave it."""
    return (counts / (counts + WELL_KNOWN)).astype(np.float32)[:, None] * vectors


def _choose_rank(data: Dataset) -> int:
    """Enough for the ratings that the sparser of a typical pair has. Spare factors shrink away."""
    given = np.diff(data.by_user.starts)[data.ratings.sources]
    received = np.diff(data.by_item.starts)[data.ratings.targets]
    strips = round(np.sqrt(np.minimum(given, received)).mean() * STRIPS_PER_ROOT_RATING)
    narrowest = NARROWEST_IF_SMALL if _sweep_cost(data) < SMALL_DATA else LANES
    return int(np.clip(strips * LANES, narrowest, WIDEST)) - 2  # both biases take a column too


def _choose_sweeps(data: Dataset) -> int:
    """More for less data, where they cost little, but not for so little that they gain nothing."""
    wanted = min(CHAIN_COST / _sweep_cost(data), len(data.ratings.values) / 10)
    return int(np.clip(wanted, FEWEST_SWEEPS, MOST_SWEEPS))


def _sweep_cost(data: Dataset) -> float:
    """In ratings. Users, items and edges cost time even where nothing is rated."""
    rows = data.user_count + data.item_count
    return len(data.ratings.values) + 2 * rows + len(data.trust.values) / 4
