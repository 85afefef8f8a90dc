"""Compiles, or loads from the cache, every kernel that a request can reach."""

from app.engine.engine import Engine, ListOptions
from app.engine.live import History


def warm_up(engine: Engine) -> None:
    """Done before the first request, because compiling would stall the event loop for seconds."""
    engine.recommend(None, ListOptions(explain=True), History({}, {}))
    engine.recommend(None, ListOptions(by_predicted_rating=True))
    engine.predict([""], [""])
    engine.similar_items("", 1)
    engine.similar_users("", 1)
