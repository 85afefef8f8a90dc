"""Accuracy as a client sees it: import, train and ask over HTTP."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from app.api.schemas import BATCH_LIMIT
from app.arrays import Doubles
from app.data.likes import LIKED_FROM
from benchmarks.datasets import PUBLIC, RANKED_USERS, read_rows, stable_hash
from benchmarks.stage import Stage, print_table, staged
from tests.support.service import Server
from trainer.evaluation.lists import LIST_LENGTH
from trainer.evaluation.metrics import COLD_BELOW

HEADER = ["set", "RMSE", "cold RMSE", "in interval", "NDCG@10", "cold NDCG", "items shown", "job s"]


def predictions(server: Server, rows: list[list[str]]) -> Doubles:
    """For each row's user and item, the rating and the ends of its interval."""
    pairs = [{"user_id": user_id, "item_id": item_id} for user_id, item_id, _ in rows]
    answers = [
        (one["predicted_rating"], *one["interval"])
        for at in range(0, len(pairs), BATCH_LIMIT)
        for one in server.post("/predictions", {"pairs": pairs[at : at + BATCH_LIMIT]})[
            "predictions"
        ]
    ]
    return np.array(answers)


def score(stage: Stage, server: Server) -> tuple[object, ...]:
    history = Counter(row[0] for row in read_rows(stage.folder / "train.csv"))
    test = read_rows(stage.folder / "test.csv")
    predicted, lows, highs = predictions(server, test).T
    actual = np.array([float(row[2]) for row in test])
    is_cold = np.array([history[row[0]] < COLD_BELOW for row in test])
    squares = (predicted - actual) ** 2

    low, high = stage.site.settings["rating_min"], stage.site.settings["rating_max"]
    liked = defaultdict(set)
    for user_id, item_id, rating in test:
        if float(rating) >= low + LIKED_FROM * (high - low):
            liked[user_id].add(item_id)
    gains = 1 / np.log2(2 + np.arange(LIST_LENGTH))
    lists = {id_: server.listed(id_) for id_ in sorted(liked, key=stable_hash)[:RANKED_USERS]}
    ndcg = {
        id_: gains[[item in liked[id_] for item in items]].sum() / gains[: len(liked[id_])].sum()
        for id_, items in lists.items()
    }
    cold_ndcg = [value for id_, value in ndcg.items() if history[id_] < COLD_BELOW]
    return (
        np.sqrt(squares.mean()),
        np.sqrt(squares[is_cold].mean()) if is_cold.any() else "",
        ((lows <= actual) & (actual <= highs)).mean(),
        np.mean(list(ndcg.values())),
        np.mean(cold_ndcg) if cold_ndcg else "",
        len(set().union(*lists.values())),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=PUBLIC)
    parser.add_argument("--models", nargs="+", default=["hybrid"])
    parser.add_argument("--salt", default="", help="any text gives another split")
    options = parser.parse_args()
    rows = defaultdict(list)
    for name in options.sets:
        with staged(options.data, name, "sqlite", options.salt) as stage:
            for model in options.models:
                stage.command("train", "--model", model)
                server = stage.site.serve("--no-trainer")
                rows[model].append((name, *score(stage, server), stage.commands[-1][1]))
                server.stop()
    for model, some in rows.items():
        print_table(model, HEADER, some)


if __name__ == "__main__":
    main()
