"""What every model's `fit(config, data, run)` returns."""

from dataclasses import dataclass, field

from app.rating.factors import FactorModel


@dataclass(frozen=True)
class Fit:
    model: FactorModel
    # One entry an epoch: "epoch", and any of "objective", "log_posterior", "train_rmse" and
    # "validation_rmse".
    curve: list[dict[str, float]] = field(default_factory=list)
    # The settings that the fit chose from the data.
    chosen: dict[str, float | int | str] = field(default_factory=dict)
