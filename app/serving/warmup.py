"""Compiles, or loads from the cache, every kernel that a request can reach."""

from app.arrays import Scale
from app.data.community import pack_community
from app.data.snapshot import build_snapshot
from app.serving.engine import Engine, ListOptions


def warm_up(engine: Engine) -> None:
    """Done before the first request, because compiling would stall the event loop for seconds."""
    engine.recommend(None, ListOptions(explain=True), [])
    engine.recommend(None, ListOptions(by_predicted_rating=True))
    engine.predict([""], [""])
    engine.similar_items("", 1)
    engine.similar_users("", 1)


if __name__ == "__main__":
    warm_up(Engine(pack_community(build_snapshot(Scale(1.0, 5.0), []))))
