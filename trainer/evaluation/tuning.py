"""A search for the parameters that predict held-out ratings best."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from app.configs import CONFIGS, parse_config
from app.data.dataset import Dataset
from app.errors import InvalidInputError, TrainingError
from trainer.evaluation.metrics import rmse
from trainer.evaluation.splits import Holdout, random_split
from trainer.rating import fit_model
from trainer.run import Run

try:
    import optuna
except ImportError:
    raise InvalidInputError("Tuning needs Optuna: install tastemaker[tune].") from None

HELD_OUT_SHARE = 0.15  # once to search on, and once more to check the winner on
RANKS = (2, 64)
# Searched on a log scale, wherever a model has a parameter of that name.
RANGES = {
    "user_penalty": (0.5, 100.0),
    "item_penalty": (0.5, 100.0),
    "user_bias_penalty": (0.5, 50.0),
    "item_bias_penalty": (0.5, 50.0),
    "constraint_penalty": (0.02, 20.0),
    "trustee_penalty": (0.5, 200.0),
    "implicit_penalty": (0.5, 200.0),
    "trust_weight": (0.05, 30.0),
    "wishart_scale": (0.01, 20.0),
}


class Tuned(NamedTuple):
    """Errors on ratings that the search never saw, with and without what it found."""

    found: dict[str, Any]
    rmse: float
    untuned_rmse: float


def tune(
    model: str, fixed: Mapping[str, Any], data: Dataset, run: Run, trials: int, seed: int
) -> Tuned:
    """The first trial is the defaults, so nothing is found unless it beats them."""
    names = [
        name
        for name in ("rank", *RANGES)
        if name in CONFIGS[model].model_fields and name not in fixed
    ]
    if not names:
        raise InvalidInputError(f"Model {model} has no parameter left to tune.")
    check = random_split(data, HELD_OUT_SHARE, seed)
    search = random_split(check.train, HELD_OUT_SHARE, seed + 1)
    if not len(search.test.values):
        raise InvalidInputError("There are too few ratings to tune on.")
    by_count = getattr(parse_config(model, fixed), "scale_by_count", False)
    typical_count = len(data.ratings.values) / (data.user_count * data.item_count) ** 0.5

    def error(params: Mapping[str, Any], split: Holdout, step: int) -> float:
        part = run.part(step / (trials + 2), (step + 1) / (trials + 2))
        return rmse(
            *split,
            fit_model(model, parse_config(model, {**fixed, **params}), split.train, part).model,
        )

    def suggest(trial: optuna.Trial, name: str) -> float:
        if name == "rank":
            return trial.suggest_int(name, *RANKS, log=True)
        value = trial.suggest_float(name, *RANGES[name], log=True)
        return float(
            f"{value / (typical_count if by_count and name.endswith('penalty') else 1):.3g}"
        )

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    found: dict[str, Any] = {}
    least = error(found, search, 0)
    for step in range(1, trials):
        trial = study.ask()
        params = {name: suggest(trial, name) for name in names}
        try:
            value = error(params, search, step)
        except TrainingError:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            continue
        study.tell(trial, value)
        if value < least:
            found, least = params, value
    untuned = error({}, check, trials)
    return Tuned(found, error(found, check, trials + 1) if found else untuned, untuned)
