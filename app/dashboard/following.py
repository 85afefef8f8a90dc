"""Keeping figures on a live community current, at a cost that follows the writes."""

import asyncio
from collections.abc import AsyncIterator

import numpy as np

from app.arrays import Longs
from app.data.live import LiveCommunity
from app.data.vocabulary import LiveVocabulary

ROWS_PER_TURN = 1000  # of the event loop


class StaleRows:
    """Gives every row once, and after that only those that were written to.

    Whoever takes a turn's rows must deal with them before awaiting anything. Requests that overlap
    then share the work, and need no lock.
    """

    def __init__(self, live: LiveCommunity, names: LiveVocabulary) -> None:
        self._names, self._written, self._given = names, live.watch(), 0

    async def __aiter__(self) -> AsyncIterator[Longs]:
        while self._given < len(self._names) or self._written:
            if self._given < len(self._names):
                rows = np.arange(self._given, min(self._given + ROWS_PER_TURN, len(self._names)))
                self._given += len(rows)
            else:
                count = min(ROWS_PER_TURN, len(self._written))
                rows = np.array([self._written.pop() for _ in range(count)])
            yield rows[rows < self._given]
            await asyncio.sleep(0)
