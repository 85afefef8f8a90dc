"""Which key opens which routes."""

from typing import Any, override

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.requests import Request

from app.api.problems import documented
from app.api.routing import StrictRoute
from app.keys import Role

ROLE = "tastemaker.role"  # in the scope, put there by the gateway
SITE: tuple[Role, ...] = ("api", "admin")
ADMIN: tuple[Role, ...] = ("admin",)
SCRAPER: tuple[Role, ...] = ("metrics", "admin")
SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


class KeyedRoute(StrictRoute):
    roles: tuple[Role, ...]

    def __init__(self, *args: Any, **options: Any) -> None:
        options["openapi_extra"] = {"security": [{name: []} for name in SECURITY_SCHEMES]}
        super().__init__(*args, **options)

    @override
    def admit(self, request: Request) -> None:
        role = request.scope[ROLE]
        if role is None:
            advice = "Send a valid key as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        if role not in self.roles:
            raise HTTPException(403, f"This route needs the {' or '.join(self.roles)} key.")
        super().admit(request)


def keyed_router(roles: tuple[Role, ...], tag: str) -> APIRouter:
    route_class = type("KeyedRoute", (KeyedRoute,), {"roles": roles})
    responses = documented(400, 401, 403, 413, 422, 503)
    return APIRouter(route_class=route_class, tags=[tag], responses=responses)
