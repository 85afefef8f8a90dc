"""Sends an answer in one write, where uvicorn takes one for the head and one for the body."""

from functools import partial
from typing import Any, override

from starlette.responses import Response
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

# In the scope: sends a response whose headers need no check, or else returns False.
SEND_WHOLE = "tastemaker.send_whole"


class SendingConnection(HttpToolsProtocol):
    @override
    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        cycle.scope[SEND_WHOLE] = partial(self._send_whole, cycle)  # type: ignore[literal-required]
        super()._start_asgi_task(cycle, app)

    def _send_whole(self, cycle: RequestResponseCycle, answer: Response) -> bool:
        if cycle.disconnected or self.flow.write_paused or not cycle.keep_alive:
            return False
        head = [b"%s: %s\r\n" % header for header in (*cycle.default_headers, *answer.raw_headers)]
        self.transport.write(
            b"".join((STATUS_LINE[answer.status_code], *head, b"\r\n", answer.body))
        )
        cycle.response_started = cycle.response_complete = True
        self.on_response_complete()
        return True
