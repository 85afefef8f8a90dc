"""Reading a request's body, within limits on its size and on the work of parsing it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from app.api.schemas import BATCH_LIMIT
from app.errors import InvalidInputError, TooLargeError

BODY_LIMIT_BYTES = 16 * 1024 * 1024
SMALL_BODY_BYTES = 128 * 1024  # no shape of this size holds the event loop for long
# Each leaves room for a full batch of richly described items.
VALUE_LIMIT = 100 * BATCH_LIMIT
CONTAINER_LIMIT = 20 * BATCH_LIMIT
FIELD_LIMIT = 1000
_DIGIT_RUN = 256  # reading a whole number takes time in the square of its length

_thread = ThreadPoolExecutor(1, "bodies")  # one, so that large bodies never multiply their memory


async def read_body(receive: Receive, declared: int) -> bytes:
    """Starlette's own limit answers in plain text, not as a problem."""
    chunks, size = [], 0
    while max(declared, size) <= BODY_LIMIT_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message["body"])
        size += len(chunks[-1])
        if not message["more_body"] and size <= BODY_LIMIT_BYTES:
            body = b"".join(chunks)
            if size > SMALL_BODY_BYTES:
                await off_the_loop(check_shape, body)
            return body
    raise TooLargeError(f"body: larger than {BODY_LIMIT_BYTES >> 20} MiB")


async def off_the_loop[Result](work: Callable[[bytes], Result], body: bytes) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_thread, work, body)


def check_shape(body: bytes) -> None:
    """Counts punctuation, since parsed JSON can take fifty times the memory of its text."""
    if b"\0" in body[:4]:
        raise InvalidInputError("body: must be UTF-8")
    text = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    bare = text * ~np.logical_xor.accumulate(text == ord('"'))  # zero inside strings

    def count(marks: bytes) -> int:
        return sum(int(np.count_nonzero(bare == mark)) for mark in marks)

    containers = count(b"[{")
    for found, limit, what in (
        (containers, CONTAINER_LIMIT, "arrays and objects"),
        (max(containers + count(b","), count(b":]}") // 2), VALUE_LIMIT, "values"),
    ):
        if found > limit:
            raise InvalidInputError(
                f"body: more than {limit} {what}. At most {BATCH_LIMIT} rows go in one request."
            )
    if _most_fields(bare) > FIELD_LIMIT:
        raise InvalidInputError(f"body: an object has more than {FIELD_LIMIT} fields")
    is_digit = bare[: len(bare) // _DIGIT_RUN * _DIGIT_RUN] - ord("0") < 10
    if is_digit.reshape(-1, _DIGIT_RUN).all(axis=1).any():
        raise InvalidInputError("body: a number has hundreds of digits")


def _most_fields(bare: NDArray[np.uint8]) -> int:
    marks = bare[(bare == ord("{")) | (bare == ord("}")) | (bare == ord(":"))]
    opens, closes = marks == ord("{"), marks == ord("}")
    depths = np.cumsum(opens, dtype=np.int32) - np.cumsum(closes, dtype=np.int32)
    # In order of depth, each opening brace is followed by its own colons alone.
    by_depth = opens[~closes][np.argsort(depths[~closes], kind="stable")]
    return int(np.diff(np.flatnonzero(by_depth), append=len(by_depth)).max(initial=1)) - 1
