"""Users left out of training and then sent over HTTP, against a model trained on them too."""

import argparse
from pathlib import Path

import numpy as np

from app.api.schemas import BATCH_LIMIT
from app.configs import DEFAULT_MODEL
from benchmarks.accuracy import predictions
from benchmarks.datasets import PUBLIC, RATING_HEADER, TRUST_HEADER, read_rows, stable_hash
from benchmarks.stage import Stage, print_table, staged
from tests.support.service import Server

HEADER = ["set", "test ratings", "retrained RMSE", "live RMSE", "live is worse by, %"]


def is_late(user_id: str) -> bool:
    return stable_hash(f"late {user_id}") % 10 == 0


def compare(stage: Stage, model: str) -> tuple[int, float, float, float]:
    """Neither the ratings nor the edges of those left out are trained on."""
    test = [row for row in read_rows(stage.folder / "test.csv") if is_late(row[0])]
    ratings = [row for row in read_rows(stage.folder / "train.csv") if is_late(row[0])]
    trust_file = stage.folder / "trust.csv"
    edges = read_rows(trust_file) if trust_file.exists() else []
    edges = [row for row in edges if is_late(row[0]) or is_late(row[1])]

    def rmse(server: Server) -> float:
        errors = predictions(server, test)[:, 0] - [float(row[2]) for row in test]
        return float(np.sqrt(np.mean(errors**2)))

    stage.command("train", "--model", model)
    server = stage.site.serve("--no-trainer", retry_window_seconds=0)  # the users come back
    retrained = rmse(server)
    named = {row[0] for row in ratings} | {id_ for row in edges for id_ in row[:2]}
    for user_id in filter(is_late, named):
        server.delete(f"/users/{user_id}")
    server.stop()

    stage.command("train", "--model", model)
    server = stage.site.serve("--no-trainer")
    for path, header, rows in (
        ("/ratings", RATING_HEADER, ratings),
        ("/trust", TRUST_HEADER, edges),
    ):
        bodies = [dict(zip(header, (*row[:2], float(row[2])), strict=True)) for row in rows]
        for at in range(0, len(bodies), BATCH_LIMIT):
            server.post(path, bodies[at : at + BATCH_LIMIT])
    live = rmse(server)
    server.stop()
    return len(test), retrained, live, 100 * (live / retrained - 1)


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
            with staged(options.data, name, "sqlite", options.salt) as stage:
                rows.append((name, *compare(stage, model)))
        print_table(model, HEADER, rows)


if __name__ == "__main__":
    main()
