"""Users left out of training and solved live, against a model that was trained on them too."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.configs import DEFAULT_MODEL, parse_config
from app.engine.dataset import Dataset, Links
from benchmarks.datasets import PUBLIC, load, split
from benchmarks.stage import print_table
from trainer.evaluation.metrics import rmse
from trainer.models import fit_model
from trainer.run import Run

LEFT_OUT_SHARE = 0.1
HEADER = ["set", "test ratings", "retrained RMSE", "live RMSE", "live is worse by, %"]


def compare(name: str, data: Dataset, test: Links) -> tuple[int, float, float, float]:
    """Neither the ratings nor the edges of those left out are trained on."""
    late = np.random.default_rng(0).random(data.user_count) < LEFT_OUT_SHARE
    earlier = replace(
        data.with_ratings(~late[data.ratings.sources]),
        trust=data.trust.where(~late[data.trust.sources] & ~late[data.trust.targets]),
    )
    theirs = test.where((test.sources >= 0) & late[test.sources])
    retrained, live = (
        rmse(data, theirs, fit_model(name, parse_config(name, {}), trained_on, Run()).model)
        for trained_on in (data, earlier)
    )
    return len(theirs.values), retrained, live, 100 * (live / retrained - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=PUBLIC)
    parser.add_argument("--models", nargs="+", default=[DEFAULT_MODEL])
    parser.add_argument("--salt", default="", help="any text gives another split")
    options = parser.parse_args()
    for model in options.models:
        rows: list[tuple[object, ...]] = []
        for name in options.sets:
            with tempfile.TemporaryDirectory() as folder:
                scale = split(options.data, name, Path(folder), options.salt)
                snapshot, test = load(Path(folder), scale)
            rows.append((name, *compare(model, snapshot.data, test)))
        print_table(model, HEADER, rows)


if __name__ == "__main__":
    main()
