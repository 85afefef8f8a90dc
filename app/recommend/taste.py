"""The two trained views of what a user picks up: a taste vector, and the pull of rated items."""

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import small_step, step, whole
from app.recommend.ranker import Ranker
from app.recommend.tally import clear, largest
from app.recommend.workspace import Work

SOLVER_STEPS = 3
FAINT_SHARE = 0.12  # directions this weak are left out of the scan that only picks a shortlist
FRIEND_WEIGHT = 0.15  # of an edge, against a rating
SELF_WEIGHT = 0.3  # users count as their own friend, which ties their two roles together
GROUP_SHARPNESS = 4.0


@step
def solve_taste(
    vectors: Floats, rows: Ints, weights: Floats, confidence: float, taste: Floats, spare: Floats
) -> None:
    """Solve (I + c Σ w v vᵀ) x = (1 + c) Σ w v into `taste` by conjugate gradients.

    This is a step of Hu, Koren and Volinsky's weighted factorisation, in the basis where the
    penalty plus the Gram matrix of all vectors is the identity. `spare` is three vectors long.
    """
    rank = len(taste)
    residual, direction, image = spare[:rank], spare[rank:], spare[2 * rank :]
    clear(taste)
    clear(spare)
    error = np.float32(1)
    for done in range(min(SOLVER_STEPS, len(rows)) + 1):
        # The first pass sums the right side; the others multiply the direction by the matrix.
        for entry in range(len(rows)):
            place, along = np.uint32(rows[entry]), np.float32(0)
            for k in range(rank if done else 0):
                along += direction[k] * vectors[place, k]
            along = np.float32(confidence * along if done else -1 - confidence) * weights[entry]
            for k in range(rank):
                image[k] += along * vectors[place, k]
        curvature = remaining = np.float32(0)
        for k in range(rank):
            curvature += direction[k] * image[k]
        length = error / curvature if done else np.float32(1)
        for k in range(rank):
            taste[k] += length * direction[k]
            residual[k] -= length * image[k]
            remaining += residual[k] * residual[k]
        if remaining < 1e-20:
            break
        for k in range(rank):
            image[k] = direction[k] = residual[k] + remaining / error * direction[k]
        error = remaining


@step
def find_groups(centres: Floats, taste: Floats, closeness: Floats) -> None:
    """How close a taste is to each group's centre, from 0 to 1. No taste is close to none."""
    squares = np.float32(0)
    for k in range(len(taste)):
        squares += taste[k] * taste[k]
    clear(closeness)
    unit = np.float32(1) / np.sqrt(squares)
    for group in range(len(centres) if squares > 0 else 0):
        product = np.float32(0)
        for k in range(len(taste)):
            product += taste[k] * centres[group, k]
        closeness[group] = np.exp(np.float32(GROUP_SHARPNESS) * (product * unit - np.float32(1)))


@small_step
def place_of(places: Ints, index: int, limit: int) -> int:
    """The place of an item or a person if it is under `limit`, or else −1."""
    return int(places[index]) if 0 <= index < len(places) and places[index] < limit else -1


@step
def read_taste(work: Work, ranker: Ranker, user: int) -> None:
    rows, weights, friends, count = work.rows, work.weights, work.friend_count, 0
    for at in range(work.rated_count):
        rows[count] = place_of(ranker.item_places, whole(work.rated[at]), ranker.item_vector_count)
        weights[count] = work.interests[at]
        count += rows[count] >= 0 and weights[count] > 0
    for at in range(friends + (friends > 0)):
        person = whole(work.friends[at] if at < friends else user)
        rows[count] = place_of(ranker.person_places, person, len(ranker.vectors))
        weights[count] = FRIEND_WEIGHT * work.friend_weights[at] if at < friends else SELF_WEIGHT
        count += rows[count] >= 0
    solve_taste(
        ranker.vectors,
        rows[:count],
        weights[:count],
        ranker.confidence,
        work.taste[:],
        work.solver[:],
    )
    find_groups(ranker.group_centres, work.taste[:], work.closeness[:])


@step
def score_head(work: Work, ranker: Ranker) -> None:
    """Each head item's match with the taste, and the pull on it; both are 0 for rated items."""
    rows, weights, size, count = work.rows, work.weights, ranker.head.shape[1], whole(0)
    matches, pulls = work.matches[:size], work.pulls[:size]
    reaches = work.solver[: len(ranker.head) - 2 * size]
    for k in range(len(reaches)):
        reaches[k] = abs(work.taste[k]) * ranker.head_scales[2 * size + k]
    faint = FAINT_SHARE * largest(reaches)
    for k in range(len(reaches)):
        rows[count], weights[count] = 2 * size + k, work.taste[k]
        count += reaches[k] > faint
    _sum_head_rows(work, ranker, count, matches)
    count = whole(0)
    for at in range(work.rated_count):
        rows[count] = place_of(ranker.item_places, whole(work.rated[at]), size)
        weights[count] = work.interests[at]
        count += rows[count] >= 0
    _sum_head_rows(work, ranker, count, pulls)
    for at in range(count):
        matches[rows[at]] = pulls[rows[at]] = 0
    # The floors keep rounding noise from being blown up into evidence.
    work.match_unit = np.float32(1 / (largest(matches) + 0.01))
    work.pull_unit = np.float32(1 / (largest(pulls) + 0.002))


@step
def _sum_head_rows(work: Work, ranker: Ranker, count: int, sums: Floats) -> None:
    head, rows, weights = ranker.head, work.rows, work.weights
    clear(sums)
    for at in range(count):
        weights[at] *= ranker.head_scales[rows[at]]
    for at in range(count, count + 3):
        rows[at], weights[at] = 0, 0
    for group in range((count + 3) // 4):  # four rows a pass load and store the sums less often
        at = 4 * group
        first, second, third, fourth = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        a, b, c, d = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        for place in range(len(sums)):
            sums[place] += (
                a * np.float32(head[first, place])
                + b * np.float32(head[second, place])
                + c * np.float32(head[third, place])
                + d * np.float32(head[fourth, place])
            )
