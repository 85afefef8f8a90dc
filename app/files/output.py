"""Writing a file so that it appears whole or not at all."""

import gzip
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from app.errors import InvalidInputError

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".zip", ".db")


def csv_lines(rows: Iterable[Iterable[str]]) -> bytes:
    """The cells are already quoted where they need it."""
    return "\n".join([*map(",".join, rows), ""]).encode()


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """`-` is standard output, and a name that ends in .gz is compressed."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InvalidInputError(f"Only CSV is written, so {path.name} would be misnamed.")
    with _replacing(path) as stream:
        if path.suffix != ".gz":
            yield stream
            return
        with gzip.GzipFile(path.name, "wb", 6, stream) as packed:
            yield packed


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():  # a pipe or a device is not ours to replace
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        stream = draft.open("xb")
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
