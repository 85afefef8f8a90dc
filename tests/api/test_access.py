import json
import re

from tests.support.needs import served_from_postgres
from tests.support.service import ADMIN_KEY, API_KEY, eventually

OPEN = {"/health/live", "/health/ready"}
ADMIN_ONLY = [
    ("POST", "/train"),
    ("GET", "/train/1"),
    ("DELETE", "/train/1"),
    ("GET", "/models"),
    ("POST", "/models/1/activate"),
    ("DELETE", "/models/pin"),
    ("DELETE", "/users/u1"),
    ("DELETE", "/items/i1"),
    ("GET", "/metrics"),
]


@served_from_postgres
def test_every_route_but_health_needs_a_key(server):
    paths = server.anyone.get("/openapi.json").json()["paths"]
    assert paths.keys() > OPEN
    for client in (server.anyone, server.client("wrong")):
        for path, operations in paths.items():
            for method in operations:
                answer = client.request(method, re.sub(r"{\w+}", "1", path), content="{broken")
                assert answer.status_code == (200 if path in OPEN else 401), (method, path)


@served_from_postgres
def test_the_api_key_opens_no_admin_route(server):
    assert {server.api.request(*route).status_code for route in ADMIN_ONLY} == {403}


@served_from_postgres
def test_the_metrics_key_opens_metrics_alone(server):
    scraper = server.client("scrape-key")
    assert scraper.get("/metrics").status_code == 200
    assert scraper.get("/users/u1/recommendations").status_code == 403


@served_from_postgres
def test_a_key_may_come_in_either_header(server):
    headers = {"X-API-Key": API_KEY, "Authorization": "Basic Zm9yOmE="}
    assert server.anyone.get("/users/u1/recommendations", headers=headers).status_code == 200


@served_from_postgres
def test_metrics_count_by_template_and_describe_the_model(server):
    server.listed("someone-private")
    text = server.admin.get("/metrics").text
    assert 'route="/users/{user_id}/recommendations",status="200"' in text
    assert "someone-private" not in text
    for name in ("model_age_seconds", "freshness_lag_seconds", 'jobs{status="succeeded"}'):
        assert f"\ntastemaker_{name} " in text


@served_from_postgres
def test_logs_are_json_with_request_ids_and_without_keys_or_users(server):
    answer = server.api.get("/users/someone-private/ratings", headers={"X-Request-ID": "trace-7"})
    assert answer.headers["x-request-id"] == "trace-7"
    log = eventually(lambda: "trace-7" in (text := server.process.log.read_text()) and text)
    (line,) = (line for line in map(json.loads, log.splitlines()) if "trace-7" in line.values())
    assert (line["route"], line["status"]) == ("/users/{user_id}/ratings", 200)
    assert not any(secret in log for secret in (API_KEY, ADMIN_KEY, "someone-private"))
