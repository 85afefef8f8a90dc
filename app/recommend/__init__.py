"""Lists of items and of people, by row numbers, computed from the live graph."""

from app.recommend.lists import Query, Ranked, recommend
from app.recommend.ranker import Ranker, untrained_ranker, without_users
from app.recommend.reasons import Reason, explain
from app.recommend.similar import similar_items, similar_users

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
