"""Calls a hot route's own function without FastAPI's dispatch, which costs more than its work.

Arguments pass the route's own validators. A request with a mistake in its URL or its JSON syntax is
left to FastAPI, which says what is wrong with it.
"""

from collections.abc import Iterable
from functools import lru_cache
from inspect import iscoroutinefunction, signature
from typing import Any
from urllib.parse import parse_qsl

from fastapi.exceptions import RequestValidationError
from msgspec import json
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import Scope

from app.api.access import ROLE, KeyedRoute
from app.api.bodies import SMALL_BODY_BYTES, off_the_loop
from app.api.responses import as_json

REMEMBERED_QUERY_BYTES = 2048


class Shortcuts:
    def __init__(self, routes: Iterable[BaseRoute]) -> None:
        self._exact: dict[tuple[str, str], _Shortcut] = {}
        self._by_pattern: list[_Shortcut] = []
        for route in routes:
            if isinstance(route, KeyedRoute) and _is_plain(route):
                shortcut = _Shortcut(route)
                if route.param_convertors:
                    self._by_pattern.append(shortcut)
                else:
                    self._exact[shortcut.method, route.path] = shortcut

    async def answer(self, scope: Scope, body: bytes) -> Response | None:
        method, path = scope["method"], scope["path"]
        if shortcut := self._exact.get((method, path)):
            return await shortcut.answer(scope, {}, body)
        for shortcut in self._by_pattern:
            if shortcut.method == method and (match := shortcut.route.path_regex.match(path)):
                return await shortcut.answer(scope, match.groupdict(), body)
        return None


def _is_plain(route: KeyedRoute) -> bool:
    """Whether it takes just the request, ids, a model of options and a body, and answers 200."""
    takes = route.dependant
    fields = (*takes.path_params, *takes.query_params, *takes.body_params)
    return (
        iscoroutinefunction(route.endpoint)
        and signature(route.endpoint).parameters.keys() == {"request", *(f.name for f in fields)}
        and all(isinstance(f.field_info.annotation, type(BaseModel)) for f in takes.query_params)
        and len(takes.body_params) <= 1
        and not (takes.dependencies or route.status_code)
    )


class _Shortcut:
    def __init__(self, route: KeyedRoute) -> None:
        self.route, self._takes = route, route.dependant
        (self.method,) = route.methods or set()
        self._remembered_options = lru_cache(maxsize=256)(self._options)

    async def answer(self, scope: Scope, arguments: dict[str, Any], body: bytes) -> Response | None:
        route, takes, query = self.route, self._takes, scope["query_string"]
        if scope[ROLE] not in route.roles:
            return None
        is_short = len(query) <= REMEMBERED_QUERY_BYTES
        if (options := (self._remembered_options if is_short else self._options)(query)) is None:
            return None
        for field in takes.path_params:
            arguments[field.name], errors = field.validate(arguments[field.name], as_string=True)
            if errors:
                return None
        scope["route"] = route
        for field in takes.body_params:
            is_small = len(body) <= SMALL_BODY_BYTES
            value = self._body(body) if is_small else await off_the_loop(self._body, body)
            if value is None:
                return None
            arguments[field.name] = value
        answer = await route.endpoint(request=Request(scope), **arguments, **options)
        return answer if isinstance(answer, Response) else as_json(answer)

    def _options(self, query: bytes) -> dict[str, Any] | None:
        try:
            given = self.route.read_options(
                parse_qsl(query.decode("latin-1"), keep_blank_values=True)
            )
        except RequestValidationError:
            return None
        options = {}
        for field in self._takes.query_params:
            options[field.name], errors = field.validate(given)
            if errors:
                return None
        return options

    def _body(self, body: bytes) -> Any:
        try:
            parsed = json.decode(body)
        except ValueError, RecursionError:
            return None
        if parsed is None:
            return None
        value, errors = self._takes.body_params[0].validate(parsed, loc=("body",))
        if errors:
            raise RequestValidationError(errors)
        return value
