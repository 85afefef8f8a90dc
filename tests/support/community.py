"""A small synthetic community, as the API takes it."""

from app.records import ITEMS, RATINGS, TRUST
from app.store.writes import Upsert, commit_writes
from app.synthetic import GROUP_COUNT, generate

USER_COUNT, ITEM_COUNT = 150, 120
_data = generate(3000, USER_COUNT, ITEM_COUNT, 500)

ratings = [
    {"user_id": f"u{user}", "item_id": f"i{item}", "rating": float(value)}
    for user, item, value in zip(*_data.ratings, strict=True)
]
edges = [
    {"truster_id": f"u{truster}", "trustee_id": f"u{trustee}"}
    for truster, trustee, _ in zip(*_data.trust, strict=True)
]
items = [
    {"item_id": f"i{item}", "title": f"Title {item}", "categories": [f"c{item % GROUP_COUNT}"]}
    for item in range(ITEM_COUNT)
]


def post_to(server):
    for path, rows in (("/ratings", ratings), ("/trust", edges), ("/items", items)):
        server.post(path, rows)


def store_in(database):
    commit_writes(database, [Upsert(RATINGS, ratings), Upsert(TRUST, edges), Upsert(ITEMS, items)])
