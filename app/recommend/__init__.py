"""Lists of items and of people, by row numbers, computed from the live graph.

`pipeline.py` names the stages of a list.
"""

from app.recommend.pipeline import Query, Ranked, Recommender
from app.recommend.ranker import Ranker, untrained_ranker, without_users

__all__ = ["Query", "Ranked", "Ranker", "Recommender", "untrained_ranker", "without_users"]
