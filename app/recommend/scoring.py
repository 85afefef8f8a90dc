"""The one kernel behind every list, its reasons and the examples that the blend learns from."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import RATED, Graph, row
from app.jit.borrowing import borrowed, flag, step, whole
from app.jit.compiled import kernel
from app.rating.factors import FactorModel
from app.rating.foldin import user_vector
from app.rating.predict import rate_pair
from app.recommend.circles import count_votes, find_people
from app.recommend.describe import (
    describe_pulls,
    describe_standing,
    describe_taste,
    describe_votes,
)
from app.recommend.history import read_history, read_leanings
from app.recommend.ranker import Ranker
from app.recommend.scan import scan_best_rated
from app.recommend.shortlist import Shortlist, bar_items, fill_shortlist, offer
from app.recommend.signals import (
    CATEGORY_MATCH,
    HISTORY_LENGTH,
    POPULARITY,
    PREDICTED_APPROVAL,
    SIGNAL_COUNT,
    TRUSTEES,
    VOTE_SHARES,
)
from app.recommend.taste import read_taste, score_head
from app.recommend.workspace import BARRED, LEANINGS, PEOPLE, POOL_LIMIT, VOTED, Work

# These stand outside the learned blend, so that no data can talk it out of them.
DISLIKED_BELOW = 0.62  # as approval: just under three stars out of five
DISLIKE_PENALTY = 20.0
UNRATED_BONUS = 1.0
TRUST_BONUS = 0.3
NEWCOMER_TRUST_BONUS = 3.0  # fades with the square of the number of ratings
NOVELTY_PENALTY = 1.5


@kernel
def rank_items(
    ranker: Ranker,
    model: FactorModel,
    graph: Graph,
    records: Sequence[Work],
    slots: Longs,
    origin: float,
    slope: float,
    user: int,
    seed: int,
    by_predicted_rating: bool,
    novelty: float,
    category: int,
    excluded: Ints,
    candidates: Ints,
    has_candidates: bool,
    items: Ints,
    numbers: Floats,
    best: Ints,
) -> tuple[int, bool]:
    """Shortlist `items`, fill in `numbers` for them, and list the `best` positions in order.

    The rows of `numbers`, which start as zeros, are the scores, the predicted ratings and the
    signals. Gives how many are best, and whether anything is known of the user.
    """
    ranker, model, graph, slots = borrowed((ranker, model, graph, slots))
    work, shortlist = records[0], Shortlist(items, slots[BARRED], category)
    work.stamp += POOL_LIMIT
    work.origin, work.slope = np.float32(origin), np.float32(slope)
    read_history(work, graph, user, seed)
    bar_items(work, graph, user, excluded, slots[BARRED])
    if not by_predicted_rating:
        find_people(work, graph, user, ranker.co_rater_steps, slots[PEOPLE])
        count_votes(work, graph, user, ranker.co_rater_steps, slots[VOTED])
        read_leanings(work, graph, slots[LEANINGS])
        read_taste(work, ranker, user)
        score_head(work, ranker)
    scores, predicted, signals = numbers[0], numbers[1], numbers[2:]
    opinion, given = user_vector(model, graph, user), row(graph, RATED, user)[1]
    if has_candidates:
        offer(work, graph, shortlist, candidates, len(items), flag(False))
    elif by_predicted_rating:
        scan_best_rated(work, model, graph, shortlist, opinion, given, predicted)
    else:
        fill_shortlist(work, graph, shortlist, ranker, novelty)

    items = items[: work.taken_count]
    for at in range(len(items)):
        predicted[at] = rate_pair(model, graph, opinion, given, whole(items[at]))[0]
    if by_predicted_rating:
        for at in range(len(items)):
            scores[at] = predicted[at]
    else:
        describe_standing(work, graph, model.mean, items, predicted, signals)
        describe_votes(work, graph, slots, items, signals)
        describe_taste(work, ranker, items, signals)
        describe_pulls(work, ranker, items, signals)
        _blend(ranker.blend, signals, novelty, scores)
        _lift_unrated(signals, scores[: len(items)])
    return _best_first(items, scores, best), work.rated_count + work.friend_count > 0


@kernel
def blend_signals(blend: Floats, signals: Floats, novelty: float, scores: Floats) -> None:
    """Fill in scores on the scale of log odds, one for each column of signals."""
    _blend(blend, signals, novelty, scores)


@step
def _blend(blend: Floats, signals: Floats, novelty: float, scores: Floats) -> None:
    for at in range(len(scores)):
        inexperience = np.exp(np.float32(-2) * signals[HISTORY_LENGTH, at])
        scores[at] = (
            (UNRATED_BONUS * signals[CATEGORY_MATCH, at] if signals[POPULARITY, at] == 0 else 0.0)
            + (TRUST_BONUS + NEWCOMER_TRUST_BONUS * inexperience)
            * signals[VOTE_SHARES + TRUSTEES, at]
            - DISLIKE_PENALTY * max(DISLIKED_BELOW - signals[PREDICTED_APPROVAL, at], 0.0)
            - NOVELTY_PENALTY * novelty * signals[POPULARITY, at]
        )
    for unit in range(len(blend)):
        weights = blend[unit]
        output = weights[SIGNAL_COUNT + 1] if unit else np.float32(1)
        for at in range(len(scores)):
            total = weights[SIGNAL_COUNT]
            for signal in range(SIGNAL_COUNT):
                total += weights[signal] * signals[signal, at]
            scores[at] += output * total if total > 0 or unit == 0 else np.float32(0)


@step
def _lift_unrated(signals: Floats, scores: Floats) -> None:
    """An item that nobody has rated would never be seen, so its categories place it mid-list."""
    total = squares = 0.0
    for score in scores:
        total += score
        squares += score * score
    mean = total / len(scores)
    deviation = np.sqrt(max(squares / len(scores) - mean * mean, 0.0))
    for at in range(len(scores)):
        match = signals[CATEGORY_MATCH, at]
        is_welcome = match > 0 and signals[PREDICTED_APPROVAL, at] >= DISLIKED_BELOW
        if signals[POPULARITY, at] == 0 and is_welcome:
            scores[at] = max(float(scores[at]), mean + deviation * (1.5 * match - 1.25))


@step
def _best_first(items: Ints, scores: Floats, best: Ints) -> int:
    """The positions of the highest scores; the last of `best` is spare. Ties go to lower rows."""
    held = 0
    for at in range(len(items)):
        place = held
        while place > 0:
            above = best[place - 1]
            if scores[above] > scores[at] or (
                scores[above] == scores[at] and items[above] < items[at]
            ):
                break
            best[place] = above
            place -= 1
        best[place] = at
        held = min(held + 1, len(best) - 1)
    return held
