"""Serves the dashboard and the API's docs page. Neither holds data, so neither needs a key."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse
from starlette.staticfiles import StaticFiles

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
)
# Trusted Types with no policy: the browser refuses to parse any string as HTML.
_DASHBOARD_POLICY = (
    _POLICY + "img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_DOCS_POLICY = _POLICY + "img-src 'self' data:"  # Swagger UI's style sheet holds its icons
_HEADERS = {
    "Cache-Control": "no-cache",  # revalidated, so an upgrade never mixes old and new modules
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_FILES = StaticFiles(directory=Path(__file__).with_name("static"))

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> Response:
    return RedirectResponse("dashboard")


@router.get("/dashboard")
async def dashboard(request: Request) -> Response:
    return await _send(request, "index.html", _DASHBOARD_POLICY)


@router.get("/dashboard/")
async def dashboard_with_slash() -> Response:
    return RedirectResponse("../dashboard")


@router.get("/dashboard/static/{path:path}")
async def static_file(request: Request, path: str) -> Response:
    return await _send(request, path, _DASHBOARD_POLICY)


@router.get("/docs")
async def docs(request: Request) -> Response:
    return await _send(request, "docs.html", _DOCS_POLICY)


async def _send(request: Request, path: str, policy: str) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers.update(_HEADERS | {"Content-Security-Policy": policy})
    return response
