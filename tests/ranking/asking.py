"""Ways to question an engine, and the changes that only these tests make."""

from app.data.changes import Kind
from app.serving.options import ListOptions
from tests.ranking.community import NOW, listed, rated


def blocks(user, other):
    return (Kind.BLOCK, str(user), str(other), 1)


def answer(engine, user, n=10, extra=None, **options):
    user_id = None if user is None else str(user)
    return engine.recommend(user_id, ListOptions(n, **options), extra)["items"]


def scores(engine, user, items, extra=None):
    found = answer(engine, user, len(items), extra, candidates=[*map(str, items)])
    return {item["item_id"]: item["score"] for item in found}


def reasons(engine, user, item, **options):
    """By kind."""
    (found,) = answer(engine, user, candidates=[str(item)], explain=True, **options)
    return {reason["kind"]: reason for reason in found["reasons"]}


def suggested(engine, user, n=10):
    return [person["user_id"] for person in engine.similar_users(str(user), n)]


def established(*people, time=NOW):
    """Each rates three items that no one else has."""
    return [rated(one, f"{one}-{own}", 3, time) for one in people for own in range(3)]


def well_known(site, n):
    return listed(site.engine(), None, n)
