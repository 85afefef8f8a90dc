"""Lists as the service builds them, with what the user went on to do marked."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import Flags, Floats, Ints, Longs
from app.data import graph as relations
from app.data.dataset import Actions
from app.data.graph import ACTIONS, KIND_MASK, Graph
from app.data.live_graph import LiveGraph
from app.data.patching import COPY_ROW, EDIT
from app.data.rows import read_entries
from app.rating.factors import FactorModel
from app.recommend import Query, Ranker, Recommender
from app.recommend.config import CONFIG
from app.recommend.features.declared import FEATURES
from trainer.evaluation.replay import ListSplit, as_edits, play
from trainer.run import Run

LIST_WIDTH = 56  # the picks, and a sample of the other candidates
# Where everyone has a long history, the reranker would never meet a newcomer without these.
NEWCOMER_SHARE = 0.1
NEWCOMER_HISTORIES = (0, 1, 1, 2, 3, 5, 8)
# Filters and deep pages reach far past the usual candidates; these lists teach the order there.
RANDOM_ITEMS_SHARE = 0.04
# What a user picks after the moment in question still says something of what they wanted then.
LATER_WEIGHT = 0.25
LATER_FADE = 0.8
LATER_LIMIT = 12
STRETCHES = 2


class Examples(NamedTuple):
    """Indexed by list and position. Each list holds a pick, and may be padded."""

    features: Floats
    picks: Floats  # how much it counts that the user picked the item, liked or not
    ratings: Floats  # of the picks, normalised
    offsets: Floats  # the log of how many candidates each stands for; −∞ for padding
    weights: Floats  # per list


class Teacher(NamedTuple):
    ranker: Ranker
    model: FactorModel | None
    public_ratings: bool


def collect_examples(teacher: Teacher, split: ListSplit, run: Run) -> list[Examples]:
    stretches = np.array_split(np.arange(len(split.probes.users)), STRETCHES)
    return run.threads.each(partial(_build_lists, teacher, split, run), stretches)


def _build_lists(teacher: Teacher, split: ListSplit, run: Run, chosen: Longs) -> Examples:
    recommender, model = Recommender(teacher.ranker, teacher.public_ratings), teacher.model
    shape, wanted, probes = (len(chosen), LIST_WIDTH), split.wanted, split.probes
    examples = Examples(
        np.zeros((*shape, len(FEATURES)), np.float32),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.full(shape, -np.inf, np.float32),
        np.zeros(len(chosen), np.float32),
    )
    random = np.random.default_rng(chosen[:1])
    picks, ratings = np.zeros((2, split.train.item_count), np.float32)
    worth = teacher.ranker.site.worth[wanted.stamps & KIND_MASK]
    later = LATER_WEIGHT * LATER_FADE ** np.arange(LATER_LIMIT)
    # Visits start far less often than they go on, and matter as much.
    kind_counts = np.bincount(probes.kinds)
    weights = np.sqrt(kind_counts.max(initial=0) / np.maximum(kind_counts, 1)).clip(max=4)
    count = 0
    for done, (probe, live) in enumerate(play(split, chosen)):
        user = row = int(probes.users[probe])
        start, stop = probes.starts[probe], probes.stops[probe]
        end = min(probes.ends[probe], stop + LATER_LIMIT)
        query, luck = Query(1), random.random()
        if luck < NEWCOMER_SHARE:
            met = read_entries(live.graph, ACTIONS, user)[0].copy()
            if len(met) > 2 * max(NEWCOMER_HISTORIES):
                is_dated = split.is_replay
                row, query = _as_newcomer(live, user, is_dated, random), Query(1, excluded=met)
        elif luck < NEWCOMER_SHARE + RANDOM_ITEMS_SHARE:
            offered = random.integers(len(picks), size=CONFIG.candidates, dtype=np.int32)
            offered[0] = wanted.items[random.integers(start, stop)]
            query = Query(1, candidates=offered)
        graph, own = live.graph, wanted.items[start:end]
        recommender.read(model, graph, row, user)
        items = recommender.retrieve(graph, row, query)
        picks[own], ratings[own] = worth[start:end], wanted.values[start:end]
        if end > stop:
            picks[own[stop - start :]] *= later[: end - stop]
        is_pick = picks[items] > 0
        if pick_count := int(np.count_nonzero(is_pick)):
            kept, others = _sample(items, is_pick, pick_count, random), len(items) - pick_count
            held, kept_picks = slice(len(kept)), min(pick_count, LIST_WIDTH // 2)
            examples.features[count, held] = recommender.describe(model, graph, kept).features
            examples.picks[count, held], examples.ratings[count, held] = picks[kept], ratings[kept]
            examples.offsets[count, held] = np.log(max(others, 1) / max(len(kept) - kept_picks, 1))
            examples.offsets[count, :kept_picks] = np.log(pick_count / kept_picks)
            examples.weights[count] = weights[probes.kinds[probe]]
            count += 1
        picks[own] = 0
        live.clear_visitor()
        if done % 1000 == 0:
            run.report(done / len(chosen))
    return Examples._make(column[:count] for column in examples)


def _sample(items: Ints, is_pick: Flags, pick_count: int, random: np.random.Generator) -> Ints:
    """The picks first, up to half of the list."""
    order = (random.random(len(items)) - is_pick).argsort()
    if pick_count > LIST_WIDTH // 2:
        order = np.delete(order, slice(LIST_WIDTH // 2, pick_count))
    return items[order[:LIST_WIDTH]]


def _as_newcomer(live: LiveGraph, user: int, is_dated: bool, random: np.random.Generator) -> int:
    """A visitor's row with the user's edges and just a few of their actions."""
    graph: Graph = live.graph
    items, values, stamps = read_entries(graph, ACTIONS, user)
    length = NEWCOMER_HISTORIES[random.integers(len(NEWCOMER_HISTORIES))]
    order = np.arange(len(items))[::-1] if is_dated else random.permutation(len(items))
    actions = Actions(np.full(len(items), live.visitor, np.int32), items, values, stamps)
    edges = [
        (COPY_ROW, relation, live.visitor, user, 0, 0)
        for relation in (relations.TRUSTS, relations.TRUSTED_BY)
    ]
    live.edit(np.append(np.array(edges, EDIT), as_edits(actions.where(order[:length]), graph)))
    return live.visitor
