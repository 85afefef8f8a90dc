"""Compiles, or loads from the cache, every kernel that a request can reach."""

from app.arrays import Scale
from app.data.changes import Kind
from app.data.community import pack_community
from app.data.snapshot import build_snapshot
from app.serving.engine import Engine
from app.serving.options import ListOptions


def warm_up() -> None:
    """Done before the first request, because compiling would stall the event loop for seconds."""
    engine = Engine(pack_community(build_snapshot(Scale(1.0, 5.0), [[["user"], ["item"], [5]]])))
    item = {"title": "A title", "categories": [], "available": True}
    engine.community.apply([(Kind.ITEM, id_, "", item) for id_ in ("item", "new")])
    engine.recommend("user", ListOptions(explain=True), [])
    engine.recommend(None, ListOptions(order="predicted_rating"))
    engine.predict([""], [""])
    engine.recommend(None, ListOptions(order="trending", novelty=1))
    engine.recommend(None, ListOptions(similar_to="item"))
    engine.similar_users("", 1)


if __name__ == "__main__":
    warm_up()
