"""Bayesian PMF (Salakhutdinov and Mnih, 2008): the posterior mean of r = μ + U_i·V_j."""

from app.configs.classic import BpmfConfig
from app.data.dataset import Dataset
from trainer.rating.base import Fit
from trainer.rating.classic.gibbs import Chain, run_chain
from trainer.rating.classic.ratings import Ratings, default_rank, standard_units
from trainer.run import Run


def fit(config: BpmfConfig, data: Dataset, run: Run) -> Fit:
    ratings = Ratings(data, run, standard_units(data, center=config.center))
    return run_chain(
        Chain(config, ratings, config.rank or default_rank(data), config.noise_precision)
    )
