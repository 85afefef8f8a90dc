"""Lists of items and of people, by row numbers, computed from the live graph."""

from app.engine.ranking.lists import (
    Query,
    Ranked,
    Reason,
    explain,
    recommend,
    similar_items,
    similar_users,
)
from app.engine.ranking.ranker import Ranker, untrained_ranker, without_users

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
