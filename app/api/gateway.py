"""What happens around every request: its id, key, size limit, log line and metrics."""

import re
from random import getrandbits
from time import perf_counter

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from app.api.access import ROLE, SITE
from app.api.meters import observe_request
from app.api.service import Service
from app.api.shortcut import answer_list_directly
from app.logs import log, log_request

BODY_LIMIT_BYTES = 16 * 1024 * 1024
_SAFE_REQUEST_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_JSON = (b"content-type", b"application/json")


class Gateway:
    def __init__(self, api: FastAPI, service: Service) -> None:
        self._api, self._service = api, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._api(scope, receive, send)
        started, status = perf_counter(), 500
        headers: dict[bytes, bytes] = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not request_id or not _SAFE_REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % getrandbits(64)
        scope[ROLE] = self._role(headers)
        # Routes match the path as sent and decode ids later, so that %2F stays inside an id.
        scope["path"] = scope["raw_path"].decode("latin-1")

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            if scope[ROLE] in SITE and await answer_list_directly(
                self._service, scope, send_with_id
            ):
                return None
            if scope["method"] == "POST":
                # Every body is JSON, whatever `curl -d` calls it. Keys in headers rule out CSRF.
                scope["headers"] = list((headers | dict([_JSON])).items())
                receive = _limited(receive, int(headers.get(b"content-length", 0)))
            await self._api(scope, receive, send_with_id)
        except Exception:
            log.exception("request_failed", extra={"request_id": request_id.decode()})
        finally:
            # The template, not the path: ids stay out of logs and labels.
            route, seconds = (
                getattr(scope.get("route"), "path", "unmatched"),
                perf_counter() - started,
            )
            observe_request(scope["method"], route, status, seconds)
            log_request(
                request_id=request_id,
                method=scope["method"],
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
            )

    def _role(self, headers: dict[bytes, bytes]) -> str | None:
        """A proxy's own Authorization header does not hide a key in X-API-Key."""
        keyring = self._service.keyring
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        role = keyring.role_of(key.strip()) if scheme.lower() == b"bearer" else None
        return role or keyring.role_of(headers.get(b"x-api-key", b""))


def _limited(receive: Receive, declared: int) -> Receive:
    """Starlette's own limit answers in plain text, not as a problem."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if declared <= BODY_LIMIT_BYTES:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= BODY_LIMIT_BYTES:
                return message
        raise HTTPException(413, f"body: larger than {BODY_LIMIT_BYTES >> 20} MiB")

    return receive_within_limit
