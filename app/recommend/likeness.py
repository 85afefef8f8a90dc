"""How alike the items of one list are, by who picks them, their categories and their titles."""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import CATEGORIES
from app.data.live import LiveCommunity
from app.data.rows import read_row
from app.recommend.ranker import Factors

TITLE_WORDS = 12
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # scripts without spaces between words
_WORD = re.compile(f"([{_UNSPACED}]+)|([^\\W\\d_{_UNSPACED}]{{2,}})")


def taste_cosines(factors: Factors, items: Ints) -> Floats:
    """0 for an item that is newer than the model."""
    places = np.full(len(items), -1)
    is_trained = items < len(factors.item_places)
    places[is_trained] = factors.item_places[items[is_trained]]
    vectors = np.zeros((len(items), factors.vectors.shape[1]), np.float32)
    vectors[places >= 0] = factors.vectors[places[places >= 0]]
    return _cosines(vectors)


def category_cosines(live: LiveCommunity, items: Ints) -> Floats:
    return _overlaps(
        [read_row(live.graph, CATEGORIES, item)[0].tolist() for item in items.tolist()]
    )


def title_cosines(live: LiveCommunity, items: Ints) -> Floats:
    """A series shares the start of its titles, so earlier words count for more."""
    return _overlaps([_words(live.label(item).title or "") for item in items.tolist()], fade=0.7)


@lru_cache(maxsize=20_000)
def _words(title: str) -> Sequence[str]:
    words: list[str] = []
    for unspaced, word in _WORD.findall(title.casefold()):
        words += map("".join, pairwise(unspaced)) if unspaced else [word]
    return [*dict.fromkeys(words)][:TITLE_WORDS]


def _overlaps(labels: Sequence[Iterable[Hashable]], fade: float = 1.0) -> Floats:
    columns: dict[Hashable, int] = {}
    cells = [
        (row, columns.setdefault(label, len(columns)), place)
        for row, own in enumerate(labels)
        for place, label in enumerate(own)
    ]
    rows, held, places = np.array(cells, np.int64).reshape(-1, 3).T
    vectors = np.zeros((len(labels), len(columns)), np.float32)
    vectors[rows, held] = fade**places
    return _cosines(vectors)


def _cosines(vectors: Floats) -> Floats:
    units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-12))
    cosines: Floats = units @ units.T
    return cosines
