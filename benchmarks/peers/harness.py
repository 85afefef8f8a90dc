"""What every contender's process does: read the split, fit, and write down its figures."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

CORES = len(os.sched_getaffinity(0))
MOST_EPOCHS = 40
REPEATS = 3  # of a fit that is timed to a target, since it takes under a second


class Triples(NamedTuple):
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    values: NDArray[np.float32]


class Split(NamedTuple):
    """The last user and the last item have no ratings, and stand for all unknown ones."""

    folder: Path
    train: Triples
    test: Triples
    trust: Triples
    user_count: int
    item_count: int
    low: float
    high: float


class Stopwatch:
    seconds = 0.0

    @contextmanager
    def running(self, sign: int = 1) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += sign * (time.perf_counter() - started)

    def paused(self) -> Any:
        return self.running(-1)


# Takes the split, a stopwatch and settings; returns the predictions for the test ratings.
Contender = Callable[..., NDArray[Any]]


def serve(contenders: dict[str, Contender]) -> None:
    """The arguments are the split's folder and the request, in JSON."""
    folder, request = Path(sys.argv[1]), json.loads(sys.argv[2])
    with np.load(folder / "split.npz") as arrays:
        parts = [
            Triples(*(arrays[f"{part}{at}"] for at in range(3)))
            for part in ("train", "test", "trust")
        ]
        split = Split._make([folder, *parts, *arrays["counts"].tolist(), *arrays["scale"].tolist()])

    def attempt(settings: dict[str, Any]) -> dict[str, Any]:
        watch = Stopwatch()
        predicted = contenders[request["name"]](split, watch, **settings)
        errors = np.clip(predicted, split.low, split.high) - split.test.values
        return {
            "seconds": watch.seconds,
            "rmse": float(np.sqrt(np.mean(errors**2))),
            "settings": settings,
        }

    if request["target"] is None:
        best = attempt(request["settings"][0])
    else:
        results = [_reach(request["target"], settings, attempt) for settings in request["settings"]]
        best = min(
            results, key=lambda result: (max(result["rmse"], request["target"]), result["seconds"])
        )
    # getrusage would count the parent's memory too.
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    (folder / "result.json").write_text(json.dumps(best | {"megabytes": int(kilobytes) / 1024}))


def _reach(
    target: float, settings: dict[str, Any], attempt: Callable[[dict[str, Any]], dict[str, Any]]
) -> dict[str, Any]:
    """The fit with the fewest epochs that reaches the target RMSE, found by bisection."""
    failing, passing = 0, 2
    while (result := attempt(settings | {"epochs": passing}))["rmse"] > target:
        if passing == MOST_EPOCHS:
            return result
        failing, passing = passing, min(2 * passing, MOST_EPOCHS)
    while passing - failing > 1:
        middle = (failing + passing) // 2
        trial = attempt(settings | {"epochs": middle})
        failing, passing, result = (
            (middle, passing, result) if trial["rmse"] > target else (failing, middle, trial)
        )
    seconds = min(attempt(result["settings"])["seconds"] for _ in range(REPEATS))
    return result | {"seconds": seconds}
