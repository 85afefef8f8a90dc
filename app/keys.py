"""The keys that open the API. A role may have several at once, which is how one is rotated."""

import hashlib
import re
import secrets
from pathlib import Path
from typing import Literal

from filelock import FileLock

from app.errors import ConflictError, InvalidInputError
from app.settings import PREFIX, Settings

Role = Literal["api", "admin", "metrics"]
GENERATED_ROLES: tuple[Role, ...] = ("api", "admin")


class Keyring:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data_dir
        given = {"api": settings.api_key, "admin": settings.admin_key}
        self._given: dict[str, list[str]] = {
            role: _split(role, key.get_secret_value())
            for role, key in (given | {"metrics": settings.metrics_key}).items()
            if key is not None
        }
        for role in GENERATED_ROLES:
            if not self.is_given(role):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._lock():
                    if not self.path(role).exists():
                        self._write(role, [_new_key()])
        self.reload()

    def is_given(self, role: Role) -> bool:
        return role in self._given

    def path(self, role: Role) -> Path:
        return self._folder / f"{role}.key"

    def keys(self, role: Role) -> list[str]:
        """Newest first."""
        if self.is_given(role) or role not in GENERATED_ROLES:
            return self._given.get(role, [])
        return _split(role, self.path(role).read_text())

    def reload(self) -> None:
        roles: tuple[Role, ...] = ("metrics", "api", "admin")
        accepted = [(key.encode(), role) for role in roles for key in self.keys(role)]
        if len({key for key, _ in accepted}) < len(set(accepted)):
            raise InvalidInputError("The API key, the admin key and the metrics key must differ.")
        self._roles = dict(accepted)

    def role_of(self, presented: bytes) -> Role | None:
        """Its time tells nothing of a key: bytes are compared only if their salted hashes match."""
        return self._roles.get(presented)

    def digests(self, role: Role) -> set[str]:
        """Safe to store: slow to guess from, even for a weak key."""
        return {
            hashlib.pbkdf2_hmac("sha256", key.encode(), b"tastemaker", 20_000).hex()
            for key in self.keys(role)
        }

    def add_key(self, role: Role) -> str:
        with self._lock():
            self._write(role, [key := _new_key(), *self._own_keys(role)])
        return key

    def retire_older_keys(self, role: Role) -> None:
        with self._lock():
            self._write(role, self._own_keys(role)[:1])

    def _own_keys(self, role: Role) -> list[str]:
        if self.is_given(role):
            raise ConflictError(f"That key comes from {variable(role)}, so change it there.")
        return self.keys(role)

    def _lock(self) -> FileLock:
        return FileLock(self._folder / "keys.lock")

    def _write(self, role: Role, keys: list[str]) -> None:
        draft = self.path(role).with_suffix(".draft")
        draft.touch(mode=0o600)
        draft.write_text("".join(f"{key}\n" for key in keys))
        draft.replace(self.path(role))


def variable(role: str) -> str:
    return f"{PREFIX}{role.upper()}_KEY"


def _new_key() -> str:
    return secrets.token_hex(24)


def _split(role: str, text: str) -> list[str]:
    keys = re.findall(r"[^\s,]+", text)
    if not keys or not text.isascii():
        raise InvalidInputError(f"{variable(role)} or {role}.key must hold a key in plain ASCII.")
    return keys
