"""Keeping compiled kernels on disk."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

COMPILE_WAIT_SECONDS = 90
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from|import) ((?:app|trainer)\b[\w.]*)( import \([^)]*|.*)", re.M)


@cache
def build_key(source: Path) -> str:
    """Changes with anything that may be compiled into this file's kernels, and with little else.

    numba itself watches the one file, and misses callees, constants and records from others.
    """
    reached = [source]
    for path in reached:
        reached += [imported for imported in _imports(path) if imported not in reached]
    digest = hashlib.sha256(b"checked" if numba.config.BOUNDSCHECK else b"")
    for path in reached:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


@cache
def _imports(source: Path) -> list[Path]:
    """The project's own files that this one imports at its top."""
    files = []
    for module, names in _IMPORT.findall(source.read_text()):
        place = _ROOT.joinpath(*module.split("."))
        submodules = (place / f"{name}.py" for name in re.findall(r"\w+", names))
        files += [place.with_suffix(".py"), place / "__init__.py", *submodules]
    return [path for path in dict.fromkeys(files) if path.is_file()]


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Lets one process compile a kernel while the others that need it wait for the result.

    It only saves time, so no damaged file or full disk may stop a kernel from running.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        path = Path(self.cache_path, f"{function.__module__}.{function.__name__}.lock")
        self._compiling = FileLock(path, timeout=COMPILE_WAIT_SECONDS)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own version first loads the whole compiler, which is a quarter of start-up.
        rtsys.initialize(context)
        with suppress(Exception):  # a damaged pickle may raise anything
            if (found := self._load_overload(signature, context)) is not None:
                return found
        with suppress(OSError):
            self._compiling.acquire()
        try:
            found = self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None
        if found is not None:
            self._compiling.release()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)
        self._compiling.release()
