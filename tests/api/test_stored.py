from urllib.parse import quote

import pytest


@pytest.mark.parametrize(
    "text", ["a/b", "a b+c", "%2F", "寿司/🍣", "x/ratings", "?#&=", "a,b", "\n"]
)
def test_any_id_works_on_every_route(server, me, text):
    id_ = me + text
    in_path = quote(id_, safe="")
    server.post("/ratings", {"user_id": id_, "item_id": id_, "rating": 4})
    assert server.get(f"/users/{in_path}/ratings")["ratings"][0]["item_id"] == id_
    assert server.get(f"/users/{in_path}/recommendations")["user_id"] == id_
    assert server.get(f"/items/{in_path}")["item_id"] == id_
    assert server.predicted(id_, id_)["basis"] == "personalized"
    assert id_ in server.listed("u1", n=1000)
    assert id_ not in server.listed("u1", n=1000, exclude=id_)
    server.delete(f"/users/{in_path}")
    assert server.get(f"/users/{in_path}/ratings")["ratings"] == []


def test_a_number_is_the_same_id_as_its_digits(server, me):
    rows = [{"user_id": me, "item_id": id_, "rating": 2} for id_ in (7, "7", "007")]
    server.post("/ratings", rows)
    assert [row["item_id"] for row in server.get(f"/users/{me}/ratings")["ratings"]] == ["007", "7"]


def test_timestamps_in_any_usual_form_are_one_moment(server, me):
    forms = [1577880000, 1577880000000, "2020-01-01T13:00:00+01:00", "2020-01-01 12:00"]
    row = {"user_id": me, "rating": 4}
    server.post(
        "/ratings", [row | {"item_id": f"i{n}", "timestamp": t} for n, t in enumerate(forms)]
    )
    stored = server.get(f"/users/{me}/ratings")["ratings"]
    assert [row["timestamp"] for row in stored] == ["2020-01-01T12:00:00Z"] * 4
    receipt = server.post("/ratings", row | {"item_id": "i0", "timestamp": 5})
    assert (receipt["accepted"], receipt["ignored"]) == (0, 1)


def test_pages_of_stored_rows_cover_them_once(server, me):
    server.post(
        "/trust", [{"truster_id": me, "trustee_id": f"u{n}", "weight": 0.5} for n in range(7)]
    )
    seen, cursor = [], ""
    while cursor is not None:
        page = server.get(f"/users/{me}/trust", n=3, cursor=cursor)
        seen, cursor = seen + page["trust"], page["next_cursor"]
    assert seen == [{"trustee_id": f"u{n}", "weight": 0.5} for n in range(7)]


def test_a_body_is_json_whatever_curl_calls_it(server, me):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    body = f'{{"user_id": "{me}", "item_id": "i1", "rating": 4}}'
    assert server.api.post("/ratings", content=body, headers=form).json()["accepted"] == 1


def test_a_full_batch_of_predictions_keeps_its_order(server):
    pairs = [{"user_id": f"u{n % 160}", "item_id": f"i{n % 127}"} for n in range(10_000)]
    found = server.post("/predictions", {"pairs": pairs})["predictions"]
    assert [{key: one[key] for key in ("user_id", "item_id")} for one in found] == pairs
    assert found[9876] == server.predicted(**pairs[9876])


def test_a_new_item_is_predicted_from_its_ratings(server, me):
    for item_id, stars in ((f"{me}-loved", 5), (f"{me}-hated", 1)):
        rows = [{"user_id": f"u{n}", "item_id": item_id, "rating": stars} for n in range(100, 115)]
        server.post("/ratings", rows)
    loved, hated = (server.predicted("u1", f"{me}-{name}") for name in ("loved", "hated"))
    assert loved["predicted_rating"] > hated["predicted_rating"] + 1
    for name in ("loved", "hated"):
        server.delete(f"/items/{me}-{name}")
