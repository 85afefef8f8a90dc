"""Answers the hot routes without FastAPI's dispatch, which costs more than their work.

It validates with the routes' own types and calls what they call. An invalid request goes on to
the route, which says what is wrong with it.
"""

import re
from collections.abc import Awaitable
from functools import lru_cache
from types import SimpleNamespace

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from starlette.datastructures import QueryParams
from starlette.types import Scope, Send

from app.api.routes.lists import STORED_USER_LIST, list_for_stored_user
from app.api.routes.writes import batch_of, store
from app.api.schemas import ListQuery, PathId
from app.api.service import Service
from app.records import EVENTS, RATINGS
from app.store.writes import Upsert

_LIST_PATH = re.compile(STORED_USER_LIST.format(user_id="([^/]+)"))
_LIST_ROUTE = SimpleNamespace(path=STORED_USER_LIST)
_parse_id = TypeAdapter[str](PathId).validator.validate_python
_WRITES = {
    f"/{record.name}": (record, TypeAdapter(batch_of(record)).validator.validate_python)
    for record in (RATINGS, EVENTS)
}


@lru_cache(maxsize=256)
def _parse_query(query_string: bytes) -> ListQuery:
    given = QueryParams(query_string)
    return ListQuery.model_validate({**given, "exclude": given.getlist("exclude")})


def direct_answer(service: Service, scope: Scope, body: bytes) -> Awaitable[object] | None:
    try:
        if scope["method"] == "GET" and (match := _LIST_PATH.fullmatch(scope["path"])):
            user_id, query = _parse_id(match[1]), _parse_query(scope["query_string"])
            scope["route"] = _LIST_ROUTE
            return list_for_stored_user(service, user_id, query)
        if scope["method"] == "POST" and scope["path"] in _WRITES:
            record, parse = _WRITES[scope["path"]]
            rows = parse(from_json(body))
            scope["route"] = SimpleNamespace(path=scope["path"])
            return store(service, Upsert(record, rows))
    except ValueError:
        pass
    return None


async def send_json(send: Send, answer: object) -> None:
    body = to_json(answer)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
