"""Signals, thread counts and the Python version."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.needs import require

ROOT = Path(__file__).parents[2]
PRELUDE = """
import signal, time
from app.children import until_terminated
def terminate(*_): signal.raise_signal(signal.SIGTERM)
"""
MOMENTS = {
    "after the work has ended": """
        with until_terminated():
            import atexit; atexit.register(terminate)
            print("cleaned up")
    """,
    "again during the clean-up": """
        with until_terminated():
            try: terminate()
            finally: terminate(); print("cleaned up")
    """,
    "inside a finaliser": """
        with until_terminated():
            try: type("Doomed", (), {"__del__": terminate})(); time.sleep(600)
            finally: print("cleaned up")
    """,
    "inside a library that wraps errors": """
        with until_terminated():
            try: terminate()
            except BaseException as error: raise ImportError from error
            finally: print("cleaned up")
    """,
}


def python(script):
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=120
    )
    return done.returncode, done.stdout.strip(), done.stderr


@pytest.mark.parametrize("moment", MOMENTS)
def test_sigterm_ends_a_process_quietly(moment):
    assert python(PRELUDE + textwrap.dedent(MOMENTS[moment])) == (0, "cleaned up", "")


def test_other_errors_still_show():
    code, _, errors = python(PRELUDE + "with until_terminated(): 1 / 0")
    assert code == 1
    assert "ZeroDivisionError" in errors


def test_threads_keep_to_a_containers_cpu_quota():
    """The control group's file is a stand-in, which allows half a core."""
    script = """
        import builtins, io, os, threadpoolctl
        from trainer.workers import Threads, hold_libraries_to_quota
        QUOTA, opened, exists = "/sys/fs/cgroup/cpu.max", open, os.path.exists
        os.path.exists = lambda path: path == QUOTA or exists(path)
        builtins.open = lambda path, *a, **k: (
            io.StringIO("50000 100000") if path == QUOTA else opened(path, *a, **k)
        )
        hold_libraries_to_quota()
        print(Threads().count, {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
    """
    assert python(textwrap.dedent(script)) == (0, "1 {1}", "")


@pytest.mark.parametrize("goal", ["demo", "test"])
def test_make_says_plainly_that_python_is_too_old(tmp_path, goal):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    older = tmp_path / "python"
    older.write_text(
        f"#!{sys.executable}\nimport sys\nsys.version_info = (3, 14)\nexec(sys.argv[2])"
    )
    older.chmod(0o700)
    command = [require(shutil.which("make"), "make"), goal, f"PYTHON={older}"]
    alone = os.environ | {"MAKEFLAGS": ""}  # not a part of the make that runs these tests
    done = subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True)
    (message,) = done.stderr.splitlines()
    assert "needs Python 3.15" in message
    assert done.returncode
    assert not (tmp_path / ".venv").exists()
