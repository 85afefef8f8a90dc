import http.client
import json
import re
from contextlib import closing

import pytest

from tests.support.needs import served_from_postgres

ROW = {"user_id": "spoiled", "item_id": "i1", "rating": 3}
EDGE = {"truster_id": "spoiled", "trustee_id": "u1"}


def detail_of(answer, status):
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
    return answer.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/ratings", [ROW, ROW | {"rating": 5.5}], "[1].rating: 5.5 is off the rating scale"),
        ("/ratings", [ROW, ROW | {"rating": float("nan")}], "[1].rating"),
        ("/ratings", ROW | {"rating": True}, "rating"),
        ("/ratings", ROW | {"rating": 10**400}, "rating"),
        ("/ratings", [ROW, ROW | {"item_id": ""}], "[1].item_id"),
        ("/ratings", ROW | {"item_id": "x" * 257}, "item_id"),
        ("/ratings", ROW | {"item_id": "a\0b"}, "item_id"),
        ("/ratings", ROW | {"item_id": "\ud800"}, "item_id"),
        ("/ratings", ROW | {"item_id": 7.5}, "item_id"),
        ("/ratings", ROW | {"item_id": None}, "item_id"),
        ("/ratings", ROW | {"timestamp": "2999-01-01T00:00:00Z"}, "timestamp"),
        ("/ratings", ROW | {"timestmap": 5}, "timestmap"),
        ("/ratings", [ROW] * 10_001, "At most 10000"),
        ("/ratings", "text", "body"),
        ("/trust", [EDGE, EDGE | {"trustee_id": "spoiled"}], "trustee_id"),
        ("/trust", EDGE | {"weight": 0}, "weight"),
        ("/trust", EDGE | {"weight": 1.5}, "weight"),
        ("/items", {"item_id": "i1", "categories": ["a|b"]}, "categories[0]"),
        ("/predictions", {"pairs": [{"user_id": "u1"}]}, "pairs[0].item_id"),
        ("/recommendations", {"ratings": [{"item_id": "i1", "rating": 9}]}, "ratings[0].rating"),
        ("/train", {"model": "oracle"}, "oracle"),
        ("/train", {"model": "svd", "params": {"depth": 3}}, "depth"),
        ("/train", {"model": "svd", "params": {"rank": 10**6}}, "rank"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@served_from_postgres
def test_a_bad_body_names_its_field_and_stores_nothing(server, path, body, named):
    assert named in detail_of(server.admin.post(path, content=json.dumps(body)), 422)
    assert server.get("/users/spoiled/ratings")["ratings"] == []
    assert server.get("/users/spoiled/trust")["trust"] == []


@pytest.mark.parametrize(
    ("target", "named"),
    [
        ("/users/u1/recommendations?n=0", "n"),
        ("/users/u1/recommendations?n=1001", "n"),
        ("/users/u1/recommendations?order=worst", "order"),
        ("/users/u1/recommendations?novelty=nan", "novelty"),
        ("/users/u1/recommendations?cursor=%21", "cursor"),
        ("/users/u1/recommendations?min_revision=999999999", "min_revision"),
        ("/users/%00/recommendations", "user_id"),
        ("/users/%FF/ratings", "user_id"),
        ("/users/u1/ratings?cursor=AA", "cursor"),
        ("/predictions?user_id=u1", "item_id"),
        ("/users/u1/recommendations?offset=10", "offset"),
        ("/users/u1/recommendations?n=5&n=6", "n"),
        ("/users/u1/recommendations?user_id=u2", "user_id"),
        ("/train/99999999999999999999", "job_id"),
    ],
)
@served_from_postgres
def test_a_bad_url_names_its_parameter(server, target, named):
    assert detail_of(server.admin.get(target), 422).startswith(f"{named}:")


@served_from_postgres
def test_malformed_json(server):
    assert "Not valid JSON" in detail_of(server.api.post("/ratings", content='{"user_id": '), 422)
    detail_of(server.api.post("/ratings", content=b"\xff\xfe\xfd"), 400)
    detail_of(server.api.post("/ratings", content="[" * 100_000), 400)


@served_from_postgres
def test_an_oversized_body_is_refused_with_or_without_a_length(server):
    megabyte = b" " * 2**20
    assert "16 MiB" in detail_of(server.api.post("/ratings", content=megabyte * 17), 413)
    assert "16 MiB" in detail_of(server.api.post("/ratings", content=iter([megabyte] * 17)), 413)


@served_from_postgres
def test_unknown_things_are_problems_too(server):
    detail_of(server.admin.get("/nowhere"), 404)
    detail_of(server.admin.get("/items/never-seen"), 404)
    detail_of(server.admin.get("/train/12345"), 404)
    detail_of(server.admin.post("/models/12345/activate"), 404)


@served_from_postgres
def test_every_route_refuses_an_option_that_it_does_not_know(server):
    for path, operations in server.get("/openapi.json")["paths"].items():
        for method in operations:
            answer = server.admin.request(method, re.sub(r"{\w+}", "0", path) + "?colour=red")
            assert detail_of(answer, 422).startswith("colour: Unknown option"), (method, path)


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/ratings", "DELETE, POST"),
        ("/train", "GET, HEAD, POST"),
        ("/items/a", "DELETE, GET, HEAD"),
    ],
)
@served_from_postgres
def test_a_wrong_method_is_told_all_the_right_ones(server, path, allowed):
    answer = server.admin.put(path)
    assert allowed in detail_of(answer, 405)
    assert answer.headers["allow"] == allowed


@served_from_postgres
def test_a_url_that_is_too_long_is_a_problem(server):
    query = "&".join(f"exclude=item-{number}" for number in range(5000))
    connection = http.client.HTTPConnection("127.0.0.1", server.port)  # httpx would not send it
    connection.request("GET", f"/users/u1/recommendations?{query}")
    with closing(connection), connection.getresponse() as answer:
        assert (answer.status, answer.headers["content-type"]) == (414, "application/problem+json")
        assert "POST" in json.load(answer)["detail"]


@served_from_postgres
def test_a_body_that_is_costly_to_parse_is_refused_unparsed(server):
    fields = json.dumps({f"field{number}": 0 for number in range(500_000)})
    for path in ("/ratings", "/recommendations", "/train"):
        assert "1000 fields" in detail_of(server.admin.post(path, content=fields), 422)
    arrays = b"[" + b"[]," * 5_000_000 + b"[]]"
    assert "arrays" in detail_of(server.api.post("/ratings", content=arrays), 422)
