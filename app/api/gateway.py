"""What happens around every request: its id, key, size limit, log line and metrics."""

import re
from random import getrandbits
from time import perf_counter

from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from app.api.access import ROLE, SITE
from app.api.meters import observe_request
from app.api.problems import as_problem
from app.api.service import Service
from app.api.shortcut import direct_answer, send_json
from app.errors import TastemakerError, TooLargeError
from app.logs import RequestLog, log

BODY_LIMIT_BYTES = 16 * 1024 * 1024
CLIENT_LEFT = 499  # as nginx logs it
_SAFE_REQUEST_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_JSON = {b"content-type": b"application/json"}


class Gateway:
    def __init__(self, api: FastAPI, service: Service) -> None:
        self._api, self._service, self._requests = api, service, RequestLog()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._api(scope, receive, send)
        started, status = perf_counter(), 0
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
            await self._answer(scope, receive, send_with_id, headers)
        except ClientDisconnect:
            status = CLIENT_LEFT
        except Exception as error:
            if not isinstance(error, TastemakerError):
                log.exception("request_failed", extra={"request_id": request_id.decode()})
            if not status:
                await (await as_problem(Request(scope), error))(scope, receive, send_with_id)
        finally:
            # The template, not the path: ids stay out of logs and labels.
            route, seconds = (
                getattr(scope.get("route"), "path", "unmatched"),
                perf_counter() - started,
            )
            observe_request(scope["method"], route, status, seconds)
            self._requests.add(
                request_id=request_id,
                method=scope["method"],
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
            )

    async def _answer(
        self, scope: Scope, receive: Receive, send: Send, headers: dict[bytes, bytes]
    ) -> None:
        body = b""
        if scope["method"] == "POST" and scope[ROLE] is not None:  # without a key it is never read
            body = await _read_body(Request(scope, receive), int(headers.get(b"content-length", 0)))
        if scope[ROLE] in SITE and (answer := direct_answer(self._service, scope, body)):
            return await send_json(send, await answer)
        # Every body is JSON, whatever `curl -d` calls it. Keys in headers rule out CSRF.
        scope["headers"] = list((headers | _JSON).items())
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._api(scope, receive_again, send)

    def _role(self, headers: dict[bytes, bytes]) -> str | None:
        """A proxy's own Authorization header does not hide a key in X-API-Key."""
        keyring = self._service.keyring
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        role = keyring.role_of(key.strip()) if scheme.lower() == b"bearer" else None
        return role or keyring.role_of(headers.get(b"x-api-key", b""))


async def _read_body(request: Request, declared: int) -> bytes:
    """Starlette's own limit answers in plain text, not as a problem."""
    body = bytearray()
    if declared <= BODY_LIMIT_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > BODY_LIMIT_BYTES:
                break
        else:
            return bytes(body)
    raise TooLargeError(f"body: larger than {BODY_LIMIT_BYTES >> 20} MiB")
