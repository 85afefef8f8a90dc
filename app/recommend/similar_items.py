"""Items like an item: what the same people pick, what comes next, and what is described alike."""

import numpy as np

from app.data.changes import Kind
from app.data.graph import ACTIONS, ACTORS, DISMISSED, RATED, UNKNOWN, Graph
from app.data.live import LiveCommunity
from app.data.rows import read_row
from app.recommend.content.live import LiveContent
from app.recommend.explain import MOST_REASONS, SMALLEST_WEIGHT, Reason
from app.recommend.features.declared import FEATURES
from app.recommend.orders import Audience, rank
from app.recommend.orders.audience import Scored
from app.recommend.pipeline import Query, Ranked, Recommender
from app.recommend.sorting import best_places
from app.rules import now_microseconds

# Over the features of someone who has just met the one item. Popularity hardly counts.
_WEIGHTS = {
    "last_item_cosine": 1.0,
    "ease_share": 0.3,
    "like_ease_share": 0.3,
    "together_share": 0.2,
    "medium_next_share": 0.2,
    "co_actors_share": 0.3,
    "category_match": 0.5,
    "text_audience": 0.15,
    "text_overlap": 0.4,
    "popularity": 0.01,
}
_SIMILARITY = np.array([_WEIGHTS.get(name, 0) for name in FEATURES], np.float32)
LEAST_NOVELTY = 0.3  # in retrieval
NOVELTY_PENALTY = 0.2
POOL = 50  # the most similar items, among which a viewer's taste or another order chooses
TASTE_WEIGHT = 1.0  # against similarity, each in units of its spread in the pool


def is_known(live: LiveCommunity, content: LiveContent, item: int) -> bool:
    return content.has_entry(item) or len(read_row(live.graph, ACTORS, item)[0]) > 0


def without_met(graph: Graph, viewer: int, query: Query) -> Query:
    """The search runs as the item's own visitor, so the gate would not know the viewer."""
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
    scores = found.features @ _SIMILARITY
    scores -= NOVELTY_PENALTY * query.novelty * found.rows["popularity"]
    rows, is_trained = found.rows, found.rows["taste_cosine"] != 0
    # Where either item has no factors, content speaks for them too.
    scores += ~is_trained * (0.6 * rows["text_audience"] + 0.8 * rows["text_overlap"] ** 2)
    if is_trained.any() and query.candidates is None:
        recommender.content.place(live.graph, items, rows, scores, query.shown, True)
    best = best_places(scores, count)
    return items[best], scores[best]


def rank_similar(viewer: Audience, query: Query, similar: Scored) -> Ranked:
    items, scores = similar
    if query.order != "best":
        return rank(viewer, query._replace(candidates=items))
    if len(items) > 1 and viewer.read():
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
