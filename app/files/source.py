"""A file's bytes and text, whether it is plain, compressed or a pipe."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from app.errors import InvalidInputError

PIECE_SIZE = 1 << 19
LINE_LIMIT = 1 << 20

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_UNDECODED = re.compile("[\ud800-\udfff]")
_ENCODING_ADVICE = "Name its encoding with --encoding, such as cp1252, cp1251, gbk or utf-16-le."


class Source:
    """Can be read from its start any number of times, also by two readers at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = max(path.stat().st_size, 1)
        self.share_read = 0.0

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._open() as (_, unpacked):
            yield unpacked

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self._path.open("rb") as raw:
            start = raw.peek(8)
            unpack = next((how for mark, how in _UNPACKERS.items() if start.startswith(mark)), None)
            try:
                yield raw, unpack(raw) if unpack else raw
            except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
                raise InvalidInputError(f"The file is damaged or cut short: {error}") from error

    def find_encoding(self) -> str:
        """Judged where the file first leaves ASCII, which may be far from its start."""
        with self.open() as stream:
            while piece := stream.read(PIECE_SIZE) + stream.readline(LINE_LIMIT):
                if not piece.isascii() or b"\0" in piece:
                    return _encoding_of(piece)
        return "utf-8"

    def pieces(self, encoding: str) -> Iterator[str]:
        """The text, cut at line ends."""
        with self._open() as (raw, stream):
            try:
                text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
            except LookupError:
                raise InvalidInputError(f"--encoding: {encoding!r} is no text encoding.") from None
            line = 1
            try:
                while piece := text.read(PIECE_SIZE):
                    rest = text.readline(LINE_LIMIT)
                    piece += rest
                    if len(rest) == LINE_LIMIT:
                        line += count_line_ends(piece[:-1])
                        raise InvalidInputError(f"Line {line:,} is over a million characters long.")
                    if not piece.isascii() and (found := _UNDECODED.search(piece)):
                        line += count_line_ends(piece[: found.start()])
                        raise InvalidInputError(
                            f"Line {line:,} is not {encoding} text. {_ENCODING_ADVICE}"
                        )
                    self.share_read = raw.tell() / self._size
                    yield piece.removeprefix("\ufeff") if line == 1 else piece
                    line += count_line_ends(piece)
            except UnicodeError as error:
                message = f"The file is not {encoding} text, or is cut short. {_ENCODING_ADVICE}"
                raise InvalidInputError(message) from error


def count_line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _encoding_of(piece: bytes) -> str:
    if b"\0" not in piece and not piece.decode(errors="ignore").isascii():
        return "utf-8"  # an export must come back, and the library takes `8½` for Windows-1252
    from charset_normalizer import from_bytes

    piece += b" " * (len(piece) % 2)  # a cut after a line feed splits a UTF-16 unit
    match = from_bytes(piece, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InvalidInputError(
            f"The file is not UTF-8, UTF-16 or Windows-1252 text. {_ENCODING_ADVICE}"
        )
    return match.encoding.replace("_", "-")


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """`-` is standard input. A pipe is first copied to a temporary file."""
    if str(path) != "-" and path.is_file():
        yield Source(path)
        return
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
        with copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
        yield Source(copy)
