"""Each request is put to one service twice: with the shortcuts, and through FastAPI alone."""

import asyncio
import json
import re

import httpx
import pytest

from app.api.gateway import Gateway
from app.api.main import create_api, hot_routes
from app.api.service import Service
from app.api.shortcut import Shortcuts
from app.settings import Settings

RATING = {"user_id": "u1", "item_id": "i1", "rating": 4, "timestamp": 1_700_000_000}
PAIR = {"user_id": "u1", "item_id": "i2"}
EDGE = {"truster_id": "u1", "trustee_id": "u2"}
BLOCK = {"user_id": "u1", "blocked_id": "u3"}
VALID = {
    "POST /ratings": RATING,
    "POST /events": PAIR | {"type": "view", "timestamp": 1_700_000_000},
    "POST /trust": EDGE,
    "POST /blocks": BLOCK,
    "POST /dismissals": PAIR,
    "POST /items": {"item_id": "i1", "title": "Café", "categories": ["a"]},
    "POST /users/u9/merge": {"from_user_id": "nobody"},
    "DELETE /ratings?user_id=u1&item_id=i9": None,
    "DELETE /events?user_id=u1&item_id=i9": None,
    "DELETE /trust?truster_id=u1&trustee_id=u9": None,
    "DELETE /blocks?user_id=u1&blocked_id=u9": None,
    "DELETE /dismissals?user_id=u1&item_id=i9": None,
    "GET /predictions?user_id=u1&item_id=i2": None,
    "POST /predictions": {"pairs": [PAIR] * 2},
    "GET /users/u1/recommendations": None,
    "POST /recommendations": {"ratings": [{"item_id": "i1", "rating": 5}], "n": 3},
    "POST /pages": {"user_id": "u1", "rows": [{"n": 1}, {"similar_to": "i1"}]},
    "GET /items/i1/similar": None,
    "GET /users/u1/similar": None,
}
OPTIONS = (
    "n=2 n=0 n=2.0 n= n n=%32 n=1&n=2 explain=true explain=yes explain=2 novelty=0.5 novelty=nan "
    "order=predicted_rating order=x exclude=i3&exclude=i4,i5 exclude= category=a category=a+b "
    "category=%FF category=a&category=b cursor=%21 min_revision=1 min_revision=99999 colour=red "
    "user_id=u2 & = filter=%7B%7D filter=%7B diversity=0.5 repeats=1"
)
IDS = ("a%2Fb", "%FF", "%00", "Zo%C3%AB", "x" * 257)
STRANGE = (None, True, 7, 7.5, "", "7", "\ud800", 10**30, float("nan"), [], [[]], {}, {"a": 1})
NOT_JSON = (b"", b" ", b"{", b"[1,]", b"\xff", b"[" * 5000, b"{} x")


def variations(target, body):
    """The request as it should be, and with each of its parts changed in turn."""
    content = b"" if body is None else json.dumps(body).encode()
    yield target, content
    for option in OPTIONS.split():
        yield f"{target}{'&' if '?' in target else '?'}{option}", content
    for other in IDS:
        yield re.sub(r"\b[ui][19]\b", other, target, count=1), content
    if body is not None:
        changed = [body | {name: value} for name in [*body, "colour"] for value in STRANGE]
        for document in (*STRANGE, *changed, [body, body], [body, 7], [body] * 1000):
            yield target, json.dumps(document).encode()
        for text in (*NOT_JSON, b"\xef\xbb\xbf" + content, content + b" " * 40_000):
            yield target, text
            yield f"{target}?colour=red", text


class Twins:
    def __init__(self, service):
        api, self.dispatches = create_api(service), 0

        async def counted(*arguments):
            self.dispatches += 1
            await api(*arguments)

        self.quick = Gateway(counted, service, Shortcuts(hot_routes()))
        self.plain = Gateway(api, service, Shortcuts([]))

    async def ask(self, gateway, method, target, content, key="site"):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(gateway)) as client:
            headers = {"X-API-Key": key, "X-Request-ID": "same"}
            answer = await client.request(
                method, f"http://site{target}", content=content, headers=headers
            )
        # A write may take a new revision, and a longer one.
        text = re.sub(r'("revision":|the latest, )\d+', r"\1", answer.text)
        assert int(answer.headers.pop("content-length")) == len(answer.content) or method == "HEAD"
        return answer.status_code, dict(answer.headers), text


@pytest.fixture(scope="module")
def runner():
    with asyncio.Runner() as running:
        yield running


@pytest.fixture(scope="module")
def twins(runner, tmp_path_factory):
    keys = {"api_key": "site", "admin_key": "admin", "metrics_key": "scraper"}
    service = Service(Settings(_env_file=None, data_dir=tmp_path_factory.mktemp("twins"), **keys))
    twins = Twins(service)
    ratings = [
        {"user_id": f"u{user}", "item_id": f"i{item}", "rating": 1 + user * item % 5}
        for user in range(2, 8)
        for item in range(user + 1)
    ]
    assert runner.run(twins.ask(twins.plain, "POST", "/ratings", json.dumps(ratings)))[0] == 200
    yield twins
    service.database.close()


def test_every_route_with_a_shortcut_is_compared():
    asked = [request.partition("?")[0].split() for request in VALID]
    for route in hot_routes():
        assert any(m in route.methods and route.path_regex.match(p) for m, p in asked), route


@pytest.mark.parametrize("line", VALID)
def test_a_shortcut_answers_exactly_as_its_route(runner, twins, line):
    method, target = line.split()
    valid, *others = variations(target, VALID[line])
    before = twins.dispatches
    assert runner.run(twins.ask(twins.quick, method, *valid))[0] == 200
    assert twins.dispatches == before

    requests = [(method, *request) for request in (valid, *others)]
    requests += [(method, *valid, key) for key in ("admin", "scraper", "wrong")]
    requests += [(other, *valid) for other in ("HEAD", "PUT")]
    for request in requests:
        if "merge" in target:  # only the first of two merges finds rows to move
            runner.run(twins.ask(twins.plain, *request))
        quick = runner.run(twins.ask(twins.quick, *request))
        assert quick == runner.run(twins.ask(twins.plain, *request)), request
        assert quick[0] < 500, request
