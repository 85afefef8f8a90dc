"""Planted communities as logs of changes, and engines that serve them. Ids are numbers as text."""

from functools import cache
from typing import NamedTuple

import numpy as np

from app.arrays import Scale
from app.configs import parse_config
from app.data.changes import Kind
from app.data.community import Community, pack_community
from app.data.graph import DAY
from app.data.snapshot import Snapshot, build_snapshot
from app.serving.engine import Engine, Learned, ListOptions
from app.synthetic import GROUP_COUNT, generate
from trainer import pipeline
from trainer.run import Run

USERS, ITEMS = 700, 360
STARS = Scale(1.0, 5.0)
NOW = 20_000 * DAY  # the planted past ends here
MINUTE = 60 * 10**6


def rated(user, item, stars=5, time=NOW):
    return (Kind.RATING, str(user), str(item), (stars, time))


def viewed(user, item, time=NOW, kind="view"):
    return (Kind.EVENT, str(user), str(item), (kind, time))


def trusts(user, other):
    return (Kind.TRUST, str(user), str(other), 1)


def described(item, *categories, available=True):
    fields = {"title": None, "categories": [*map(str, categories)], "available": available}
    return (Kind.ITEM, str(item), "", fields)


def group_of(items):
    return np.asarray(items) % GROUP_COUNT


def listed(engine, user, n=10, **options):
    answer = engine.recommend(None if user is None else str(user), ListOptions(n, **options))
    return [int(item["item_id"]) for item in answer["items"]]


def read(changes, scale=STARS, known=None):
    """What the tables would give. The ids of a `known` snapshot keep their rows."""

    def chunks(wanted):
        rows = [
            (first, second, *(value if isinstance(value, tuple) else [value]))
            for kind, first, second, value in changes
            if kind == wanted
        ]
        return [list(zip(*rows, strict=True))] if rows else []

    return build_snapshot(
        scale,
        *map(chunks, (Kind.RATING, Kind.TRUST, Kind.DISMISSAL)),
        [(first, value) for kind, first, _, value in changes if kind == Kind.ITEM],
        events=chunks(Kind.EVENT),
        blocks=chunks(Kind.BLOCK),
        known_users=known.user_ids if known else (),
        known_items=known.item_ids if known else (),
        known_categories=known.category_names if known else (),
        known_event_types=known.event_types if known else (),
    )


class Planted(NamedTuple):
    changes: list
    snapshot: Snapshot
    community: Community
    trained: pipeline.Trained | None

    @property
    def learned(self):
        return self.trained and Learned(1, self.trained.model, self.trained.ranker)

    def engine(self, later=(), public_ratings=False):
        engine = Engine(self.community, self.learned, public_ratings)
        engine.community.apply(later)
        return engine

    def met_by(self, user):
        actions = (Kind.RATING, Kind.EVENT)
        return {int(one[2]) for one in self.changes if one[1] == str(user) and one[0] in actions}


def untrained(changes):
    snapshot = read(changes)
    return Planted(changes, snapshot, pack_community(snapshot), None)


def train(changes, model="svd", scale=STARS, run=None):
    snapshot = read(changes, scale)
    trained = pipeline.train(model, parse_config(model, {}), snapshot.data, run or Run())
    return Planted(changes, snapshot, pack_community(snapshot), trained)


def changes_of(data):
    ratings = zip(*(column.tolist() for column in (*data.ratings, data.rated.times)), strict=True)
    events = zip(data.events.users, data.events.items, data.events.times.tolist(), strict=True)
    return [
        *(rated(*row) for row in ratings),
        *(viewed(*row) for row in events),
        *(trusts(*edge) for edge in zip(*data.trust[:2], strict=True)),
        *(described(*pair) for pair in zip(*data.categories[:2], strict=True)),
    ]


@cache
def film_site():
    """Ratings with times and fashions, some views, trust and categories."""
    return train(changes_of(generate(12_000, USERS, ITEMS, 3000, until=NOW, event_count=2000)))


def fickle_visits(user_count=500, start=NOW - 90 * DAY, seed=0):
    """(user, item, time), in order of time. Each user keeps to one group, and then to another.

    Half of the time, they go on to the last item's sequel.
    """
    random, rows = np.random.default_rng(seed), []
    for user in range(user_count):
        times = np.sort(random.integers(start, start + 89 * DAY, 4)).repeat(4)
        times = iter((times + MINUTE * np.arange(16)).tolist())
        for group in random.choice(GROUP_COUNT, 2, replace=False):
            item = 0
            for step in range(8):
                other = group + GROUP_COUNT * random.integers(ITEMS // GROUP_COUNT)
                item = sequel_of(item) if step and random.random() < 0.5 else int(other)
                rows.append((user, item, next(times)))
    return sorted(rows, key=lambda row: row[2])


def sequel_of(item):
    return (item + GROUP_COUNT) % ITEMS


@cache
def fickle_site():
    """Events alone: no ratings, trust or categories."""
    return train([viewed(*row) for row in fickle_visits()])
