"""Average a chain into one set of vectors.

Factors turn and trade places as the chain runs, so their plain mean blurs them. What stays put is
their product: this keeps the best approximation, at the model's rank, of the mean product.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats

LEAST_STRENGTH = 1e-6  # of a singular value; weaker directions fade out


class Summary(NamedTuple):
    """One side's means over some sweeps. The first three are in columns of [factors, bias]."""

    vectors: Floats
    weights: Floats  # row 0 belongs to the constant feature
    covariance: Floats  # of a vector about its prior mean
    scales: Floats
    score_variances: Floats  # what each column's prior variance adds to the variance of a score


class Average:
    users: Summary
    items: Summary

    def __init__(self, user_shares: Floats, item_shares: Floats) -> None:
        """A row matters by its share of the ratings."""
        self._user_shares, self._item_shares = user_shares, item_shares
        self._count = 0

    def add(self, users: Summary, items: Summary) -> None:
        user_centre = self._user_shares @ users.vectors[:, :-1]
        item_centre = self._item_shares @ items.vectors[:, :-1]
        users = _centred(users, user_centre, item_centre)
        items = _centred(items, item_centre, user_centre)
        self._count += 1
        if self._count == 1:
            self.users, self.items = users, items
            return
        roots = np.sqrt([1 - 1 / self._count, 1 / self._count], dtype=np.float32)
        user_root = _gram_root((self.users, users), roots, self._user_shares)
        item_root = _gram_root((self.items, items), roots, self._item_shares)
        left, strengths, right = np.linalg.svd(user_root.T @ item_root)
        rank = len(user_centre)
        scaling = (strengths[:rank] + LEAST_STRENGTH) ** -0.5
        self.users = _merged((self.users, users), roots, item_root @ right[:rank].T * scaling)
        self.items = _merged((self.items, items), roots, user_root @ left[:, :rank] * scaling)


def _centred(side: Summary, centre: Floats, partner_centre: Floats) -> Summary:
    """Move into the bias what the factors say of the average partner."""
    mapping = np.eye(len(centre) + 1, dtype=np.float32)
    mapping[:-1, -1] = partner_centre
    offset = np.append(centre, centre @ partner_centre / 2)
    weights = side.weights @ mapping
    weights[0] -= offset
    return side._replace(
        vectors=side.vectors @ mapping - offset,
        weights=weights,
        covariance=mapping.T @ side.covariance @ mapping,
    )


def _gram_root(parts: tuple[Summary, Summary], roots: Floats, shares: Floats) -> Doubles:
    stacked = np.hstack([part.vectors[:, :-1] for part in parts])
    stacked *= np.sqrt(shares)[:, None]
    scaling = roots.repeat(stacked.shape[1] // 2)
    values, directions = np.linalg.eigh((stacked.T @ stacked).astype(np.float64))
    return np.asarray(scaling[:, None] * directions * np.sqrt(values.clip(0)))


def _merged(parts: tuple[Summary, Summary], roots: Floats, projection: Doubles) -> Summary:
    rank = projection.shape[1]
    mappings = np.zeros((2, rank + 1, rank + 1), np.float32)
    mappings[:, :-1, :-1], mappings[:, -1, -1] = projection.reshape(2, rank, rank), roots
    old, new = (
        Summary(
            part.vectors @ (root * mapping),
            part.weights @ (root * mapping),
            mapping.T @ part.covariance @ mapping,
            root**2 * part.scales,
            root**2 * part.score_variances,
        )
        for part, root, mapping in zip(parts, roots, mappings, strict=True)
    )
    for total, addend in zip(new, old, strict=True):
        total += addend
    return new
