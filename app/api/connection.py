"""Limits on a request before it is whole, which uvicorn's parser lacks: its size and its pace."""

from asyncio import TimerHandle, Transport
from typing import override

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from app.api.problems import problem
from app.api.sending import SendingConnection

URL_LIMIT_BYTES = 2**16 - 1  # all that httptools can parse
HEADER_LIMIT_BYTES = 2**16
PATIENCE_SECONDS = 15.0  # for the headers, and for any pause in the body
SLOWEST_BODY_BYTES_PER_SECOND = 1024
LINGER_SECONDS = 2

_LONG_URL = 414, "url: longer than 64 KiB. Send long lists of ids in the body of a POST."
_LONG_HEADERS = 431, "headers: larger than 64 KiB"


class LimitedConnection(SendingConnection):
    _is_waiting = True  # for the rest of a request
    _is_in_body = False
    _unparsed_bytes = 0  # since the last piece of a request that the parser could hand on
    _deadline = 0.0
    _watch: TimerHandle | None = None
    _refusal: tuple[int, str] | None = None
    url = b""

    @override
    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch_for(PATIENCE_SECONDS)

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_watching()
        self._unset_keepalive_if_required()

    @override
    def data_received(self, data: bytes | memoryview) -> None:
        self._is_waiting = True
        self._unparsed_bytes += len(data)
        super().data_received(data)
        if self._is_waiting and self.parser is not None:
            if self._unparsed_bytes > URL_LIMIT_BYTES + HEADER_LIMIT_BYTES:
                self._refuse(*(_LONG_URL if len(self.url) > URL_LIMIT_BYTES else _LONG_HEADERS))
            elif self._watch is None:  # so a request that comes in one piece costs no timer
                self._watch_for(PATIENCE_SECONDS)

    @override
    def on_message_begin(self) -> None:
        self._is_waiting = True
        if self._watch:
            self._deadline = self.loop.time() + PATIENCE_SECONDS
        super().on_message_begin()

    @override
    def on_headers_complete(self) -> None:
        if len(self.url) > URL_LIMIT_BYTES:
            self._refusal = _LONG_URL
        elif (
            self._unparsed_bytes > HEADER_LIMIT_BYTES and self._header_bytes() > HEADER_LIMIT_BYTES
        ):
            self._refusal = _LONG_HEADERS
        if self._refusal:
            raise ValueError  # the only way to stop the parser
        super().on_headers_complete()
        self._is_in_body, self._unparsed_bytes = True, 0

    @override
    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._unparsed_bytes = 0
        if self._watch:
            earned = self._deadline + len(body) / SLOWEST_BODY_BYTES_PER_SECOND
            self._deadline = min(earned, self.loop.time() + PATIENCE_SECONDS)

    @override
    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_waiting = self._is_in_body = False
        self._unparsed_bytes = 0
        if self._watch:
            self._stop_watching()
        if self.cycle.response_complete:  # it was refused early, and its rest undid the idle timer
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    @override
    def send_400_response(self, msg: str) -> None:
        self._refuse(*(self._refusal or (400, "This is not a valid HTTP/1.1 request.")))

    def _header_bytes(self) -> int:
        return sum(len(name) + len(b": \r\n") + len(value) for name, value in self.headers)

    def _watch_for(self, seconds: float) -> None:
        self._deadline = self.loop.time() + seconds
        self._watch = self.loop.call_later(seconds, self._check_pace)

    def _stop_watching(self) -> None:
        if self._watch:
            self._watch.cancel()
            self._watch = None

    def _check_pace(self) -> None:
        if self.flow.read_paused or self._is_answering_earlier():  # the delay is ours
            self._watch_for(PATIENCE_SECONDS)
        elif (left := self._deadline - self.loop.time()) > 0:
            self._watch_for(left)
        elif self._unparsed_bytes or self._is_in_body:
            self._refuse(408, "The rest of the request did not arrive in time.")
        else:
            self.transport.close()

    def _is_answering_earlier(self) -> bool:
        if self._is_in_body:
            return bool(self.pipeline)
        return self.cycle is not None and not self.cycle.response_complete

    def _refuse(self, status: int, detail: str) -> None:
        self._stop_watching()
        self.parser = None  # type: ignore[assignment]  # uvicorn now drops what still comes
        if self.transport.is_closing():
            return
        # The client would take this answer for that of another request.
        is_ambiguous = self._is_answering_earlier() or (
            self._is_in_body and self.cycle.response_started
        )
        if is_ambiguous:
            self.transport.close()
            return
        if self.cycle is not None:
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        answer = problem(status, detail, {"Connection": "close"})
        head = b"".join(b"%s: %s\r\n" % header for header in answer.raw_headers)
        self.transport.write(STATUS_LINE[status] + head + b"\r\n" + answer.body)
        # Closing with input unread would reset the connection, and lose the answer.
        self.transport.write_eof()
        self.flow.resume_reading()
        self.loop.call_later(LINGER_SECONDS, self.transport.abort)
