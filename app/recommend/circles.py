"""The people around a user in the live graph, and their votes for items. Each walk has a budget."""

import numpy as np

from app.arrays import Longs
from app.data.graph import RATED, RATERS, TRUSTED_BY, TRUSTS, Graph, borrow_row
from app.jit.borrowing import step, whole
from app.recommend.history import approval, interest
from app.recommend.signals import (
    CIRCLE_COUNT,
    CLOSE_FRIENDS,
    CO_RATERS,
    FOLLOWERS,
    FRIENDS_OF_FRIENDS,
    TRUSTEES,
)
from app.recommend.tally import clear, enter, find, largest, rough_order
from app.recommend.workspace import (
    FRIEND_STEPS,
    VOTE_STEPS,
    VOTES_PER_PERSON,
    Work,
)

VOTERS_PER_CIRCLE = 60


@step
def find_people(work: Work, graph: Graph, user: int, co_rater_steps: int, slots: Longs) -> None:
    """Fill in the people, and [circle, person] how strongly each is tied to the user."""
    people, ties, count = work.people[:], work.ties, whole(0)
    stamp = work.stamp
    for circle in range(CIRCLE_COUNT):
        clear(ties[circle, : work.people_count])
    for at in range(work.friend_count):
        slot, count = enter(stamp, slots, people, count, work.friends[at])
        ties[TRUSTEES if at < work.trustee_count else FOLLOWERS, slot] = work.friend_weights[at]
    friend_count = count

    for relation in (RATERS, TRUSTS, TRUSTED_BY):
        by_rating = relation == RATERS
        sources = work.rated[: work.rated_count] if by_rating else work.friends[: work.friend_count]
        weights = work.interests[:] if by_rating else work.friend_weights[:]
        circle = CO_RATERS if by_rating else FRIENDS_OF_FRIENDS
        steps = co_rater_steps if by_rating else FRIEND_STEPS
        # Short rows first: sharing a rare item or a choosy friend says the most.
        shares = work.weights[: len(sources)]
        for at in range(len(sources)):
            length = len(borrow_row(graph, relation, whole(sources[at]))[0])
            shares[at] = weights[at] / np.sqrt(np.float32(length + 5))
        rough_order(work, shares)
        for place in range(len(sources)):
            share = shares[work.order[place]]
            if steps == 0 or share == 0:
                break
            met, values = borrow_row(graph, relation, whole(sources[work.order[place]]))
            length = min(len(met), steps)
            steps -= length
            for entry in range(length):
                slot, count = enter(stamp, slots, people, count, met[entry])
                strength = interest(approval(work, values[entry])) if by_rating else values[entry]
                ties[circle, np.uint32(slot)] += share * strength

    for slot in range(count):
        length = len(borrow_row(graph, RATED, whole(people[slot]))[0])
        # Someone who rates everything says little by rating this.
        focus = np.float32(people[slot] != user and length > 0) / np.sqrt(np.float32(length + 10))
        if slot < friend_count:
            edges = ties[TRUSTEES, slot] + ties[FOLLOWERS, slot]
            ties[CLOSE_FRIENDS, slot] = edges * focus * (1 + 3 * ties[CO_RATERS, slot])
        ties[CO_RATERS, slot] *= focus
        ties[FRIENDS_OF_FRIENDS, slot] *= focus
    work.people_count = count


@step
def count_votes(work: Work, graph: Graph, user: int, co_rater_steps: int, slots: Longs) -> None:
    """Fill in what the closest people rated, and [circle, item] the votes for it."""
    voted, votes, ties, count = work.voted[:], work.votes, work.ties, whole(0)
    stamp = work.stamp
    for circle in range(CIRCLE_COUNT):
        clear(votes[circle, : work.voted_count])
    has_voted = work.promise[: work.people_count]
    clear(has_voted)
    for circle in (CLOSE_FRIENDS, CO_RATERS, FRIENDS_OF_FRIENDS):
        reach = work.people_count if circle == CO_RATERS or work.friend_count else 0
        reach = min(reach, work.friend_count) if circle == CLOSE_FRIENDS else reach
        rough_order(work, ties[circle, :reach])
        steps = co_rater_steps if circle == CO_RATERS else VOTE_STEPS
        for place in range(min(reach, VOTERS_PER_CIRCLE)):
            person = work.order[place]
            if steps <= 0 or ties[circle, person] == 0:
                break
            if has_voted[person]:
                continue
            has_voted[person] = 1
            rated, ratings = borrow_row(graph, RATED, whole(work.people[person]))
            first = max(len(rated) - VOTES_PER_PERSON, 0)
            length = len(rated) - first
            steps -= length
            found, strengths = work.rows, work.weights
            for at in range(length):
                entry = np.uint32(first + at)
                found[at], count = enter(stamp, slots, voted, count, rated[entry])
                strengths[at] = interest(approval(work, ratings[entry]))
            for own in range(CIRCLE_COUNT):
                tie = ties[own, person]
                for at in range(length if tie else 0):
                    votes[own, np.uint32(found[at])] += tie * strengths[at]
    for item in borrow_row(graph, RATED, user)[0]:
        slot = find(stamp, slots, count, item)
        for circle in range(CIRCLE_COUNT):
            votes[circle, slot] = 0
    for circle in range(CIRCLE_COUNT):
        work.vote_units[circle] = 1 / (largest(votes[circle, :count]) + 1e-6)
    work.voted_count = count
