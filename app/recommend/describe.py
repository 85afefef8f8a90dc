"""Fills in the signals of a shortlist, one row a signal and one column an item."""

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import CATEGORIES, Graph, borrow_row
from app.jit.borrowing import small_step, step, whole
from app.rating.factors import BIAS_SHRINKAGE
from app.rating.predict import shrunk_mean
from app.recommend.history import approval, rater_count
from app.recommend.ranker import LIKE, Ranker
from app.recommend.signals import (
    APPROVAL_SPREAD,
    BROAD_TASTE_SHARE,
    CATEGORY_MATCH,
    CIRCLE_COUNT,
    FOLLOWER_COUNT,
    GROUP_LIKES,
    HISTORY_LENGTH,
    LIKE_CHANCE,
    LIKE_PULL,
    LIKE_PULL_SHARE,
    MEAN_APPROVAL,
    MIDDLE_TASTE_SHARE,
    PEAK_PULL_SHARE,
    POPULARITY,
    POPULARITY_GAP,
    PREDICTED_APPROVAL,
    PULL,
    PULL_SHARE,
    RARE_PULL_SHARE,
    STARS_PULL_SHARE,
    TASTE,
    TASTE_COSINE,
    TASTE_SHARE,
    TRAIT_COUNT,
    TRAITS,
    TRUSTEE_COUNT,
    USUAL_APPROVAL,
    USUAL_POPULARITY,
    VECTOR_LENGTH,
    VOTE_SHARES,
    VOTES,
)
from app.recommend.tally import clear, find
from app.recommend.taste import place_of
from app.recommend.workspace import BATCH_SIZE, LEANINGS, RANK, VOTED, Work

TYPICAL_VARIANCE = 0.11  # of one user's approvals
LIKE_THRESHOLD = 5 / 6  # as approval: halfway between three stars and four
BAND_ENDS = (16, 48, RANK)


@step
def describe_standing(
    work: Work, graph: Graph, mean: float, items: Ints, predicted: Floats, signals: Floats
) -> None:
    """How popular and how well rated each item is, and what the user is used to."""
    typical = approval(work, mean)
    length = leans = squares = popularity = np.float32(0)
    for at in range(work.rated_count):
        lean = work.approvals[at] - typical
        length += work.interests[at]
        leans += lean
        squares += lean * lean
        popularity += work.interests[at] * np.log(work.rater_counts[at] + np.float32(1))
    usual_popularity = (popularity + 3) / (length + 1)
    shrunk_count = work.rated_count + BIAS_SHRINKAGE
    usual_lean = leans / shrunk_count
    spread = np.sqrt(
        (squares - leans * usual_lean + BIAS_SHRINKAGE * TYPICAL_VARIANCE) / shrunk_count
    )
    history_length = np.log(1.0 + length)
    trustee_count = np.log(1.0 + work.trustee_count)
    follower_count = np.log(1.0 + work.friend_count - work.trustee_count)
    for at in range(len(items)):
        raters = rater_count(graph, whole(items[at]))
        item_mean = shrunk_mean(graph.item_totals[items[at]], raters, mean)
        expected = approval(work, predicted[at])
        margin = (expected - LIKE_THRESHOLD) / spread
        signals[POPULARITY, at] = np.log(np.float32(raters + 1))
        signals[POPULARITY_GAP, at] = abs(signals[POPULARITY, at] - usual_popularity)
        signals[MEAN_APPROVAL, at] = approval(work, item_mean)
        signals[PREDICTED_APPROVAL, at] = expected
        signals[LIKE_CHANCE, at] = margin / np.sqrt(1 + margin * margin)
        signals[HISTORY_LENGTH, at] = history_length
        signals[USUAL_APPROVAL, at] = typical + usual_lean
        signals[APPROVAL_SPREAD, at] = spread
        signals[USUAL_POPULARITY, at] = usual_popularity
        signals[TRUSTEE_COUNT, at] = trustee_count
        signals[FOLLOWER_COUNT, at] = follower_count


@step
def describe_votes(work: Work, graph: Graph, slots: Longs, items: Ints, signals: Floats) -> None:
    """The votes of each circle, and the cosine of the item's categories with the user's."""
    for at in range(len(items)):
        slot = find(work.stamp, slots[VOTED], work.voted_count, items[at])
        for circle in range(CIRCLE_COUNT):
            votes = work.votes[circle, slot]
            signals[VOTES + circle, at] = np.sqrt(votes)
            signals[VOTE_SHARES + circle, at] = votes * work.vote_units[circle]
        if work.category_count:
            own = borrow_row(graph, CATEGORIES, whole(items[at]))[0]
            for category in own:
                slot = find(work.stamp, slots[LEANINGS], work.category_count, category)
                signals[CATEGORY_MATCH, at] += work.leanings[slot] / np.sqrt(np.float32(len(own)))


@step
def describe_taste(work: Work, ranker: Ranker, items: Ints, signals: Floats) -> None:
    taste, vectors, squares = work.taste, ranker.vectors, np.float32(1e-12)
    for k in range(RANK):
        squares += taste[k] * taste[k]
    for at in range(len(items)):
        place = place_of(ranker.item_places, whole(items[at]), ranker.item_vector_count)
        if place < 0:
            continue
        for trait in range(TRAIT_COUNT):
            signals[TRAITS + trait, at] = ranker.traits[place, trait]
        match, first = np.float32(0), 0
        for band, signal in enumerate((BROAD_TASTE_SHARE, MIDDLE_TASTE_SHARE, TASTE_SHARE)):
            own, other = taste[first : BAND_ENDS[band]], vectors[place, first:]
            for k in range(len(own)):
                match += own[k] * other[k]
            signals[signal, at], first = match * work.match_unit, BAND_ENDS[band]
        signals[TASTE, at] = _signed_root(match)
        length = signals[VECTOR_LENGTH, at] + np.float32(1e-4)
        signals[TASTE_COSINE, at] = match / (length * np.sqrt(squares))
        if place < len(ranker.group_likes):
            chance = np.float32(0)
            for group in range(len(ranker.group_centres)):
                chance += work.closeness[group] * ranker.group_likes[place, group]
            signals[GROUP_LIKES, at] = _signed_root(chance)


@step
def describe_pulls(work: Work, ranker: Ranker, items: Ints, signals: Floats) -> None:
    """Needs the user's usual approval to be filled in."""
    head, size, unit = ranker.head, ranker.head.shape[1], work.pull_unit
    places, columns, sums, count = work.rows, work.order, work.sums, 0
    for at in range(len(items)):
        places[count], columns[count] = place_of(ranker.item_places, whole(items[at]), size), at
        count += places[count] >= 0
        if count < BATCH_SIZE and at < len(items) - 1:
            continue
        for row in range(len(sums)):
            clear(sums[row, :count])
        pulls, stars, rare, peak, likes = sums[0], sums[1], sums[2], sums[3], sums[4]
        all_interest = all_rarity = np.float32(1e-6)
        for entry in range(work.rated_count):
            source = place_of(ranker.item_places, whole(work.rated[entry]), size)
            if source < 0:
                continue
            scale, interest = ranker.head_scales[source], work.interests[entry]
            lean = work.approvals[entry] - signals[USUAL_APPROVAL, 0]
            rarity = interest / np.sqrt(work.rater_counts[entry] + np.float32(5))
            all_interest += interest
            all_rarity += rarity
            steps = head[source]
            for column in range(count):
                pulls[column] = steps[np.uint32(places[column])]
            for column in range(count):
                pull = pulls[column] * scale
                stars[column] += lean * pull
                rare[column] += rarity * pull
                peak[column] += interest * (pull + abs(pull)) * pull
            if work.approvals[entry] >= LIKE:
                steps, scale = head[size + source], ranker.head_scales[size + source]
                for column in range(count):
                    likes[column] += scale * np.float32(steps[np.uint32(places[column])])
        for column in range(count):
            item, pull = columns[column], work.pulls[places[column]]
            signals[PULL, item], signals[PULL_SHARE, item] = _signed_root(pull), pull * unit
            signals[STARS_PULL_SHARE, item] = stars[column] * unit
            signals[RARE_PULL_SHARE, item] = rare[column] * unit * all_interest / all_rarity
            signals[PEAK_PULL_SHARE, item] = np.sqrt(peak[column]) * unit
            signals[LIKE_PULL, item] = _signed_root(likes[column])
            signals[LIKE_PULL_SHARE, item] = likes[column] * unit
        count = 0


@small_step
def _signed_root(value: np.float32) -> np.float32:
    return np.float32(value / np.sqrt(abs(value) + np.float32(0.01)))
