"""A list's cursor holds the fingerprints of all items shown so far.

No position could promise not to repeat an item, since ratings and models change between pages.
"""

import struct
from base64 import b64decode, urlsafe_b64encode
from collections.abc import Sequence

from app.errors import InvalidInputError

DEPTH_LIMIT = 1000  # keeps a cursor under 5.4 kB, which proxies accept in a URL


def read_cursor(cursor: str | None) -> Sequence[int]:
    if not cursor:
        return ()
    try:
        packed = b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True)
        version, *shown = struct.unpack(f"<B{len(packed) // 4}I", packed)
    except ValueError, struct.error:
        version = None
    if version != 1:
        raise InvalidInputError("cursor: this is not a next_cursor from a list")
    return shown


def write_cursor(shown: Sequence[int]) -> str | None:
    if len(shown) >= DEPTH_LIMIT:
        return None
    return urlsafe_b64encode(struct.pack(f"<B{len(shown)}I", 1, *shown)).rstrip(b"=").decode()
