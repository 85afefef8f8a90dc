"""Starting Tastemaker's other processes, so that none outlives its parent."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

RESTART_PAUSE_SECONDS = 2
STOP_WAIT_SECONDS = 5
_RUN = (sys.executable, "-P", "-m")  # -P: a stray app.py in the folder must not shadow the package


def start_trainer(*options: str) -> subprocess.Popen[bytes]:
    # The child watches this pipe, which closes however the parent ends.
    return subprocess.Popen(
        [*_RUN, "trainer.cli", "run", "--child", *options], stdin=subprocess.PIPE
    )


def start_compiler() -> subprocess.Popen[bytes]:
    """Builds the serving kernels, which a job needs last, while the trainer builds its own."""
    return subprocess.Popen([*_RUN, "app.serving.warmup"], stderr=subprocess.DEVNULL)


def stop(child: subprocess.Popen[bytes]) -> None:
    child.terminate()
    try:
        child.communicate(timeout=STOP_WAIT_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.communicate()


@contextmanager
def supervised_trainer(on_death: Callable[[int], None]) -> Iterator[None]:
    stopping = threading.Event()

    def supervise() -> None:
        # The service gets the cores first while both start, and after a trainer has crashed.
        while not stopping.wait(RESTART_PAUSE_SECONDS / 4):
            child = start_trainer()
            while child.poll() is None and not stopping.wait(0.2):
                pass
            stop(child)
            if not stopping.wait(RESTART_PAUSE_SECONDS):
                on_death(child.returncode)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


class _Terminated(BaseException):
    pass


@contextmanager
def until_terminated() -> Iterator[None]:
    """SIGTERM unwinds the block, quietly and once, so that no clean-up is cut short."""
    armed, report_unraisable = True, sys.unraisablehook

    def unwind(*_: object) -> None:
        nonlocal armed
        if armed:
            armed = False
            raise _Terminated

    def signal_again(unraisable: Any) -> None:
        """Python drops an exception that is raised in a finaliser or in a callback from C."""
        nonlocal armed
        if unraisable.exc_type is _Terminated:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
            armed = True
        else:
            report_unraisable(unraisable)

    sys.unraisablehook = signal_again
    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except BaseException:
        if armed:  # else it is ours, though an import or a compiler may have wrapped it
            raise
    finally:
        armed = False


def terminate_after(wait_for_parent: Callable[[], object]) -> None:
    """Shut this process down, as SIGTERM would, once its parent is gone."""

    def watch() -> None:
        wait_for_parent()
        os.kill(os.getpid(), signal.SIGTERM)
        threading.Event().wait(STOP_WAIT_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
