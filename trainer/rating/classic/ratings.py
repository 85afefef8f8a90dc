"""Ratings as the classic models see them: rescaled, sharded and counted."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.arrays import Csr, Floats
from app.data.dataset import Dataset
from app.rating.factors import FactorModel, Side, make_model
from trainer.run import Run
from trainer.workers import Shards

CONSTANT_SPREAD = 0.01  # as a share of the scale, for ratings that are all alike


class Units(NamedTuple):
    """A model fits (rating − origin) / span."""

    origin: float
    span: float

    def of(self, values: Floats) -> Floats:
        return ((values.astype(np.float64) - self.origin) / self.span).astype(np.float32)


def standard_units(data: Dataset, *, center: bool = True) -> Units:
    values = data.ratings.values
    spread = values.std(dtype=np.float64) or CONSTANT_SPREAD * (data.scale.high - data.scale.low)
    return Units(float(values.mean(dtype=np.float64)) if center else 0.0, float(spread) or 1.0)


def unit_interval(data: Dataset) -> Units:
    """Maps the ratings onto [0, 1], however little of the scale they use."""
    values = data.ratings.values
    low, high = (values.min(), values.max()) if np.ptp(values) else data.scale
    return Units(float(low), float(high - low) or 1.0)


def row_lengths(rows: Csr) -> Floats:
    return np.diff(rows.starts).astype(np.float32)


def ratings_per_row(data: Dataset) -> float:
    """Ratings for each user or item that has any."""
    rows = sum(np.count_nonzero(np.diff(side.starts)) for side in (data.by_user, data.by_item))
    return float(len(data.ratings.values) / rows)


def default_rank(data: Dataset) -> int:
    density = ratings_per_row(data)
    return 8 if density < 12 else 16 if density < 50 else 32


class Ratings:
    def __init__(self, data: Dataset, run: Run, units: Units) -> None:
        self.data, self.run, self.units = data, run, units
        self.count = len(data.ratings.values)
        self.user_counts, self.item_counts = row_lengths(data.by_user), row_lengths(data.by_item)

    @cached_property
    def by_user(self) -> Shards:
        return self._shard(self.data.by_user)

    @cached_property
    def by_item(self) -> Shards:
        return self._shard(self.data.by_item)

    def _shard(self, rows: Csr) -> Shards:
        return self.run.shard(rows._replace(values=self.units.of(rows.values)))

    def rated(self, power: float) -> csr_array:
        """Users by items, with 1 / (the user's count)^power where they rated."""
        starts, columns, _ = self.data.by_user
        shares = np.repeat(np.maximum(self.user_counts, 1) ** -power, np.diff(starts))
        return csr_array((shares, columns, starts), (self.data.user_count, self.data.item_count))

    def rmse(self, squared_error: float) -> float:
        return float(self.units.span * np.sqrt(squared_error / self.count))

    def model(self, users: Side, items: Side, **details: Any) -> FactorModel:
        origin, span = self.units
        return make_model(self.data, users, items, origin=origin, span=span, **details)
