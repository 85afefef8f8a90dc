"""Small sites in memory, from rows as the change log has them."""

from app.arrays import Scale
from app.data.changes import Kind
from app.data.community import pack_community
from app.data.graph import DAY
from app.data.snapshot import build_snapshot
from app.rules import now_microseconds
from app.serving.engine import Engine
from app.serving.options import ListOptions

NOW = now_microseconds()


def ago(days):
    return NOW - int(days * DAY)


def described(item_id, title=None, categories=(), **fields):
    value = {"title": title, "categories": [*categories], "available": True, "described_at": NOW}
    return Kind.ITEM, item_id, "", value | fields


def rating(user_id, item_id, stars, days=0):
    return Kind.RATING, user_id, item_id, (stars, ago(days))


def event(user_id, item_id, days=0):
    return Kind.EVENT, user_id, item_id, ("purchase", ago(days))


def trust(user_id, trustee_id):
    return Kind.TRUST, user_id, trustee_id, 1.0


def snapshot_of(changes):
    def chunks(kind):
        rows = [(first, second, *value) for own, first, second, value in changes if own == kind]
        return [[*zip(*rows, strict=True)]] if rows else []

    items = [(item_id, value) for kind, item_id, _, value in changes if kind == Kind.ITEM]
    ratings, events = chunks(Kind.RATING), chunks(Kind.EVENT)
    return build_snapshot(Scale(1.0, 5.0), ratings, items=items, events=events)


def engine_of(changes, **options):
    engine = Engine(pack_community(snapshot_of([])), **options)
    engine.community.apply(changes)
    return engine


def listed(engine, user_id=None, extra=None, page=None, **options):
    items = engine.recommend(user_id, ListOptions(**options), extra, page)["items"]
    scores = [item["score"] for item in items]
    assert scores == sorted(scores, reverse=True)
    return [item["item_id"] for item in items]
