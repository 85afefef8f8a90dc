"""Learns what users pick up, and how to blend that with what they would like."""

from trainer.ranking.learn import learn_ranker, refit_ranker

__all__ = ["learn_ranker", "refit_ranker"]
