"""Lists as the service would build them, with the held-out ratings marked."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import Csr, Flags, Floats, Ints, Longs
from app.data.graph import RATED, RELATION_COUNT, Graph
from app.rating.factors import FactorModel
from app.recommend.lists import SHORTLIST_SIZE, Query, rank
from app.recommend.ranker import LIKE, Ranker, approval_scale
from app.recommend.signals import SIGNAL_COUNT
from trainer.evaluation.splits import Holdout
from trainer.run import Run

# Where everyone has a long history, the blend would never meet a newcomer without these.
NEWCOMER_SHARE = 0.15
NEWCOMER_HISTORIES = (0, 1, 1, 2, 3, 5, 8)
# Filters and deep pages reach far past the usual shortlist; these lists teach the order there.
RANDOM_ITEMS_SHARE = 0.05
USERS_PER_TASK = 250


class Examples(NamedTuple):
    """Indexed by list and position. Each list holds a pick, and may be padded."""

    signals: Floats
    picked: Flags  # rated, well or badly
    liked: Flags
    present: Flags


def collect_examples(
    ranker: Ranker, model: FactorModel, split: Holdout, user_limit: int, run: Run
) -> Examples:
    data, test = split
    origin, slope = approval_scale(ranker, *data.scale)
    approvals = test._replace(values=(test.values - origin) * slope)
    picks = approvals.where((test.sources >= 0) & (test.targets >= 0)).by_source(data.user_count)
    generator = np.random.default_rng(len(test.values))
    users = generator.permutation(np.flatnonzero(np.diff(picks.starts)))[:user_limit]
    # What is withdrawn today still shows what people pick.
    graph = data.graph._replace(listable=np.ones(data.item_count, np.bool_))
    newcomers = users[: int(NEWCOMER_SHARE * len(users))]
    lengths = np.diff(data.by_user.starts)
    newcomers = newcomers[lengths[newcomers] > 2 * max(NEWCOMER_HISTORIES)]
    kinds = [
        (graph, users, False),
        (_with_short_histories(graph, data.by_user, newcomers, generator), newcomers, False),
        (graph, users[::-1][: int(RANDOM_ITEMS_SHARE * len(users))], True),
    ]
    tasks = [
        (seen, chosen[first : first + USERS_PER_TASK], at_random)
        for seen, chosen, at_random in kinds
        for first in range(0, len(chosen), USERS_PER_TASK)
    ]
    build = partial(_build_lists, ranker, model, data.by_user, picks)
    parts = [_no_examples(0), *run.threads.each(build, tasks)]
    run.report(1.0)
    return join_examples(parts)


def join_examples(parts: list[Examples]) -> Examples:
    return Examples(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _no_examples(count: int) -> Examples:
    shape = (count, SHORTLIST_SIZE)
    return Examples(np.zeros((*shape, SIGNAL_COUNT), np.float32), *np.zeros((3, *shape), np.bool_))


def _build_lists(
    ranker: Ranker, model: FactorModel, rated: Csr, picks: Csr, task: tuple[Graph, Longs, bool]
) -> Examples:
    graph, users, at_random = task
    generator = np.random.default_rng(users[0])
    examples = _no_examples(len(users))
    approvals = np.full(len(graph.listable), -np.inf, np.float32)
    for at, user in enumerate(users.tolist()):
        wanted, candidates = _columns(picks, user), None
        if at_random:
            candidates = generator.integers(len(approvals), size=SHORTLIST_SIZE, dtype=np.int32)
            candidates[0] = generator.choice(wanted)
        query = Query(SHORTLIST_SIZE, excluded=_columns(rated, user), candidates=candidates)
        items, numbers, _ = rank(ranker, model, graph, user, query, oversampling=1)
        approvals[wanted] = picks.values[picks.starts[user] : picks.starts[user + 1]]
        examples.signals[at, : len(items)] = numbers[2:].T
        examples.picked[at, : len(items)] = approvals[items] > -np.inf
        examples.liked[at, : len(items)] = approvals[items] >= LIKE
        examples.present[at, : len(items)] = True
        approvals[wanted] = -np.inf
    useful = examples.picked.any(axis=1)
    return Examples._make(column[useful] for column in examples)


def _columns(rows: Csr, row: int) -> Ints:
    return rows.columns[rows.starts[row] : rows.starts[row + 1]]


def _with_short_histories(
    graph: Graph, rated: Csr, users: Longs, generator: np.random.Generator
) -> Graph:
    """Patch these users' rows down to a few of their ratings."""
    room = max(NEWCOMER_HISTORIES)
    patches = np.zeros((users.max(initial=-1) + 1, RELATION_COUNT, 3), np.int32)
    entries = np.zeros((len(users), room), np.int64)
    for at, user in enumerate(users):
        length, (first, last) = generator.choice(NEWCOMER_HISTORIES), rated.starts[user : user + 2]
        entries[at, :length] = first + np.sort(generator.choice(last - first, length, False))
        patches[user, RATED] = at * room, length, room
    kept = entries.ravel()
    return graph._replace(
        patches=patches, patch_columns=rated.columns[kept], patch_values=rated.values[kept]
    )
