"""Finding users and items by a part of their id or title."""

import asyncio
import re
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from app.arrays import Flags, Ints
from app.dashboard.following import StaleRows
from app.data.live_graph import grown
from app.data.vocabulary import LiveTexts, LiveVocabulary

ROWS_PER_TURN = 20_000  # of the event loop
_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not take apart, as people type them without the key.
_PLAIN_LETTERS = dict(zip("łøđðħŧıþæœ", [*"loddhti", "th", "ae", "oe"], strict=True))
_APOSTROPHES = "'’‘ʼ`"
# What a catalogue adds to a name, as in "Matrix, The (1999)".
_TRIMMINGS = re.compile(r"^(the|an?) |(, (the|an?))?( \([^()]*\)){0,3}$")


class SearchIndex:
    """Folds each id and title once, when the first search needs it."""

    def __init__(self, stale: StaleRows, ids: LiveVocabulary, titles: LiveTexts | None) -> None:
        self._stale, self._ids, self._titles = stale, ids, titles
        self._texts: NDArray[Any] = np.zeros(0, StringDType())
        self._names = np.zeros(0, np.int64)

    async def search(self, query: str, exists: Flags, popularity: Ints, count: int) -> list[int]:
        """Rows that hold every word: an exact id, exact titles, whole words, then the rest."""
        words, pieces = _words(query), _words(query, between=" ")
        if words:
            await self._update()
        found = await self._scan(query, words, exists, popularity, count)
        if not found and pieces and pieces != words:  # "spider-man" for "Spider Man"
            found = await self._scan(query, pieces, exists, popularity, count)
        return found

    async def _update(self) -> None:
        async for rows in self._stale:
            if len(self._ids) > len(self._names):
                self._texts = grown(self._texts, len(self._ids))
                self._names = grown(self._names, len(self._ids))
            for row in rows.tolist():
                id_, title = self._ids[row], self._titles[row] if self._titles else ""
                self._texts[row] = _spaced(_words(f"{title} {id_}"))
                self._names[row] = _name(title or id_)

    async def _scan(
        self, query: str, words: list[str], exists: Flags, popularity: Ints, count: int
    ) -> list[int]:
        exact_id, name = self._ids.row(query), _name(query)
        row_count = min(len(exists), len(self._names)) if words else len(exists)
        best = np.zeros(0, np.int64)
        for start in range(0, row_count, ROWS_PER_TURN):
            rows = start + np.flatnonzero(exists[start : min(start + ROWS_PER_TURN, row_count)])
            for word in sorted(set(words), key=len, reverse=True):
                rows = rows[np.strings.find(self._texts[rows], word) >= 0]
            rows = np.concatenate([best, rows])
            keys: list[NDArray[Any]] = [-popularity[rows]]  # the last key counts most
            if words:
                keys.append(np.strings.find(self._texts[rows], _spaced(words)) < 0)
                keys.append(self._names[rows] != name)
            best = rows[np.lexsort([*keys, rows != exact_id])[:count]]
            await asyncio.sleep(0)
        return [*map(int, best)]


def _words(text: str, between: str = "") -> list[str]:
    """Without case and accents, and with `between` for punctuation, unless a word is only that."""
    table = _punctuation(between)
    if not text.isascii():
        text = text.replace("´", "'")  # or it would come apart into a space and an accent
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    words = [word.translate(table) or word for word in text.casefold().split()]
    return " ".join(words).split() if between else words


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


@cache
def _punctuation(between: str) -> dict[int, str]:
    marks = (chr(code) for code in range(0x10000) if unicodedata.category(chr(code))[0] == "P")
    table = dict.fromkeys(marks, between) | dict.fromkeys(_APOSTROPHES, "") | _PLAIN_LETTERS
    return {ord(character): plain for character, plain in table.items()}


def _name(title: str) -> int:
    """Equal for the ways of writing one title, and smaller to keep than the title."""
    return hash("".join(_words(_TRIMMINGS.sub("", title.strip().casefold()))))
