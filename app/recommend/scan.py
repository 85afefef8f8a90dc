"""The shortlist of the classic order: only a scan of the catalogue is exact."""

import numpy as np

from app.arrays import Floats
from app.data.graph import Graph
from app.jit.borrowing import spliced, whole
from app.rating.factors import FactorModel
from app.rating.foldin import item_vector
from app.rating.predict import level_margins, rate_pair
from app.recommend.shortlist import Shortlist, is_eligible
from app.recommend.workspace import Work


@spliced
def scan_best_rated(
    work: Work,
    model: FactorModel,
    graph: Graph,
    shortlist: Shortlist,
    opinion: Floats,
    given: Floats,
    ratings: Floats,
) -> None:
    """Keeps the best in order. The last place of the shortlist and of `ratings` is spare."""
    items, room, held = shortlist.items, len(shortlist.items) - 1, 0
    margins = np.empty((room + 1, 2), np.float32)
    for item in range(len(graph.listable)):
        lowest = highest = np.float32(0)
        if len(model.levels) > 1:
            lowest, highest = level_margins(model, opinion, item_vector(model, graph, item))
            if held == room and lowest < margins[room - 1, 0] and highest < margins[room - 1, 1]:
                continue  # less likely than the last one held to reach any level
        if not is_eligible(work, graph, shortlist, whole(item)):
            continue
        rating, place = np.float32(rate_pair(model, graph, opinion, given, item)[0]), held
        while place > 0 and ratings[place - 1] < rating:
            items[place], ratings[place] = items[place - 1], ratings[place - 1]
            margins[place, 0], margins[place, 1] = margins[place - 1, 0], margins[place - 1, 1]
            place -= 1
        items[place], ratings[place] = item, rating
        margins[place, 0], margins[place, 1] = lowest, highest
        held = min(held + 1, room)
    work.taken_count = held
