"""Everything in a ranker but its blend."""

import numpy as np
from scipy import sparse

from app.arrays import Doubles, Ints, Longs
from app.data.dataset import Dataset
from app.recommend import signals as signal
from app.recommend.history import FULL_INTEREST
from app.recommend.ranker import LIKE, Ranker, approval_scale
from app.recommend.taste import FRIEND_WEIGHT, SELF_WEIGHT
from app.recommend.workspace import CO_RATER_STEPS, HEAD_LIMIT
from trainer.ranking.groups import fit_groups
from trainer.ranking.pulls import fit_pulls
from trainer.ranking.vectors import choose_confidence, fit_vectors, solve_tastes
from trainer.run import Run

VECTOR_LIMIT = 80_000  # for items, and again for people
GROUPED_USER_LIMIT = 30_000
NOTABLE_USER_COUNT = 2000
MICROSECONDS_PER_DAY = 86_400_000_000
FEWEST_DAYS = 14
TREND_HALF_LIFE = 0.05  # as a share of all ratings, so that it suits any pace


def fit_tables(ranker: Ranker, data: Dataset, run: Run) -> Ranker:
    """The ranker's blend, over tables fitted to the data."""
    ratings = data.ratings
    ranker = ranker._replace(top_rating=float(ratings.values.max()))
    rater_counts = np.bincount(ratings.targets, minlength=data.item_count)
    popular = np.argsort(-rater_counts, kind="stable").astype(np.int32)
    places = _places(popular, data.item_count)
    # An item with one rater links nobody, and the live walk finds that rater anyway.
    shared = int(np.clip(np.count_nonzero(rater_counts > 1), 1, VECTOR_LIMIT))
    origin, slope = approval_scale(ranker, *data.scale)
    approvals = sparse.csr_array(
        ((ratings.values - origin) * slope, (ratings.sources, places[ratings.targets])),
        shape=(data.user_count, data.item_count),
    )[:, :shared]
    interests = (approvals / np.float32(FULL_INTEREST)).minimum(1).astype(np.float32)
    likes = (approvals >= LIKE).astype(np.float32)
    people, friendships = _friendships(data)

    confidence = choose_confidence(interests)
    both = sparse.csr_array(sparse.hstack([interests, friendships], format="csr"))
    vectors = fit_vectors(both, confidence, run.part(0, 0.8))
    head_size = min(shared, HEAD_LIMIT)
    pulls, predictability = fit_pulls(interests[:, :head_size])
    head = np.concatenate([pulls, fit_pulls(likes[:, :head_size])[0], vectors[:head_size].T])
    head_scales = np.maximum(np.abs(head).max(axis=1) / 127, np.float32(1e-12))
    grouped = np.random.default_rng(0).permutation(data.user_count)[:GROUPED_USER_LIMIT]
    tastes = solve_tastes(both[grouped], vectors, confidence, run)
    group_centres, group_likes = fit_groups(tastes, likes[grouped][:, :head_size])

    history_lengths = np.bincount(ratings.sources, minlength=data.user_count)
    traits = np.zeros((signal.SIGNAL_COUNT, shared), np.float32)
    activity = interests.T @ np.log1p(history_lengths)
    traits[signal.RATER_ACTIVITY] = activity / (interests.sum(axis=0) + 1e-3)
    traits[signal.PREDICTABILITY, :head_size] = predictability
    traits[signal.LIKED_SHARE] = (likes.sum(axis=0) + 2) / (rater_counts[popular[:shared]] + 4)
    traits[signal.VECTOR_LENGTH] = np.linalg.norm(vectors[:shared], axis=1)
    if has_real_times(data):
        traits[signal.TREND] = _trends(data)[popular[:shared]]
    followers = np.bincount(data.trust.targets, minlength=data.user_count)
    notable = np.lexsort((-history_lengths, -followers))[:NOTABLE_USER_COUNT]
    run.report(1.0)
    return ranker._replace(
        popular=popular,
        item_places=places,
        traits=traits[signal.TRAITS : signal.TRAITS + signal.TRAIT_COUNT].T.copy(),
        vectors=vectors,
        item_vector_count=shared,
        person_places=_places(people, data.user_count, first=shared),
        confidence=confidence,
        head=np.ascontiguousarray(np.rint(head / head_scales[:, None]), np.int8),
        head_scales=head_scales,
        group_centres=group_centres,
        group_likes=group_likes,
        co_rater_steps=_co_rater_steps(
            rater_counts[popular], int(np.count_nonzero(history_lengths))
        ),
        notable_users=notable.astype(np.int32),
    )


def has_real_times(data: Dataset) -> bool:
    """Ratings stamped only by their import all fall within a moment or a few."""
    if data.times is None:
        return False
    return len(np.unique(data.times // MICROSECONDS_PER_DAY)) >= FEWEST_DAYS


def _trends(data: Dataset) -> Doubles:
    """The log of each item's recent ratings over what its lifetime count would lead to expect."""
    assert data.times is not None
    _, moments, sizes = np.unique(data.times, return_inverse=True, return_counts=True)
    newer_share = 1 - np.cumsum(sizes)[moments] / len(moments)
    recency = 0.5 ** (newer_share / TREND_HALF_LIFE)
    recent = np.bincount(data.ratings.targets, recency, data.item_count)
    expected = np.bincount(data.ratings.targets, minlength=data.item_count) * recency.mean()
    trends: Doubles = np.log((recent + 0.2) / (expected + 0.2))
    return trends


def _co_rater_steps(rater_counts: Longs, user_count: int) -> int:
    """Save the walk where it would see a sliver of a user's co-raters and the head covers all."""
    whole_walk = float(np.square(rater_counts).sum() / user_count)
    tail_share = float(rater_counts[HEAD_LIMIT:].sum() / rater_counts.sum())
    worth = max(6 * CO_RATER_STEPS / whole_walk, 2 * tail_share)
    return int(CO_RATER_STEPS * min(max(worth, 0.1), 1))


def _friendships(data: Dataset) -> tuple[Ints, sparse.csr_array]:
    """The people with the most edges, and [user, person] how closely each user knows them."""
    trusters, trustees, weights = data.trust
    trust = sparse.csr_array((weights, (trusters, trustees)), shape=(data.user_count,) * 2)
    edges = np.bincount(np.concatenate([trusters, trustees]), minlength=data.user_count)
    people = np.argsort(-edges, kind="stable")[: min(np.count_nonzero(edges), VECTOR_LIMIT)]
    own = sparse.diags_array(np.full(data.user_count, SELF_WEIGHT, np.float32))
    closeness = sparse.csr_array(np.float32(FRIEND_WEIGHT) * (trust + trust.T) + own)
    return people.astype(np.int32), closeness[:, people]


def _places(order: Ints, row_count: int, first: int = 0) -> Ints:
    places = np.full(row_count, -1, np.int32)
    places[order] = np.arange(first, first + len(order))
    return places
