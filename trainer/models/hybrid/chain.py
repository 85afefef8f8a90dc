"""Size the model to the data, run the Gibbs chain, and average it."""

import numpy as np

from app.configs.hybrid import HybridConfig
from app.engine.dataset import Dataset
from app.engine.factors import FactorModel, make_model
from app.engine.graph import CATEGORIES, RATED, RATERS, TRUSTED_BY, TRUSTS
from trainer.kernels.lanes import LANES
from trainer.models.base import Fit
from trainer.models.curve import Curve
from trainer.models.hybrid.levels import as_levels, choose_levels
from trainer.models.hybrid.population import TYPICAL_NOISE, Population, Temperament
from trainer.run import Run

USERS = Temperament(scale=15.0, noise=30.0)
ITEMS = Temperament(scale=30.0, noise=None)
WIDEST = 64
SETTLING_SWEEPS = 10  # variances are held until the factors have found something to explain
BURN_IN_SHARE = 0.15
FEWEST_SWEEPS, MOST_SWEEPS = 120, 400
RATINGS_TO_VISIT = 4e7  # small data gets more sweeps, since they cost little


def fit(config: HybridConfig, data: Dataset, run: Run) -> Fit:
    rank = config.rank or _choose_rank(data)
    sweeps = config.sweeps or _choose_sweeps(data)
    levels = choose_levels(data.ratings.values, data.scale)
    generator = np.random.default_rng(config.seed)
    of_users = {RATED: data.by_item}
    if len(data.trust.values):
        of_users |= {TRUSTS: data.trusted_by, TRUSTED_BY: data.trusts}
    of_items = {RATERS: data.by_user, CATEGORIES: data.categories.by_target(data.category_count)}
    users = Population(as_levels(data.by_user, levels), of_users, USERS, rank, generator, run)
    items = Population(as_levels(data.by_item, levels), of_items, ITEMS, rank, generator, run)
    noise, noises = TYPICAL_NOISE, list[float]()

    def average() -> FactorModel:
        typical = float(np.mean(noises))
        sides = users.side(items, typical), items.side(users, typical)
        return make_model(data, *sides, noise_precision=1 / typical, levels=levels)

    curve = Curve(data, run, sweeps)
    for sweep in range(sweeps):
        adapt = sweep >= SETTLING_SWEEPS
        noise = users.draw(items, levels, noise, adapt)
        noise = items.draw(users, levels, noise, adapt)
        if sweep >= BURN_IN_SHARE * sweeps:
            users.keep()
            items.keep()
            noises.append(noise)
        curve.add(average if noises else None)
    return Fit(average(), curve.points, {"rank": rank, "sweeps": sweeps})


def _choose_rank(data: Dataset) -> int:
    """Enough for the ratings that the sparser of a typical pair has. Spare factors shrink away."""
    given = np.diff(data.by_user.starts)[data.ratings.sources]
    received = np.diff(data.by_item.starts)[data.ratings.targets]
    wanted = 2.2 * np.sqrt(np.minimum(given, received)).mean()
    return int(np.clip(np.rint(wanted / LANES + 0.2) * LANES, LANES, WIDEST)) - 2


def _choose_sweeps(data: Dataset) -> int:
    return int(np.clip(RATINGS_TO_VISIT / len(data.ratings.values), FEWEST_SWEEPS, MOST_SWEEPS))
