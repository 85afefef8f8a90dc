"""A site that has never had a rating, and sets nothing to say so."""

from app.synthetic import EVENT_TYPES, GROUP_COUNT, generate_events
from tests.support.service import eventually

EVENTS = [
    {"user_id": user, "item_id": item, "type": EVENT_TYPES[kind], "timestamp": moment // 10**6}
    for day in generate_events(4000, 300, 120, until=1_700_000_000 * 10**6)
    for user, item, kind, moment in zip(*(column.tolist() for column in day), strict=True)
]


def test_the_first_model_trains_unasked_and_two_clicks_make_a_list_personal(sqlite_site):
    server = sqlite_site.serve(auto_train=True)
    server.post("/events", EVENTS)
    eventually(server.version)
    (model,) = server.get("/models")["models"]
    assert (model["metrics"]["list_method"], model["metrics"]["rmse"]) == ("replay", None)

    assert server.get("/users/new/recommendations")["strategy"] == "popular"
    clicks = [{"user_id": "new", "item_id": item, "type": "view"} for item in (41, 5)]
    server.post("/events", clicks)
    answer = server.get("/users/new/recommendations", n=5)
    items = [int(item["item_id"]) for item in answer["items"]]
    assert answer["strategy"] == "personalized"
    assert 5 + GROUP_COUNT in items
    assert not {5, 41} & set(items)
    assert [item["predicted_rating"] for item in answer["items"]] == [None] * 5

    printed = sqlite_site.run("train").stdout
    assert "later in a visit" in printed
    assert "trending: 0." in printed
    assert "RMSE" not in printed
