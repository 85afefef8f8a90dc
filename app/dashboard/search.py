"""Finding users and items by a part of their id or title."""

import asyncio
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from app.arrays import Longs
from app.dashboard.census import Population
from app.data.graph import UNKNOWN

ROWS_PER_TURN = 500  # of the event loop
_ACCENTS = re.compile("[\u0300-\u036f]")


async def search(
    population: Population, text_of: Callable[[int], str], query: str, exact: int, count: int
) -> list[int]:
    """The row `exact`, then the most rated rows whose text holds every word of the query."""
    words = sorted(set(_fold(query).split()), key=len, reverse=True)
    found = [exact] if exact != UNKNOWN and population.exists[exact] else []
    order = await asyncio.to_thread(_most_rated_first, population)
    for start in range(0, len(order), ROWS_PER_TURN):
        if len(found) >= count:
            break
        turn = order[start : start + ROWS_PER_TURN].tolist()
        texts = {row: _fold(text_of(row)) for row in turn if row != exact}
        for word in words:
            texts = {row: text for row, text in texts.items() if word in text}
        found += texts
        await asyncio.sleep(0)
    return found[:count]


def _most_rated_first(population: Population) -> Longs:
    rows = np.flatnonzero(population.exists)
    return rows[np.argsort(-population.ratings[rows], kind="stable")]


def _fold(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
