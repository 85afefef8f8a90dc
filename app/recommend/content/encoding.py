"""From an item's terms to its entry. Training and a newly posted item take this same path."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.arrays import Floats, Ints
from app.data.terms import BUCKET_BITS, BUCKETS, TERM_LIMIT, Terms, mix
from app.jit.borrowing import borrowed, step, whole
from app.jit.compiled import kernel
from app.recommend.content.tables import (
    AUDIENCE,
    KEPT_TERMS,
    RATING_CODE,
    SKETCH,
    Encoder,
    Entry,
)
from app.recommend.records import record_type
from app.recommend.tally import Heap, offer

ENTRY = record_type(Entry)
FIELD_WEIGHTS = (1.0, 1.0, 0.8)  # tags, title and body
# A field is scaled to its weight, unless all that it has is terms that most items share.
FAINT_FIELD = 4.0
FAINT_AUDIENCE = 0.08  # a shorter prediction is mostly chance, and stays short


def encode(encoder: Encoder, terms: Terms, items: Ints) -> tuple[Any, Floats]:
    """The entries and rating codes of these rows of `terms`."""
    entries: Any = np.zeros(len(items), ENTRY)
    codes = np.zeros((len(items), RATING_CODE), np.float32)
    heap = Heap(np.empty(KEPT_TERMS, np.float32), np.empty(KEPT_TERMS, np.int32))
    _encode(encoder, terms, items, heap, np.empty((2, TERM_LIMIT), np.float32), entries, codes)
    return entries, codes


@step
def weigh_terms(rarities: Floats, codes: Ints, weights: Floats) -> None:
    """One item's terms, by inverse document frequency, at a length of 1."""
    first, total = 0, 1e-12
    while first < len(codes):
        field, stop, squares = codes[first] >> BUCKET_BITS, first, 0.0
        while stop < len(codes) and codes[stop] >> BUCKET_BITS == field:
            weights[stop] = rarities[codes[stop] & (len(rarities) - 1)]
            squares += weights[stop] * weights[stop]
            stop += 1
        scale = FIELD_WEIGHTS[field] / np.sqrt(squares + FAINT_FIELD**2)
        for at in range(first, stop):
            weights[at] *= scale
        first, total = stop, total + squares * scale * scale
    for at in range(len(codes)):
        weights[at] /= np.sqrt(total)


@kernel
def _encode(
    encoder: Encoder,
    terms: Terms,
    items: Ints,
    heap: Heap,
    spare: Floats,
    entries: Sequence[Entry],
    rating_codes: Floats,
) -> None:
    encoder, terms, heap, spare = borrowed((encoder, terms, heap, spare))
    for at in range(len(items)):
        item, entry = items[at], entries[at]
        codes = terms.codes[terms.starts[item] : terms.starts[item + 1]]
        entry.item, entry.is_fresh = item, np.int32(terms.posted_at[item] > encoder.fresh_after)
        weigh_terms(encoder.rarities, codes, spare[0])
        _predict(encoder, codes, spare[0], spare[1], entry, borrowed(rating_codes)[at])
        _keep_strongest(codes, spare[0], heap, spare[1], entry)


@step
def _predict(
    encoder: Encoder, codes: Ints, weights: Floats, sums: Floats, entry: Entry, rating_code: Floats
) -> None:
    for k in range(AUDIENCE + 1):
        sums[k] = 0
    for at in range(len(codes)):
        row, weight = encoder.rows[codes[at] & (len(encoder.rows) - 1)], weights[at]
        if row >= 0:
            audience = encoder.audiences[row]
            for k in range(len(audience)):
                sums[k] += weight * audience[k]
            for k in range(RATING_CODE if len(encoder.ratings) else 0):
                rating_code[k] += weight * encoder.ratings[row, k]
    entry.appeal = encoder.usual_appeal + sums[AUDIENCE]
    _store(sums[:AUDIENCE], FAINT_AUDIENCE, entry.vector[:AUDIENCE])


@step
def _keep_strongest(codes: Ints, weights: Floats, heap: Heap, sums: Floats, entry: Entry) -> None:
    held = whole(0)
    for at in range(len(codes)):
        held = offer(heap, held, KEPT_TERMS, weights[at], whole(codes[at] & (BUCKETS - 1)))
    for k in range(SKETCH):
        sums[k] = 0
    for at in range(held):
        bucket, weight = whole(heap.rows[at]), heap.scores[at]
        entry.terms[at], signs = bucket, mix(mix(bucket, whole(1)), bucket)
        for k in range(SKETCH):
            sums[k] += weight if signs >> k & 1 else -weight
    _store(heap.scores[:held], 1e-6, entry.weights[:held])
    _store(sums[:SKETCH], 1e-6, entry.vector[AUDIENCE:])


@step
def _store(values: Floats, faint: float, steps: Any) -> None:
    """At a length of 1, or less if they are faint."""
    squares = faint * faint
    for value in values:
        squares += value * value
    scale = 127 / np.sqrt(squares)
    for k in range(len(values)):
        steps[k] = np.rint(values[k] * scale)
