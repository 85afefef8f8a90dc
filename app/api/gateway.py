"""What happens around every request: its id, key, body, log line and metrics."""

import re
from random import getrandbits
from time import perf_counter

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from app.api.access import ROLE
from app.api.bodies import read_body
from app.api.problems import as_problem
from app.api.sending import SEND_WHOLE
from app.api.service import SERVICE, Service
from app.api.shortcut import Shortcuts
from app.api.traffic import Traffic
from app.errors import TastemakerError
from app.logs import log

EXPECTED_ERRORS = (TastemakerError, HTTPException, RequestValidationError)
CLIENT_LEFT = 499  # as nginx logs it
_SAFE_REQUEST_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_SAFE_PREFIX = re.compile(rb"(/[\w.~%@:+-]+)+")  # never //host, which would lead to another site
_JSON = {b"content-type": b"application/json"}

type Headers = dict[bytes, bytes]


class Gateway:
    def __init__(self, api: FastAPI, service: Service, shortcuts: Shortcuts) -> None:
        self._api, self._service, self._shortcuts = api, service, shortcuts
        self._traffic = Traffic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._api(scope, receive, send)
        began, status = perf_counter(), 0
        send_whole = scope.pop(SEND_WHOLE, None)  # left there, it would make a cycle of references
        headers: Headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not request_id or not _SAFE_REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % getrandbits(64)
        scope[SERVICE], scope[ROLE] = self._service, self._role(headers)
        # Routes match the path as sent and decode ids later, so that %2F stays inside an id.
        scope["path"] = scope["raw_path"].decode("latin-1")

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            body = b""
            if scope["method"] == "POST" and scope[ROLE]:  # without a key it is never read
                body = await read_body(receive, int(headers.get(b"content-length", 0)))
            if answer := await self._shortcuts.answer(scope, body):
                status = answer.status_code
                answer.raw_headers.append((b"x-request-id", request_id))
                if not (send_whole and send_whole(answer)):
                    await answer(scope, receive, send)
            else:
                await self._dispatch(scope, receive, send_with_id, headers, body)
        except ClientDisconnect:
            status = CLIENT_LEFT
        except Exception as error:
            if not isinstance(error, EXPECTED_ERRORS):
                log.exception("request_failed", extra={"request_id": request_id.decode()})
            if not status:
                await (await as_problem(Request(scope), error))(scope, receive, send_with_id)
        finally:
            # The template, not the path: ids stay out of logs and labels.
            route = getattr(scope.get("route"), "path", "unmatched")
            self._traffic.add((request_id, scope["method"], route, status, began, perf_counter()))

    async def _dispatch(
        self, scope: Scope, receive: Receive, send: Send, headers: Headers, body: bytes
    ) -> None:
        if scope["path"] == "/metrics":
            self._traffic.flush()
        prefix = headers.get(b"x-forwarded-prefix", b"").rstrip(b"/")
        if _SAFE_PREFIX.fullmatch(prefix):
            scope["root_path"] = prefix.decode()
            scope["path"] = scope["root_path"] + scope["path"]
        # Every body is JSON, whatever `curl -d` calls it. Keys in headers rule out CSRF.
        scope["headers"] = list((headers | _JSON).items())
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._api(scope, receive_again, send)

    def _role(self, headers: Headers) -> str | None:
        """A proxy's own Authorization header does not hide a key in X-API-Key."""
        keyring = self._service.keyring
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        role = keyring.role_of(key.strip()) if scheme.lower() == b"bearer" else None
        return role or keyring.role_of(headers.get(b"x-api-key", b""))
