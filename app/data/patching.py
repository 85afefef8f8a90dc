"""Editing a graph. A row is copied into the patch when it is first written to.

An edit names one entry of a relation that users write. The mirror relation, the actions and the
trends follow from it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Flags
from app.data.graph import (
    ACTION_COUNT,
    ACTIONS,
    ACTORS,
    BLOCKS,
    CATEGORIES,
    EVENTS,
    KIND_BITS,
    KIND_MASK,
    NEVER,
    RATED,
    RATERS,
    RATING,
    RATING_COUNT,
    RECENT,
    REPEAT_STEPS,
    TRUSTS,
    USED,
    VERSION,
    WANTED,
    Graph,
    degree,
    entries,
    seek,
)
from app.data.trends import ESTABLISHED_FROM, RECENT_LIMIT, count_action, move_windows, trend_weight
from app.jit.borrowing import small_step, step, whole
from app.jit.pinning import pinned

SET, REMOVE, COPY_ROW = range(3)  # COPY_ROW takes the whole row that `column` names
EDIT = np.dtype(
    [(name, np.int64) for name in ("verb", "relation", "row", "column", "stamp")]
    + [("value", np.float64)]
)
type Edits = NDArray[Any]  # of EDIT


@pinned
def edit_while_room(graph: Graph, catalogued: Flags, edits: Edits) -> int:
    """Returns how many edits were made. The last row is a visitor's: nothing links back to it."""
    done = whole(0)
    for edit in edits:
        is_stored = edit["row"] != len(graph.patches) - 1
        if edit["verb"] == COPY_ROW:
            fitted = _copy_row(graph, edit["relation"], edit["row"], edit["column"])
        elif edit["relation"] == RATED or edit["relation"] == EVENTS:
            fitted = _edit_action(graph, edit, is_stored)
            if is_stored and not catalogued[edit["column"]]:
                graph.listable[edit["column"]] = degree(graph, ACTORS, edit["column"]) > 0
        else:
            fitted = _edit_link(graph, edit, is_stored)
        if not fitted:
            break
        done += 1
    move_windows(graph)
    return done


@step
def _edit_link(graph: Graph, edit: Any, is_stored: bool) -> bool:
    """A mirror's number is one more than its relation's."""
    relation, index, column = edit["relation"], edit["row"], edit["column"]
    mirrored = is_stored and relation in (RATED, TRUSTS, CATEGORIES, BLOCKS)
    if not _reserve(graph, relation, index, whole(1)):
        return False
    if mirrored and not _reserve(graph, relation + 1, column, whole(1)):
        return False
    for side in range(1 + mirrored):
        columns, values, stamps = entries(graph, relation + side, index)
        stamp = edit["stamp"] if edit["verb"] == SET else NEVER
        at, is_there = seek(columns, stamps, relation + side, column, stamp)
        if relation == EVENTS and is_there:
            kind = max(stamp & KIND_MASK, stamps[at] & KIND_MASK)
            stamp = max(stamp, stamps[at]) & ~KIND_MASK | kind
        stop = at + is_there
        while edit["verb"] == REMOVE and stop < len(columns) and columns[stop] == column:
            stop += 1
        if relation + side == RATERS:
            graph.ledger[RATING_COUNT] += (edit["verb"] == SET) - is_there
            gained = np.float32(edit["value"]) if edit["verb"] == SET else 0.0
            graph.item_totals[index] += gained - (values[at] if is_there else 0.0)
        _splice(graph, relation + side, index, at, stop, whole(edit["verb"] == SET))
        if edit["verb"] == SET:
            _put(graph, relation + side, index, at, column, edit["value"], stamp)
        index, column = column, index
    return True


@step
def _edit_action(graph: Graph, edit: Any, is_stored: bool) -> bool:
    user, item, one = edit["row"], edit["column"], whole(1)
    if not _reserve(graph, ACTIONS, user, one):
        return False
    if is_stored and not (
        _reserve(graph, ACTORS, item, one)
        and _reserve(graph, RECENT, whole(0), whole(ESTABLISHED_FROM))
    ):
        return False
    before = _action(graph, user, item)
    if not _edit_link(graph, edit, is_stored):
        return False
    now, count = _action(graph, user, item), degree(graph, ACTIONS, user)
    if now == before:
        return True
    # When an account becomes established, or stops being so, all that it did is weighed anew.
    new_count = count + (now[1] != NEVER) - (before[1] != NEVER)
    crosses = (count >= ESTABLISHED_FROM) != (new_count >= ESTABLISHED_FROM)
    graph.ledger[VERSION] += is_stored
    graph.ledger[ACTION_COUNT] += is_stored * (new_count - count)
    for sign in (-1, 1):
        value, stamp = now if sign > 0 else before
        if stamp != NEVER:
            _file(graph, ACTIONS, user, item, value, stamp, sign)
            if is_stored:
                _file(graph, ACTORS, item, user, value, stamp, sign)
                _weigh(graph, item, value, stamp, new_count if sign > 0 else count, sign)
        if is_stored and crosses and sign < 0:
            items, values, stamps = entries(graph, ACTIONS, user)
            for at in range(len(items)):
                for turn in (-1, 1):
                    weighed_as = new_count if turn > 0 else count
                    _weigh(graph, whole(items[at]), float(values[at]), stamps[at], weighed_as, turn)
    return True


@step
def _action(graph: Graph, user: int, item: int) -> tuple[float, int]:
    """The normalised rating and the stamp of a pair; NEVER if the user has not met the item."""
    items, _, stamps = entries(graph, EVENTS, user)
    at, stamp, kind = seek(items, stamps, EVENTS, item, NEVER)[0], NEVER, RATING
    first = at
    while at < len(items) and items[at] == item:
        stamp, kind = stamps[at] & ~KIND_MASK, max(kind, stamps[at] & KIND_MASK)
        at += 1
    repeats = min(at - first - 1, REPEAT_STEPS)
    items, ratings, stamps = entries(graph, RATED, user)
    at, is_rated = seek(items, stamps, RATED, item, NEVER)
    if is_rated:
        return float(np.float32((ratings[at] - graph.origin) * graph.slope)), max(stamp, stamps[at])
    return 1 + repeats / REPEAT_STEPS, stamp | kind


@step
def _weigh(graph: Graph, item: int, value: float, stamp: int, action_count: int, sign: int) -> None:
    weight, time = float(trend_weight(value, action_count)), stamp >> KIND_BITS
    stamps = entries(graph, RECENT, whole(0))[2]
    is_recent = sign < 0 or len(stamps) < RECENT_LIMIT or time > stamps[0] >> KIND_BITS
    is_recent = is_recent and _file(graph, RECENT, whole(0), item, weight, stamp, sign)
    count_action(graph, item, time if is_recent else NEVER, weight, sign)


@step
def _file(
    graph: Graph, relation: np.int64, index: int, column: int, value: float, stamp: int, sign: int
) -> bool:
    """Adds an entry to a row in order of time, or with a negative sign takes it out if it can."""
    columns, values, stamps = entries(graph, relation, index)
    at, _ = seek(columns, stamps, relation, column, stamp)
    if sign > 0:
        _splice(graph, relation, index, at, at, whole(1))
        _put(graph, relation, index, at, column, value, stamp)
        return True
    while at < len(columns) and columns[at] == column and stamps[at] <= stamp | KIND_MASK:
        if values[at] == value and stamps[at] == stamp:
            _splice(graph, relation, index, at, at + 1, whole(0))
            return True
        at += 1
    return False


@small_step
def _put(
    graph: Graph, relation: np.int64, index: int, at: int, column: int, value: float, stamp: int
) -> None:
    columns, values, stamps = entries(graph, relation, index)
    columns[at], values[at], stamps[at] = column, value, stamp


@step
def _splice(graph: Graph, relation: np.int64, index: int, at: int, stop: int, gap: int) -> None:
    """Replaces the entries from `at` to `stop` of a patched row with a gap."""
    span = graph.patches[index, relation]
    shift, count, first = at + gap - stop, span[1] - stop, span[0] + stop
    for moved in range(count if shift else 0):
        source = np.uint64(first + (moved if shift < 0 else count - 1 - moved))
        target = np.uint64(np.int64(source) + shift)
        graph.patch_columns[target] = graph.patch_columns[source]
        graph.patch_values[target] = graph.patch_values[source]
        graph.patch_stamps[target] = graph.patch_stamps[source]
    span[1] += shift


@step
def _reserve(graph: Graph, relation: np.int64, index: int, extra: int) -> bool:
    """Moves the row to where it has room for more entries, unless the patch is full."""
    span = graph.patches[index, relation]
    if span[2] > 0 and span[1] + extra <= span[2]:
        return True
    columns, values, stamps = entries(graph, relation, index)
    start, room = graph.ledger[USED], (len(columns) + extra) * 3 // 2 + 3
    graph.ledger[WANTED] = start + room
    if start + room > len(graph.patch_columns):
        return False
    span[0], span[1], span[2], graph.ledger[USED] = start, len(columns), room, start + room
    graph.patched[index] |= 1 << relation
    for at in range(len(columns)):
        _put(graph, relation, index, at, columns[at], values[at], stamps[at])
    return True


@step
def _copy_row(graph: Graph, relation: np.int64, index: int, source: int) -> bool:
    columns, values, stamps = entries(graph, relation, source)
    graph.patches[index, relation, 1] = 0
    if not _reserve(graph, relation, index, len(columns)):
        return False
    graph.patches[index, relation, 1] = len(columns)
    for at in range(len(columns)):
        _put(graph, relation, index, at, columns[at], values[at], stamps[at])
    return True
