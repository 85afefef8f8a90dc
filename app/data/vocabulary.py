"""Ids and titles as plain arrays, which workers share and need not parse when a model loads."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from app.arrays import Bytes, Ints, Longs
from app.data.graph import UNKNOWN

ROWS_REMEMBERED = 50_000  # in a dictionary, which is several times as quick


class Texts(NamedTuple):
    utf8: Bytes
    starts: Longs


class Vocabulary(NamedTuple):
    """Distinct texts, with their rows grouped by fingerprint modulo the number of buckets."""

    texts: Texts
    bucket_starts: Ints
    bucket_rows: Ints


def fingerprint(name: str) -> int:
    """32 bits that are the same in every process and under every model."""
    return crc32(name.encode())


def pack_texts(texts: Sequence[str]) -> Texts:
    encoded = [text.encode() for text in texts]
    starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return Texts(np.frombuffer(b"".join(encoded), np.uint8), starts)


def unpack_texts(texts: Texts) -> list[str]:
    utf8 = texts.utf8.tobytes()
    return [utf8[start:stop].decode() for start, stop in pairwise(texts.starts.tolist())]


def pack_vocabulary(names: Sequence[str]) -> Vocabulary:
    bucket_count = 2 * len(names) + 1
    buckets = np.fromiter(map(fingerprint, names), np.int64, len(names)) % bucket_count
    starts = np.zeros(bucket_count + 1, np.int32)
    np.cumsum(np.bincount(buckets, minlength=bucket_count), out=starts[1:])
    return Vocabulary(
        pack_texts(names), starts, np.argsort(buckets, kind="stable").astype(np.int32)
    )


class LiveTexts:
    """Packed texts under those set since. A row that was never set is empty."""

    def __init__(self, packed: Texts) -> None:
        self._utf8, self._starts = packed.utf8.data, packed.starts.data
        self._packed_count = len(packed.starts) - 1
        self._later: dict[int, str] = {}

    def __getitem__(self, row: int) -> str:
        if row in self._later or row >= self._packed_count:
            return self._later.get(row, "")
        return str(self._utf8[self._starts[row] : self._starts[row + 1]], "utf-8")

    def __setitem__(self, row: int, text: str) -> None:
        self._later[row] = text


class LiveVocabulary(LiveTexts):
    """Looks ids up both ways, and gives a new id the next row."""

    def __init__(self, packed: Vocabulary) -> None:
        super().__init__(packed.texts)
        self._bucket_starts, self._bucket_rows = packed.bucket_starts.data, packed.bucket_rows.data
        self._bucket_count = len(packed.bucket_starts) - 1
        self._added: dict[str, int] = {}
        self._remembered: dict[str, int] = {}
        self._added_by_fingerprint: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return self._packed_count + len(self._added)

    def row(self, name: str) -> int:
        if (found := self._remembered.get(name)) is not None:
            return found
        encoded, starts = name.encode(), self._starts
        bucket = crc32(encoded) % self._bucket_count
        for row in self._bucket_rows[self._bucket_starts[bucket] : self._bucket_starts[bucket + 1]]:
            if self._utf8[starts[row] : starts[row + 1]] == encoded:
                if len(self._remembered) < ROWS_REMEMBERED:
                    self._remembered[name] = row
                return row
        return self._added.get(name, UNKNOWN)

    def rows(self, names: Sequence[str]) -> Ints:
        remembered = self._remembered.get
        return np.array([remembered(name) or self.row(name) for name in names], np.int32)

    def add(self, name: str) -> int:
        row = self.row(name)
        if row == UNKNOWN:
            row = self._added[name] = len(self)
            self._added_by_fingerprint.setdefault(fingerprint(name), []).append(row)
            self[row] = name
        return row

    def rows_with_fingerprint(self, wanted: int) -> list[int]:
        bucket = wanted % self._bucket_count
        packed = self._bucket_rows[self._bucket_starts[bucket] : self._bucket_starts[bucket + 1]]
        found = [row for row in packed if fingerprint(self[row]) == wanted]
        return found + self._added_by_fingerprint.get(wanted, [])
