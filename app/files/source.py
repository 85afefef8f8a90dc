"""A file's bytes and text, whether it is plain, compressed or a pipe."""

import io
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zlib
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import IO, Any

lazy import chardet

from app.errors import InvalidInputError

PIECE_SIZE = 1 << 19
LINE_LIMIT = 1 << 20
ENCODING_ADVICE = "Name its encoding with --encoding, such as cp1251, gbk or utf-16-le."

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_UNDECODED = re.compile("[\ud800-\udfff]")
# What Windows-1252 makes of UTF-8, and of another script. No Western text has either.
_GARBLED_UTF8 = re.compile("[ÂÃ][\x80-\xbf\u0152-\u2122]|â€")
_GARBLED_SCRIPT = re.compile("[À-ÿ][^\0-\x7f]{4}")


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store", name)]
    if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook, to be read whole
        raw.seek(0)
        return raw
    if len(names) != 1:
        raise InvalidInputError(f"The archive holds {len(names)} files. Unpack it, and name one.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a rare method of compression
        raise InvalidInputError(f"Unpack the archive first: {error}.") from error


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"PK\x03\x04": _only_member,
}


class Source:
    """Can be read from its start any number of times, also by two readers at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.size = max(path.stat().st_size, 1)
        self.share_read = 0.0

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._open() as (_, unpacked):
            yield unpacked

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self._path.open("rb") as raw:
            unpackers = [how for mark, how in _UNPACKERS.items() if re.match(mark, raw.peek(8))]
            try:
                yield raw, unpackers[0](raw) if unpackers else raw
            except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                raise InvalidInputError(f"The file is damaged or cut short: {error}") from error

    def find_encoding(self) -> str:
        """That of most of the first lines that leave ASCII, which may be far into the file."""
        with self.open() as stream:
            while piece := stream.read(PIECE_SIZE) + stream.readline(LINE_LIMIT):
                if not piece.isascii():
                    break
        if piece.isascii():
            return "utf-8"
        # UTF-16 has NULs, and only its first line has the mark.
        lines = islice((line for line in piece.splitlines() if not line.isascii()), 25)
        found = [
            chardet.detect(line + b"\n", include_encodings=_ENCODINGS, compat_names=False)
            for line in islice(lines, 1 if b"\0" in piece else None)
        ]
        name = mode(one["encoding"] or "utf-8" for one in found)
        return name.removesuffix("-sig")

    def pieces(self, encoding: str) -> Iterator[str]:
        """The text, cut at line ends."""
        with self._open() as (raw, stream):
            try:
                text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
                piece, line = text.read(PIECE_SIZE).removeprefix("\ufeff"), 1
                while piece:
                    piece += (rest := text.readline(LINE_LIMIT))
                    line += count_line_ends(piece)
                    if len(rest) == LINE_LIMIT:
                        raise InvalidInputError(f"Line {line:,} is over a million characters long.")
                    self.share_read = raw.tell() / self.size
                    yield piece
                    piece = text.read(PIECE_SIZE)
            except LookupError:
                raise InvalidInputError(f"--encoding: {encoding!r} is no text encoding.") from None
            except UnicodeError as error:
                message = f"The file is not {encoding} text, or is cut short. {ENCODING_ADVICE}"
                raise InvalidInputError(message) from error


def count_line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def encoding_problem(text: str, encoding: str) -> str | None:
    """No option is advised: another encoding would garble the lines that are right."""
    if text.isascii():
        return None
    if encoding == "cp1252" and _GARBLED_UTF8.search(text):
        return "the line is UTF-8 text, unlike the rest of the file"
    if encoding == "cp1252" and _GARBLED_SCRIPT.search(text):
        raise InvalidInputError(f"The file is neither UTF-8 nor Windows-1252. {ENCODING_ADVICE}")
    return f"the line is not {encoding} text, unlike the rest" if _UNDECODED.search(text) else None


def printable(text: str) -> str:
    return _UNDECODED.sub("\ufffd", text)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """`-` is standard input. A pipe is first copied to a temporary file."""
    if str(path) != "-" and path.is_file():
        yield Source(path)
        return
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        copy = stack.enter_context(tempfile.NamedTemporaryFile())
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Source(Path(copy.name))
