"""Sending answers that are already of the declared shape."""

from pydantic_core import to_json
from starlette.responses import Response


def as_json(answer: object) -> Response:
    """Skips the check against the response model, which would double a large answer's cost."""
    return Response(to_json(answer), media_type="application/json")
