"""Items like an item: what the same people pick, what comes next, and what is described alike."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats
from app.data.changes import Kind
from app.data.graph import ACTIONS, ACTORS, DISMISSED, RATED, UNKNOWN, Graph
from app.data.live import LiveCommunity
from app.data.rows import read_row
from app.jit.pinning import pinned
from app.recommend.content.live import LiveContent
from app.recommend.explain import MOST_REASONS, SMALLEST_WEIGHT, Reason
from app.recommend.features.declared import Features
from app.recommend.orders import Audience, rank
from app.recommend.orders.audience import Scored
from app.recommend.pipeline import Query, Ranked, Recommender
from app.recommend.sorting import best_places
from app.rules import now_microseconds

LEAST_NOVELTY = 0.3  # in retrieval
NOVELTY_PENALTY = 0.2
POOL = 50  # the most similar items, among which a viewer's taste or another order chooses
TASTE_WEIGHT = 1.0  # against similarity, each in units of its spread in the pool


def is_known(live: LiveCommunity, content: LiveContent, item: int) -> bool:
    return content.has_entry(item) or len(read_row(live.graph, ACTORS, item)[0]) > 0


def without_met(graph: Graph, viewer: int, query: Query) -> Query:
    """The search runs as the item's own visitor, so the gate would not know the viewer."""
    if viewer == UNKNOWN:
        return query
    relations = (RATED if query.repeats else ACTIONS, DISMISSED)
    met = [read_row(graph, relation, viewer)[0] for relation in relations]
    return query._replace(excluded=np.concatenate([query.excluded, *met]))


def find_similar(
    recommender: Recommender, live: LiveCommunity, item_id: str, query: Query
) -> Scored:
    with live.visitor(UNKNOWN, [(Kind.EVENT, "", item_id, ("", now_microseconds()))]) as seed:
        count = max(query.count, POOL)
        search = query._replace(
            count=count, novelty=max(query.novelty, LEAST_NOVELTY), by_content=True
        )
        recommender.read(None, live.graph, seed)
        items = np.sort(recommender.retrieve(live.graph, seed, search))
        found = recommender.describe(None, live.graph, items)
    scores = np.empty(len(items), np.float32)
    has_trained = _score(found.rows, float(query.novelty), scores)
    if has_trained and query.candidates is None:
        recommender.content.place(live.graph, items, found.rows, scores, query.shown, True)
    best = best_places(scores, count)
    return items[best], scores[best]


@pinned
def _score(rows: Sequence[Features], novelty: float, scores: Floats) -> bool:
    """From the features of someone who has just met the one item. Tells whether any has factors."""
    has_trained = False
    for at in range(len(rows)):
        row = rows[at]
        links = 0.3 * (row.ease_share + row.like_ease_share)
        links += 0.2 * (row.together_share + row.medium_next_share) + 0.05 * row.co_actors_share
        content = 0.5 * row.category_match + 0.15 * row.text_audience + 0.4 * row.text_overlap
        if row.taste_cosine == 0:  # either item has no factors, so content speaks for them too
            content += 0.6 * row.text_audience + 0.8 * row.text_overlap**2
        has_trained |= row.taste_cosine != 0
        fame = (0.01 - NOVELTY_PENALTY * novelty) * row.popularity
        scores[at] = row.last_item_cosine + links + content + fame
    return has_trained


def rank_similar(viewer: Audience, query: Query, similar: Scored) -> Ranked:
    items, scores = similar
    if query.order != "best":
        return rank(viewer, query._replace(candidates=items))
    if viewer.read() and len(items) > 1:
        own = viewer.best(Query(len(items), repeats=query.repeats, candidates=items))
        taste = np.empty_like(scores)
        taste[np.argsort(items)] = own.scores[np.argsort(own.items)]
        taste = np.clip((taste - taste.mean()) / (taste.std() + 1e-6), -2, 2)
        scores = scores + TASTE_WEIGHT * (scores.std() + 1e-3) * taste
    best = best_places(scores, query.count)
    return viewer.ranked(items[best], scores[best])


def with_similarity(reasons: list[list[Reason]], seed: int) -> list[list[Reason]]:
    """The list rests on similarity, so that leads, with the weight of the strongest other."""
    return [
        [Reason("similar_item", own[0].weight if own else SMALLEST_WEIGHT, [seed]), *own][
            :MOST_REASONS
        ]
        for own in reasons
    ]
