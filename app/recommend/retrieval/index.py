"""Building the index that `factors.py` searches."""

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.recommend.config import CONFIG
from app.recommend.ranker import LEAF, Factors, Tiles

SPLIT_ROUNDS = 4
SPLIT_SAMPLE = 2048


def partition(vectors: Floats, size: int) -> list[Longs]:
    """Groups of `size` rows that point alike, by halving again and again. The last may be short."""
    directions = unit_rows(vectors)

    def split(rows: Longs) -> list[Longs]:
        if len(rows) <= size:
            return [rows] if len(rows) else []
        own = directions[rows]
        sample = own[:: len(own) // SPLIT_SAMPLE + 1]
        sample = sample - sample.mean(axis=0)
        axis = sample[0]
        for _ in range(SPLIT_ROUNDS):  # towards the direction in which they differ most
            axis = unit_rows((sample @ axis) @ sample)
        ordered, half = (
            rows[np.argsort(own @ axis, kind="stable")],
            -(-len(rows) // size) // 2 * size,
        )
        return split(ordered[:half]) + split(ordered[half:])

    return split(np.arange(len(vectors)))


def index_factors(
    items: Ints,
    vectors: Floats,
    traits: Floats,
    people: Ints,
    confidence: float,
    counts: tuple[int, int],
) -> Factors:
    """`vectors` holds the items', then the people's. `counts` are of all users and items."""
    lengths = np.linalg.norm(vectors[: len(items)], axis=1)
    head, rest = np.split(np.argsort(-lengths, kind="stable"), [CONFIG.head_leaves * LEAF])
    order = np.concatenate([head, *(rest[leaf] for leaf in partition(vectors[rest], LEAF))])
    own, lengths = vectors[order], lengths[order]
    # A leaf's centre points where its long vectors do, and is as long as the longest.
    weights = _in_leaves(lengths[:, None])
    centres = unit_rows((_in_leaves(own) * weights).sum(axis=1)) * weights.max(axis=1)
    item_places, person_places = (np.full(count, -1, np.int32) for count in counts[::-1])
    item_places[items[order]] = np.arange(len(items))
    person_places[people] = len(items) + np.arange(len(people))
    return Factors(
        vectors=np.concatenate([own, vectors[len(items) :]]),
        traits=np.column_stack([lengths + np.float32(1e-6), traits[order]]),
        items=items[order],
        item_places=item_places,
        person_places=person_places,
        confidence=float(confidence),
        leaves=_tiles(own),
        centres=_tiles(centres),
        group_centres=own[:0],
        group_likes=np.empty((0, 0), np.float32),
        spreads=np.sqrt(np.square(own[: len(head)]).sum(axis=0)),
    )


def unit_rows(vectors: Floats) -> Floats:
    units: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))
    return units


def _in_leaves(rows: Floats) -> Floats:
    return np.pad(rows, ((0, -len(rows) % LEAF), (0, 0))).reshape(-1, LEAF, rows.shape[1])


def _tiles(vectors: Floats) -> Tiles:
    leaves = _in_leaves(vectors)
    scales = np.abs(leaves).max(axis=2, keepdims=True) / 127 + np.float32(1e-20)
    steps = np.rint(leaves / scales).transpose(0, 2, 1)
    return Tiles(np.ascontiguousarray(steps, np.int8), scales.astype(np.float32).ravel())
