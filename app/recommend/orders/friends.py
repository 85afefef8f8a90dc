"""What the people whom a user trusts have liked lately.

As in `retrieval/votes.py`, an item's strongest private vote counts for no more than its other
votes together, so one person's actions never show through by themselves.
"""

import numpy as np

from app.data.graph import ACTIONS, DAY, KIND_BITS, KIND_MASK, RATING
from app.data.likes import LIKE
from app.data.rows import read_entries
from app.recommend.orders.audience import Audience, Scored
from app.recommend.pipeline import NO_ROWS, Query

LATEST_ACTIONS = 200  # of each trustee
HALF_WEIGHT_DAYS = 14


def rank_friends(audience: Audience, query: Query) -> Scored:
    graph, context = audience.live.graph, audience.recommender.context[0]
    trustees = context["friends"][: context["trustee_count"]].tolist()
    if not trustees:
        return NO_ROWS, np.empty(0)
    rows = [
        [part[-LATEST_ACTIONS:] for part in read_entries(graph, ACTIONS, person)]
        for person in trustees
    ]
    items, ratings, stamps = map(np.concatenate, zip(*rows, strict=True))
    kinds = stamps & KIND_MASK
    days = np.maximum(audience.now() - (stamps >> KIND_BITS), 0) / DAY
    lengths = [len(row[0]) for row in rows]
    trust = np.repeat(context["friend_weights"][: len(trustees)], lengths) * (ratings >= LIKE)
    trust *= np.repeat(trustees, lengths) != audience.identity
    votes = trust * audience.recommender.ranker.site.worth[kinds] / (1 + days / HALF_WEIGHT_DAYS)

    items, places = np.unique(items, return_inverse=True)
    strongest = np.zeros(len(items))
    np.maximum.at(strongest, places, votes * ~(context["public_ratings"] & (kinds == RATING)))
    sums = np.bincount(places, votes, len(items))
    scores = np.minimum(sums, 2 * (sums - strongest))
    shown = audience.eligible(query, items[scores > 0])
    return audience.top(query, shown, scores[items.searchsorted(shown)])
