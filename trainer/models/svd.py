import numpy as np

from app.configs.classic import SvdConfig
from app.engine.dataset import Dataset
from app.engine.factors import make_model, make_side
from trainer.kernels.solve import solve_rows
from trainer.models.base import Fit
from trainer.models.curve import Curve
from trainer.run import Run


def fit(config: SvdConfig, data: Dataset, run: Run) -> Fit:
    mean, spread = float(data.ratings.values.mean()), float(data.ratings.values.std()) or 1.0
    by_user, by_item = (
        run.shard(rows._replace(values=(rows.values - mean) / spread))
        for rows in (data.by_user, data.by_item)
    )
    rank, epochs = config.rank or 14, config.epochs or 8
    user_prior = np.diag([config.user_penalty or 14] * rank + [config.user_bias_penalty or 5.0])
    item_prior = np.diag([config.item_penalty or 14] * rank + [config.item_bias_penalty or 5.0])
    items = np.random.default_rng(config.seed).standard_normal((data.item_count, rank + 1), "f")
    items *= 0.1
    curve = Curve(data, run, epochs)
    for _ in range(epochs):
        users, _errors = solve_rows(by_user, items, user_prior, biased=True)
        items, errors = solve_rows(by_item, users, item_prior, biased=True)
        curve.add(None, train_rmse=spread * float(errors.sum() / len(data.ratings.values)) ** 0.5)
    sides = make_side(users, user_prior), make_side(items, item_prior)
    return Fit(make_model(data, *sides, noise_precision=1, origin=mean, span=spread), curve.points)
