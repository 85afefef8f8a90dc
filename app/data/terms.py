"""What is written about items, as hashed terms. It needs no dictionary, so any script works."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np

from app.arrays import Bytes, Flags, Ints, Longs
from app.data.details import unpack_details
from app.jit.compiled import inner, kernel

BUCKET_BITS = 18
BUCKETS = 1 << BUCKET_BITS
FIELDS = TAGS, TITLE, BODY = range(3)  # tags are categories and attributes, each taken whole
TERM_LIMIT = 320  # for one item
TAG_LIMIT = 96
TITLE_LIMIT, BODY_LIMIT = 120, 1200  # characters
ITEMS_AT_ONCE = 4096
_UNDATED = -1

# A character of a script that is written without spaces counts as a word.
_SEPARATOR, _LETTER, _UNSPACED = range(3)
_UNSPACED_BLOCKS = (
    (0x0E00, 0x0F00),  # Thai and Lao
    (0x1000, 0x10A0),  # Myanmar
    (0x1780, 0x1800),  # Khmer
    (0x3000, 0xA000),  # Chinese and Japanese
)
_MIXER = 0x2545F4914F6CDD1D
_WORD, _PAIR, _TRIGRAM, _TAG = range(1, 5)  # the hash of each kind starts differently


class Terms(NamedTuple):
    """For each of several items, its distinct terms."""

    starts: Longs
    codes: Ints  # the field, over the bucket
    posted_at: Longs  # per item


@dataclass(frozen=True)
class Descriptions:
    """By item."""

    titles: Sequence[str]
    details: Sequence[str]
    categories: Sequence[Sequence[str]]

    @cached_property
    def terms(self) -> Terms:
        items = zip(self.titles, self.details, self.categories, strict=True)
        parts = [read_terms(some) for some in batched(items, ITEMS_AT_ONCE, strict=False)]
        starts, codes, times = zip(read_terms([]), *parts, strict=True)
        lengths = np.concatenate([[0], *map(np.diff, starts)])
        return Terms(np.cumsum(lengths), np.concatenate(codes), np.concatenate(times))


def read_terms(items: Iterable[tuple[str, str, Sequence[str]]]) -> Terms:
    """From each item's title, packed details and categories."""
    texts, times = [], []
    for title, packed, categories in items:
        details = unpack_details(packed)
        tags, body = sorted(categories), [details.get("description", "")]
        for name, value in sorted(details.get("attributes", {}).items()):
            tags += [f"{name}={label}" for label in _labels(value)]
            if isinstance(value, str) and " " in value:
                body.append(value)
        fields = (*tags[:TAG_LIMIT], title[:TITLE_LIMIT], " ".join(body)[:BODY_LIMIT], "")
        texts.append(unicodedata.normalize("NFKC", "\0".join(fields)).casefold())
        described_at = details.get("described_at", _UNDATED)
        times.append(min(details.get("created_at", described_at), described_at))
    points = np.frombuffer(bytearray("".join(texts), "utf-32-le"), np.int32)
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
    starts, codes = np.zeros(len(texts) + 1, np.int64), np.empty(len(texts) * TERM_LIMIT, np.int32)
    _hash_items(points, ends, _character_classes(), np.zeros(BUCKETS, np.bool_), starts, codes)
    return Terms(starts, codes[: starts[-1]].copy(), np.array(times, np.int64))


def _labels(value: str | float | list[str]) -> Iterator[str]:
    """A number is rounded twice, so that near ones share a label."""
    if isinstance(value, list):
        yield from value
    elif isinstance(value, str | bool):
        yield str(value)
    else:
        yield from (f"{value:.3g}", f"about {value:.1g}")


@cache
def _character_classes() -> Bytes:
    """For the basic plane. Its last entry stands for all beyond: rare ideographs, and emoji."""
    kinds = (unicodedata.category(chr(point))[0] in "LMN" for point in range(1 << 16))
    classes = np.fromiter(kinds, np.uint8)
    for first, stop in _UNSPACED_BLOCKS:
        classes[first:stop] *= _UNSPACED
    classes[-1] = _UNSPACED
    return classes


@inner
def mix(state: int, value: int) -> int:
    mixed = (state + value) * _MIXER
    return mixed ^ (mixed >> 32)


@inner
def _add(term: int, field: int, seen: Flags, own: Ints, count: int) -> int:
    bucket = mix(term, term >> 16) & (BUCKETS - 1)
    if seen[bucket] or count == len(own):
        return count
    seen[bucket], own[count] = True, field << BUCKET_BITS | bucket
    return count + 1


@kernel
def _hash_items(
    points: Ints, ends: Longs, classes: Bytes, seen: Flags, starts: Longs, codes: Ints
) -> None:
    """An item's text is its tags, its title and its body, each ended by NUL.

    A title gives its words, pairs of words and character trigrams, and a body only its words.
    """
    first = 0
    for item in range(len(ends)):
        own, count = codes[starts[item] : starts[item] + TERM_LIMIT], np.int64(0).item()
        left = 0
        for at in range(first, ends[item]):
            left += points[at] == 0
        word = former = trigram = 0
        for at in range(first, ends[item]):
            point, field = np.int64(points[at]).item(), max(BODY + 1 - left, TAGS)
            kind = classes[min(point, len(classes) - 1)]
            if field == TAGS:
                if point == 0:
                    count = _add(word, field, seen, own, count)
                word = mix(word if word else _TAG, point)
            else:
                if kind != _SEPARATOR:
                    word = mix(word if word else _WORD, point)
                is_whole = kind == _UNSPACED or (
                    kind == _LETTER and classes[min(points[at + 1], len(classes) - 1)] != _LETTER
                )
                if field == TITLE and kind != _SEPARATOR:
                    # The last three characters, with a blank after each word that has spaces
                    for added in range(1 + (is_whole and kind == _LETTER)):
                        trigram = (trigram & (1 << 42) - 1) << 21 | (0 if added else point)
                        if trigram >> 21:
                            count = _add(mix(_TRIGRAM, trigram), field, seen, own, count)
                if is_whole:
                    count = _add(word, field, seen, own, count)
                    if former and (field == TITLE or kind == _UNSPACED):
                        count = _add(mix(mix(_PAIR, former), word), field, seen, own, count)
                    word, former = 0, word
            if point == 0:
                word, former, left = 0, 0, left - 1
        for code in own[:count]:
            seen[code & (BUCKETS - 1)] = False
        starts[item + 1], first = starts[item] + count, ends[item]
