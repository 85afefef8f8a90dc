"""Events, blocks, item fields, merging and export, over HTTP."""

import time
from datetime import datetime

import pytest

from app.records.events import TYPE_COUNT_LIMIT
from tests.support.records import edge, event, rating


def refusal(server, path, body):
    answer = server.api.post(path, json=body)
    assert answer.status_code == 422, answer.text
    return answer.json()["detail"]


def test_an_event_keeps_its_item_out_of_the_next_list_until_it_is_deleted(server, me):
    first = server.listed(me)[0]
    receipt = server.post("/events", [event(me, first, "view"), event(me, first, "cart")])
    assert first not in server.listed(me, n=1000, min_revision=receipt["revision"])
    server.delete("/events", user_id=me, item_id=first, type="view")
    assert [row["type"] for row in server.get(f"/users/{me}/events")["events"]] == ["cart"]
    assert first not in server.listed(me, n=1000)
    server.delete("/events", user_id=me, item_id=first)
    assert first in server.listed(me, n=1000)


def test_a_mistyped_option_deletes_nothing(server, me):
    server.post("/events", event(me, "i1"))
    query = {"user_id": me, "item_id": "i1", "typ": "cart"}
    assert server.api.delete("/events", params=query).status_code == 422
    assert len(server.get(f"/users/{me}/events")["events"]) == 1


def test_pages_of_events_cover_the_repeats_of_a_pair_once(server, me):
    rows = [
        {"item_id": item_id, "type": type_, "timestamp": f"{year}-01-01T00:00:00Z"}
        for item_id in ("i1", "i2")
        for type_ in ("cart", "view")
        for year in (1960, 1999, 2020)
    ]
    server.post("/events", [row | {"user_id": me} for row in reversed(rows)])
    seen, cursor = [], ""
    while cursor is not None:
        page = server.get(f"/users/{me}/events", n=5, cursor=cursor)
        seen, cursor = seen + page["events"], page["next_cursor"]
    assert seen == rows
    assert server.api.get(f"/users/{me}/events?cursor=aTE").status_code == 422


def test_the_refusal_of_a_type_too_many_says_how_to_free_one(server, me):
    room = TYPE_COUNT_LIMIT - len(server.get("/events/types")["types"])
    typos = [f"veiw/{n}" for n in range(room)]
    server.post("/events", [event(me, "i1", type_) for type_ in typos])
    assert "DELETE /events/types/" in refusal(server, "/events", event(me, "i2", "one-more"))
    assert server.api.delete("/events/types/veiw%2F0").status_code == 403
    for type_ in typos:
        server.delete(f"/events/types/{type_.replace('/', '%2F')}")
    assert "i1" in server.listed(me, n=1000)
    assert server.post("/events", event(me, "i2", "one-more"))["accepted"] == 1


def test_blocks_are_stored_read_back_and_deleted(server, me):
    assert "must differ" in refusal(server, "/blocks", {"user_id": me, "blocked_id": me})
    server.post("/blocks", [{"user_id": me, "blocked_id": id_} for id_ in ("u1", "u2")])
    server.delete("/blocks", user_id=me, blocked_id="u1")
    assert server.get(f"/users/{me}/blocks")["blocks"] == [{"blocked_id": "u2"}]


def test_an_item_s_fields_come_back_as_they_were_given(server, me):
    attributes = {"year": 1998, "price": 9.5, "sale": True, "size": "007", "tags": ["夏", "b"]}
    given = {"description": "Salt\n🍣", "created_at": "1998-05-01T00:00:00Z", "available": False}
    server.post("/items", {"item_id": me, "attributes": attributes, **given})
    server.post("/items", {"item_id": me, "title": "Tide"})
    found = server.get(f"/items/{me}")
    assert found == given | {
        "item_id": me,
        "title": "Tide",
        "categories": [],
        "attributes": attributes,
    }
    assert all(type(found["attributes"][name]) is type(attributes[name]) for name in attributes)
    server.post("/items", {"item_id": me, "attributes": {"year": 1999}, "description": None})
    found = server.get(f"/items/{me}")
    assert (found["attributes"], found["description"]) == ({"year": 1999}, None)


def test_an_item_dates_from_when_it_was_first_seen(server, me):
    started = time.time()
    server.post("/items", {"item_id": me, "available": False})
    first = server.get(f"/items/{me}")["created_at"]
    assert started <= datetime.fromisoformat(first).timestamp() <= time.time()
    server.post("/items", {"item_id": me, "title": "Tide"})
    assert server.get(f"/items/{me}")["created_at"] == first
    server.post("/events", event(me, me, "view", "2001-02-03"))
    assert server.get(f"/items/{me}")["created_at"] == "2001-02-03T00:00:00Z"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"description": "x" * 10_001}, "description"),
        ({"attributes": dict.fromkeys(map(str, range(51)), 1)}, "At most 50 attributes"),
        ({"attributes": {"$or": 1}}, "cannot start with $"),
        ({"attributes": {"categories": "a"}}, "cannot start with $"),
        *(
            ({"attributes": {"size": value}}, "attributes.size: An attribute is")
            for value in (None, {"a": 1}, [1], ["a"] * 101, "x" * 1001, "\0", 2**53 + 1, 10**400)
        ),
    ],
)
def test_an_item_past_a_limit_is_refused(server, me, fields, cause):
    assert cause in refusal(server, "/items", {"item_id": me, **fields})


def test_a_date_in_digits_is_a_date_or_is_refused(server, me):
    forms = {"20240131": "00:00:00", "20240131123059": "12:30:59", "1706659260": "00:01:00"}
    server.post("/events", [event(me, "i1", "view", form) for form in forms])
    found = {row["timestamp"] for row in server.get(f"/users/{me}/events")["events"]}
    assert found == {f"2024-01-31T{clock}Z" for clock in forms.values()}
    for form in ("2024", "202401", "20240231", "202401311230"):
        assert "ISO 8601" in refusal(server, "/ratings", rating(me, "i1", 3, form))


def test_a_guest_s_records_move_to_the_account_and_leave_with_it(server, me):
    guest, fan, moment = f"{me}-guest", f"{me}-fan", "2020-01-01T00:00:00Z"
    server.post("/ratings", rating(guest, "i1", 4, moment))
    server.post("/events", event(guest, "i2", "view", moment))
    server.post("/dismissals", {"user_id": guest, "item_id": "i3"})
    server.post("/trust", [edge(guest, "u1"), edge(fan, guest)])
    server.post("/blocks", [{"user_id": a, "blocked_id": b} for a, b in ((guest, fan), (fan, me))])
    assert "must differ" in refusal(server, f"/users/{me}/merge", {"from_user_id": me})
    receipt = server.api.post(f"/users/{me}/merge", json={"from_user_id": guest}).json()
    assert (receipt["accepted"], receipt["ignored"]) == (6, 0)
    assert set(server.listed(guest, n=1000)) - set(server.listed(me, n=1000)) >= {"i1", "i2", "i3"}
    assert server.get(f"/users/{me}/export") == {
        "user_id": me,
        "ratings": [{"item_id": "i1", "rating": 4, "timestamp": moment}],
        "events": [{"item_id": "i2", "type": "view", "timestamp": moment}],
        "dismissals": [{"item_id": "i3"}],
        "trust": [{"trustee_id": "u1", "weight": 1}],
        "trusted_by": [{"truster_id": fan, "weight": 1}],
        "blocks": [{"blocked_id": fan}],
        "blocked_by": [{"user_id": fan}],
        "merged_from": [guest],
        "experiment": None,
    }
    server.delete(f"/users/{me}")
    for user_id in (me, guest, fan):
        left = server.get(f"/users/{user_id}/export")
        assert [name for name in left if left[name]] == ["user_id"]
