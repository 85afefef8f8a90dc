"""Lists of items and of people, by row numbers, computed from the live graph."""

from app.engine.ranking.lists import Query, Ranked, recommend
from app.engine.ranking.ranker import Ranker, untrained_ranker, without_users
from app.engine.ranking.reasons import Reason, explain
from app.engine.ranking.similar import similar_items, similar_users

__all__ = [
    "Query",
    "Ranked",
    "Ranker",
    "Reason",
    "explain",
    "recommend",
    "similar_items",
    "similar_users",
    "untrained_ranker",
    "without_users",
]
