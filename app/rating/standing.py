"""Whose ratings and edges a rating model listens to.

Accounts cost nothing to make. So an item counts only as many ratings by new accounts as the site's
usual mix makes likely, those of the oldest accounts first. A block cancels a trust edge.
"""

from app.arrays import Floats, Ints
from app.data.graph import ACTIONS, BLOCKED_BY, BLOCKS, NEVER, RATERS, Graph, degree, entries, seek
from app.data.trends import ESTABLISHED_FROM
from app.jit.borrowing import small_step, step, whole

UNLIMITED = 1e6  # as an allowance


@small_step
def is_established(graph: Graph, user: int) -> bool:
    return degree(graph, ACTIONS, user) >= ESTABLISHED_FROM


@small_step
def is_blocked(graph: Graph, user: int, other: int) -> bool:
    """Either way round."""
    for relation in (BLOCKS, BLOCKED_BY):
        people, _, stamps = entries(graph, relation, user)
        if seek(people, stamps, relation, other, NEVER)[1]:
            return True
    return False


@step
def count_established(graph: Graph, people: Ints) -> int:
    count = 0
    for person in people:
        count += is_established(graph, whole(person))
    return count


@step
def keep_raters(
    graph: Graph, allowance: float, item: int, raters: Ints, ratings: Floats
) -> tuple[float, int]:
    """The sum and the number of the ratings that count. Copies out as many as there is room for."""
    people, values, _ = entries(graph, RATERS, item)
    established, total, count = count_established(graph, people), 0.0, 0
    room = max(int(allowance * (established + 1)), int(established == 0))
    for at in range(len(people)):
        is_new = not is_established(graph, whole(people[at]))
        room -= is_new
        if room >= 0 or not is_new:
            if count < len(raters):
                raters[count], ratings[count] = people[at], values[at]
            total, count = total + values[at], count + 1
    return total, count
