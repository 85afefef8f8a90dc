"""Sending answers that are already of the declared shape."""

from msgspec import json
from starlette.responses import Response

_JSON = b"content-type", b"application/json"


class _JsonResponse(Response):
    status_code, background = 200, None

    def __init__(self, body: bytes) -> None:
        self.body = body
        self.raw_headers = [(b"content-length", b"%d" % len(body)), _JSON]


def as_json(answer: object) -> Response:
    """Skips the check against the response model, which would double a large answer's cost."""
    return _JsonResponse(json.encode(answer))
