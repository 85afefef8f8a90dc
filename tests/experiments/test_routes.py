import pytest

from tests.support import community
from tests.support.service import eventually

USERS = [f"u{user}" for user in range(40)]
CONTROL = {"name": "all", "share": 0.5, "options": {"order": "newest"}}
NARROW = {"name": "narrow", "share": 0.5, "options": {"category": "c1", "n": 3}}
EXPERIMENT = {"name": "one category", "variants": [CONTROL, NARROW]}
PATH = "/experiments/one category"
CATEGORY_OF = {item["item_id"]: item["categories"][0] for item in community.items}


def categories(listing):
    return {CATEGORY_OF[item["item_id"]] for item in listing["items"]}


def act(server, user_id, kind):
    server.post("/events", {"user_id": user_id, "item_id": "i1", "type": kind})


def assert_refuses_mistakes(server):
    for variants, cause in (
        ([CONTROL], "at least 2"),
        ([CONTROL, CONTROL], "name of its own"),
        ([CONTROL, NARROW | {"share": 0.7}], "add up to 1"),
        ([CONTROL, NARROW | {"options": {"cursor": "x"}}], "The options are"),
        ([CONTROL, NARROW | {"options": {"novelty": 7}}], "options.novelty"),
        ([CONTROL, NARROW | {"options": {"filter": {"yaer": 2000}}}], "yaer"),
    ):
        refused = server.admin.post("/experiments", json=EXPERIMENT | {"variants": variants})
        assert (refused.status_code, cause in refused.text) == (422, True), refused.text
    assert server.api.post("/experiments", json=EXPERIMENT).status_code == 403
    assert server.admin.delete(PATH).status_code == 404


def test_an_experiment_from_start_to_end(site):
    server, replica = (site.serve("--no-trainer", wait=False) for _ in range(2))
    community.post_to(server.wait_until_ready())
    replica.wait_until_ready()
    assert_refuses_mistakes(server)
    assert server.post("/experiments", EXPERIMENT)["status"] == "running"
    assert server.admin.post("/experiments", json=EXPERIMENT | {"name": "two"}).status_code == 409
    eventually(lambda: "experiment" in replica.get("/users/u0/recommendations"))
    act(server, "u1", "before")

    members = {"all": [], "narrow": []}
    for user_id in USERS:
        listing = replica.get(f"/users/{user_id}/recommendations")
        variant = listing["experiment"]["variant"]
        members[variant].append(user_id)
        assert (len(listing["items"]) == 3) == (variant == "narrow")
        assert variant == "all" or categories(listing) == {"c1"}
        assert (listing["strategy"] == "newest") == (variant == "all")
        own = server.post("/recommendations", {"user_id": user_id, "category": "c2"})
        assert (own["experiment"], categories(own)) == (listing["experiment"], {"c2"})
    assert "experiment" not in server.get("/users/x/recommendations", order="predicted_rating")
    assert "experiment" not in server.post("/recommendations", {})
    assert server.admin.get("/users/x/recommendations?cursor=bad").status_code == 422

    *narrow, leaver = members["narrow"]
    for user_id in (members["all"][0], *narrow[:3], narrow[0], leaver, "never shown"):
        act(server, user_id, "purchase")
    for user_id, rating in zip(narrow, (4, 3), strict=False):
        server.post("/ratings", {"user_id": user_id, "item_id": "new", "rating": rating})
    server.get(PATH)
    assert server.get(f"/users/{leaver}/export")["experiment"]["variant"] == "narrow"
    server.delete(f"/users/{leaver}")

    control, variant = server.get(PATH)["variants"]
    assert [control["users"], variant["users"]] == [len(members["all"]), len(narrow)]
    had = {name: outcome["users"] for name, outcome in variant["outcomes"].items()}
    assert had == {"like": 1, "before": 0, "purchase": 3}
    assert control["outcomes"]["before"]["users"] == 0
    purchase = variant["outcomes"]["purchase"]
    assert purchase["rate"] == pytest.approx(3 / len(narrow))
    assert purchase["lift"] == pytest.approx(purchase["rate"] * len(members["all"]) - 1)

    ended = server.delete(PATH)
    assert (ended["status"], ended["variants"]) == ("ended", [control, variant])
    act(server, narrow[-1], "purchase")
    assert replica.get("/experiments")["experiments"] == [server.delete(PATH)] == [ended]
    assert "experiment" not in replica.get("/users/u0/recommendations")
    assert server.admin.post("/experiments", json=EXPERIMENT).status_code == 409
