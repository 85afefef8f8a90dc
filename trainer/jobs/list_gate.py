"""The gate's judgement of lists.

The two models' reports raise a suspicion. The old model then has to do better on the same fresh
actions, where there are enough: if it cannot, it is the site that has changed.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from app.artifacts.format import Artifact
from app.data.dataset import are_among, stored_entries
from app.data.graph import ACTIONS
from app.recommend import Query, Recommender
from trainer.evaluation.lists import LIST_LENGTH, error_of, score_lists, served_lists
from trainer.evaluation.replay import ListSplit
from trainer.jobs.old_rows import OldRows
from trainer.pipeline import Trained

FEWEST_USERS = 20
TOLERATED_SHARE = 0.75  # of the old NDCG; the trial ranker has less data than the one to serve
TRIED_USERS = 50

type Report = Mapping[str, Any]


def refusal_by_lists(
    old: Artifact, old_version: int, old_report: Report, rows: OldRows, trained: Trained
) -> str | None:
    if not _scores_are_numbers(trained):
        return "Not served: some of its lists' scores are not numbers."
    after = trained.report["metrics"]
    if after["users"] < FEWEST_USERS:
        return None
    expected, error = _expected_ndcg(old_report["metrics"], after)
    margin = math.hypot(after["ndcg_error"], TOLERATED_SHARE * error)
    if after["ndcg"] + margin >= TOLERATED_SHARE * expected:
        return None

    fresh = _fresh_split(old, rows, trained.lesson.judged)
    users = fresh.probes.users
    if len(np.unique(users)) < FEWEST_USERS:
        return (
            f"Not served: NDCG@{LIST_LENGTH} {after['ndcg']:.4f} on {after['lists']:,} lists, "
            f"where model {old_version} would be expected to reach {expected:.4f}."
        )
    teacher, as_old = trained.lesson.teacher, rows.split(fresh)
    rater = old.model if len(old.model.item_counts) else None
    ours = score_lists(fresh, served_lists(*teacher, fresh))[0]
    theirs = score_lists(as_old, served_lists(old.ranker, rater, teacher.public_ratings, as_old))[0]
    if ours.mean() >= TOLERATED_SHARE * theirs.mean():
        return None
    if (theirs - ours).mean() <= (error_of(theirs - ours, users) or 0):
        return None
    return (
        f"Not served: NDCG@{LIST_LENGTH} {ours.mean():.4f} against {theirs.mean():.4f} for model "
        f"{old_version}, on {len(users):,} lists of recent likes that neither was trained on."
    )


def _scores_are_numbers(trained: Trained) -> bool:
    """Tries the very ranker that would serve, whose tables the report has not seen."""
    data, teacher = trained.lesson.judged.train, trained.lesson.teacher
    recommender = Recommender(trained.ranker, teacher.public_ratings)
    model = trained.model if len(data.ratings.values) else None
    return all(
        np.isfinite(recommender.recommend(model, data.graph, user, Query(1000)).scores).all()
        for user in range(0, data.user_count, data.user_count // TRIED_USERS + 1)
    )


def _expected_ndcg(before: Report, after: Report) -> tuple[float, float]:
    """The old model's lead over the baseline, carried to today's sample; and its error.

    Where the two were measured in different ways, the baseline itself is the most to expect.
    """
    name = "trending_ndcg" if after["list_method"] == "replay" else "most_liked_ndcg"
    baseline, error = after[name], after[f"{name}_error"]
    is_alike = before.get("list_method") == after["list_method"] and before["users"] >= FEWEST_USERS
    if not (is_alike and before["ndcg"] and before[name] and baseline):
        return baseline, error
    expected = baseline * before["ndcg"] / before[name]
    errors = (before[f"{key}_error"] / before[key] for key in ("ndcg", name))
    expected_error = expected * math.hypot(error / baseline, *errors)
    # A lead that is too uncertain to show anything must not excuse lists under the baseline.
    if expected > baseline and expected - expected_error < baseline - error:
        return baseline, error
    return expected, expected_error


def _fresh_split(old: Artifact, rows: OldRows, split: ListSplit) -> ListSplit:
    """Only likes that the old model never saw are wanted."""
    seen, wanted = stored_entries(old.community.graph, ACTIONS), split.wanted
    is_fresh = ~are_among(rows.users[wanted.users], rows.items[wanted.items], seen)
    fresh = split._replace(wanted=wanted._replace(values=wanted.values * is_fresh))
    return fresh.with_likes(len(split.probes.users))
