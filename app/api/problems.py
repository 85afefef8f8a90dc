"""Every error as RFC 9457 problem+json."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NotRequired, TypedDict

from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match

from app.errors import TastemakerError

MEDIA_TYPE = "application/problem+json"
ERRORS_SHOWN = 10
RETRY_AFTER_SECONDS = 2


class FieldError(TypedDict):
    field: str
    message: str


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    errors: NotRequired[list[FieldError]]


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {code: {"description": HTTPStatus(code).phrase, "content": content} for code in statuses}


def problem(
    status: int,
    detail: str,
    headers: Mapping[str, str] | None = None,
    errors: Sequence[FieldError] = (),
) -> Response:
    title = HTTPStatus(status).phrase
    body: Problem = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    if errors:
        body["errors"] = list(errors)
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers = {"Retry-After": str(RETRY_AFTER_SECONDS)}
    return Response(to_json(body), status, headers, MEDIA_TYPE)


async def as_problem(request: Request, error: Exception) -> Response:
    match error:
        case TastemakerError():
            return problem(error.status, str(error))
        case HTTPException(status_code=405):
            allowed = ", ".join(_methods_at(request))
            return problem(405, f"This path takes {allowed}.", {"Allow": allowed})
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            errors = [_field_error(one) for one in error.errors()[:ERRORS_SHOWN]]
            detail = "; ".join(f"{one['field']}: {one['message']}" for one in errors)
            return problem(422, detail, errors=errors)
    return problem(500, "Something went wrong. The log has it under this answer's X-Request-ID.")


def _methods_at(request: Request) -> list[str]:
    """The router names only those of the first route with this path."""
    routes = [r for r in request.app.routes if r.matches(request.scope)[0] is not Match.NONE]
    methods = {method for route in routes for method in route.methods}
    return sorted(methods | {"HEAD"} if "GET" in methods else methods)


def _field_error(error: Mapping[str, Any]) -> FieldError:
    """Names the place as `pairs[3].item_id`. The value is never echoed: it may be huge."""
    source, *path = error["loc"]
    if error["type"] == "json_invalid":
        message = f"Not valid JSON at character {path[0]}: {error['ctx']['error']}"
        return {"field": source, "message": message}
    steps = (f"[{step}]" if isinstance(step, int) else f".{step:.60}" for step in path)
    return {"field": "".join(steps).removeprefix(".") or source, "message": error["msg"]}
