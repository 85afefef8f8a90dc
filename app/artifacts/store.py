"""Where artifacts are kept: a folder, or anything that fsspec reaches."""

import hashlib
import mmap
import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from secrets import token_hex
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO

import fsspec
from filelock import FileLock

from app.artifacts.format import FORMAT, Artifact, arrays_of, decode, encode
from app.errors import ConflictError, InvalidInputError
from app.logs import log
from app.settings import Settings
from app.store.database import Database
from app.store.registry import ModelRecord
from app.store.state import read_mark

_CHUNK_BYTES = 1 << 19
_PAGES_AT_ONCE = 1024


class DamagedArtifactError(ConflictError):
    """Missing, truncated or altered."""


class NewerArtifactError(ConflictError):
    """Written by a later release."""


class ArtifactStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.pause_seconds = 0.0  # between chunks, for a process that is also answering requests
        self._mark = read_mark(database)
        self._copies = settings.data_dir / "cache"
        given = settings.artifact_url
        url = given.get_secret_value() if given else str(settings.data_dir.resolve() / "artifacts")
        try:
            self._files, self._folder = fsspec.core.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InvalidInputError(f"TASTEMAKER_ARTIFACT_URL: {error}") from None
        self._is_local = "file" in self._files.protocol

    def save(self, version: int, artifact: Artifact) -> str:
        """Returns the checksum. The file appears whole or not at all."""
        if not self._is_local:
            with TemporaryFile() as file:
                checksum = self._write(artifact, file)
                # Object stores publish at once.
                with self._files.open(self._path(version, checksum), "wb") as stored:
                    copyfileobj(file, stored)
            return checksum
        partial = Path(f"{self._path(version, token_hex(6))}.partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w+b") as file:
                checksum = self._write(artifact, file)
                os.fsync(file.fileno())
            partial.replace(self._path(version, checksum))
        finally:
            partial.unlink(missing_ok=True)
        return checksum

    def _write(self, artifact: Artifact, file: BinaryIO) -> str:
        """To a file, since a large model would not fit in memory twice. Leaves it at its start."""
        encode(artifact, file)
        file.seek(0)
        checksum = self._checksum(file)
        file.seek(0)
        return checksum

    def load(self, record: ModelRecord) -> Artifact:
        """Maps a checked local copy, which this machine's workers share.

        Mapping the store's own file would let later damage to it crash or mislead the service.
        """
        try:
            return self._load_shared(record)
        except OSError as error:
            log.warning("artifact_not_shared", extra={"cause": str(error)})
        content = BytesIO()  # a full disk costs each worker memory, but not its model
        self.verify(record, copy_to=content)
        content.seek(0)
        return decode(content)

    def _load_shared(self, record: ModelRecord) -> Artifact:
        self._copies.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy = self._copies / f"{record.checksum}.copy"
        with FileLock(self._copies / "lock"):
            self._drop_copies(keep=copy)
            if self._is_intact(copy, record):
                self.verify(record)
            else:
                copy.unlink(missing_ok=True)
                try:
                    with copy.open("wb") as file:
                        self.verify(record, copy_to=file)
                except BaseException:
                    copy.unlink(missing_ok=True)
                    raise
            return decode(copy)

    def page_in(self, artifact: Artifact) -> None:
        """Or else the first thousands of requests would each wait for hundreds of pages."""
        for array in arrays_of(artifact):
            pages = array.ravel("K").view("u1")[:: mmap.PAGESIZE]
            for first in range(0, len(pages), _PAGES_AT_ONCE):
                pages[first : first + _PAGES_AT_ONCE].sum()
                time.sleep(self.pause_seconds)

    def verify(self, record: ModelRecord, copy_to: BinaryIO | None = None) -> None:
        name = f"The artifact of model {record.version}"
        if record.format > FORMAT:
            raise NewerArtifactError(f"{name} has format {record.format}. Upgrade Tastemaker.")
        try:
            with self._files.open(self.path_of(record), "rb") as file:
                checksum = self._checksum(file, copy_to)
        except FileNotFoundError:
            raise DamagedArtifactError(f"{name} is missing.") from None
        except PermissionError:  # what S3 says of a missing key to those who may not list
            raise DamagedArtifactError(f"{name} is missing, or may not be read.") from None
        if checksum != record.checksum:
            raise DamagedArtifactError(f"{name} does not match its checksum.")

    def check_access(self) -> None:
        """Raises unless a file can be written and read back."""
        probe = f"{self._path(0, 'probe')}.partial"
        if self._is_local:
            Path(self._folder).mkdir(parents=True, exist_ok=True)
        self._files.pipe_file(probe, b"probe")
        self._files.cat_file(probe)
        self._files.rm_file(probe)

    def path_of(self, record: ModelRecord) -> str:
        return self._path(record.version, record.checksum)

    def paths(self) -> set[str]:
        """Of this database's files, whole or not. None if the store may not be listed."""
        ours = re.compile(rf".*/model-\d+-{self._mark}-\w+\.joblib(\.partial)?")
        with suppress(FileNotFoundError, PermissionError):
            return set(filter(ours.fullmatch, self._files.ls(self._folder, detail=False)))
        return set()

    def remove(self, paths: set[str], *, but: Collection[ModelRecord]) -> None:
        # By name, since a store may spell the folder another way when it lists it.
        kept = tuple(f"/{self._name(record.version, record.checksum)}" for record in but)
        for path in paths:
            if not path.endswith(kept):
                with suppress(FileNotFoundError):
                    self._files.rm_file(path)

    def drop_copies(self) -> None:
        """Safe at any time: a process that maps a copy keeps its pages."""
        if self._copies.exists():
            with FileLock(self._copies / "lock"):
                self._drop_copies(keep=None)

    def _is_intact(self, copy: Path, record: ModelRecord) -> bool:
        with suppress(FileNotFoundError), copy.open("rb") as file:
            return self._checksum(file) == record.checksum
        return False

    def _checksum(self, file: BinaryIO, copy_to: BinaryIO | None = None) -> str:
        digest = hashlib.sha256()
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
            if copy_to:
                copy_to.write(chunk)
            time.sleep(self.pause_seconds)
        return digest.hexdigest()

    def _drop_copies(self, keep: Path | None) -> None:
        for copy in self._copies.glob("*.copy"):
            if copy != keep:
                copy.unlink()

    def _path(self, version: int, checksum: str) -> str:
        return f"{self._folder}/{self._name(version, checksum)}"

    def _name(self, version: int, checksum: str) -> str:
        """With the checksum in it, a trainer that has lost its lease can overwrite nothing."""
        return f"model-{version}-{self._mark}-{checksum[:12]}.joblib"
