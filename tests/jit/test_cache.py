"""The kernel cache, in a copy of `app/jit` whose files the tests may edit and damage."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

APP = Path(__file__).parents[2] / "app"
SAMPLE = """
import numpy as np
from app import factor
from app.jit.compiled import kernel
from app.jit.lanes import (
    add,
    load,
    total,
)

@kernel
def doubled(array, at):
    return total(add(load(array, at), load(array, at))) * factor.FACTOR

def main(at):
    print(doubled(np.full(8, 3, np.float32), at), sum(doubled.stats.cache_hits.values()))
"""


@pytest.fixture
def app(tmp_path):
    copy = tmp_path / "app"
    shutil.copytree(APP / "jit", copy / "jit", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(APP / "arrays.py", copy)
    for name, text in {"__init__": "", "sample": SAMPLE, "factor": "FACTOR = 1", "far": ""}.items():
        (copy / f"{name}.py").write_text(text)
    return copy


def run(app, at=0, **variables):
    """The kernel's answer and the number of cache hits, or else the error."""
    outside = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", f"from app.sample import main; main({at})"]
    done = subprocess.run(
        command, cwd=app.parent, env=outside | variables, capture_output=True, text=True
    )
    return done.stdout.strip() or done.stderr


def test_an_edit_recompiles_just_the_kernels_that_can_reach_it(app):
    assert run(app) == "48.0 0"
    (app / "far.py").write_text("UNUSED = 1")
    assert run(app) == "48.0 1"
    (app / "factor.py").write_text("FACTOR = 2")
    assert run(app) == "96.0 0"
    lanes = app / "jit" / "lanes.py"
    lanes.write_text(lanes.read_text().replace("b.fadd(left, right)", "b.fmul(left, right)"))
    assert run(app) == "144.0 0"


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_cache_file_is_replaced(app, suffix):
    run(app)
    (damaged,) = app.rglob(f"*.{suffix}")
    damaged.write_bytes(b"")
    assert [run(app), run(app)] == ["48.0 0", "48.0 1"]


def test_bounds_checks_reach_vector_loads_and_never_reuse_an_unchecked_build(app):
    assert run(app) == "48.0 0"
    assert "IndexError" in run(app, at=1, NUMBA_BOUNDSCHECK="1")
