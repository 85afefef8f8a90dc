"""What a fit does after each epoch: report progress, note figures, and stop if it blew up."""

import math
from collections.abc import Callable

from app.data.dataset import Dataset
from app.errors import TrainingError
from app.rating.factors import FactorModel
from trainer.evaluation.metrics import rmse
from trainer.run import Run

RUNAWAY = 2.0


class DivergedError(TrainingError):
    def __str__(self) -> str:
        return (
            "The fit diverged. Lower learning_rate or momentum, or strengthen the penalties or "
            "priors. Parameters that are left unset are chosen to suit the data."
        )


class Curve:
    def __init__(self, data: Dataset, run: Run, epochs: int) -> None:
        self.points: list[dict[str, float]] = []
        self._data, self._run, self._epochs = data, run, epochs

    def add(self, model: Callable[[], FactorModel] | None, **figures: float) -> None:
        """`model` builds the model as it stands, and is called only if ratings are watched."""
        if not all(map(math.isfinite, figures.values())):
            raise DivergedError
        watched = self._run.watched
        if model is not None and watched is not None and len(watched.values):
            figures["validation_rmse"] = rmse(self._data, watched, model())
        self.points.append({"epoch": len(self.points) + 1, **figures})
        self._run.report(len(self.points) / self._epochs)

    def finish(self, start: float) -> list[dict[str, float]]:
        """The points of a minimisation, which must not end far above the objective's `start`."""
        if self.points[-1]["objective"] > RUNAWAY * (start + 1):
            raise DivergedError
        return self.points
