"""Which key opens which routes."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from app.api.problems import documented
from app.keys import Role

ROLE = "tastemaker.role"  # in the scope, put there by the gateway
SITE: tuple[Role, ...] = ("api", "admin")
ADMIN: tuple[Role, ...] = ("admin",)
SCRAPER: tuple[Role, ...] = ("metrics", "admin")
SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def keyed_router(roles: tuple[Role, ...], tag: str) -> APIRouter:
    """Checks the key before the body is read, which a dependency could not."""

    class KeyedRoute(APIRoute):
        def __init__(self, *args: Any, **options: Any) -> None:
            options["openapi_extra"] = {"security": [{name: []} for name in SECURITY_SCHEMES]}
            super().__init__(*args, **options)

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def check_then_handle(request: Request) -> Response:
                role = request.scope[ROLE]
                if role is None:
                    advice = "Send a valid key as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
                    raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
                if role not in roles:
                    raise HTTPException(403, f"This route needs the {' or '.join(roles)} key.")
                return await handle(request)

            return check_then_handle

    responses = documented(400, 401, 403, 413, 422, 503)
    return APIRouter(route_class=KeyedRoute, tags=[tag], responses=responses)
