"""Answers the one hot route without FastAPI's dispatch, which costs more than the list does.

It calls what the route calls. Any request that it cannot answer with 200 goes on to the route.
"""

import re
from functools import lru_cache
from types import SimpleNamespace

from pydantic import TypeAdapter
from pydantic_core import to_json
from starlette.datastructures import QueryParams
from starlette.types import Scope, Send

from app.api.routes.lists import STORED_USER_LIST, list_for_stored_user
from app.api.schemas import ListQuery, PathId
from app.api.service import Service

_PATH = re.compile(STORED_USER_LIST.format(user_id="([^/]+)"))
_ROUTE = SimpleNamespace(path=STORED_USER_LIST)
_parse_id = TypeAdapter[str](PathId).validator.validate_python


@lru_cache(maxsize=256)
def _parse_query(query_string: bytes) -> ListQuery:
    given = QueryParams(query_string)
    return ListQuery.model_validate({**given, "exclude": given.getlist("exclude")})


async def answer_list_directly(service: Service, scope: Scope, send: Send) -> bool:
    if scope["method"] != "GET" or not (match := _PATH.fullmatch(scope["path"])):
        return False
    try:
        query = _parse_query(scope["query_string"])
        body = to_json(await list_for_stored_user(service, _parse_id(match[1]), query))
    except Exception:
        return False  # the route meets the same error, and reports it
    scope["route"] = _ROUTE
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
    return True
