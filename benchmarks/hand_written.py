"""The services that one would write by hand, to measure against. None has keys or fresh data."""

import asyncio
import csv
import os
from collections import defaultdict

from fastapi import FastAPI
from pydantic import BaseModel

RANK = (
    100  # Surprise's default. What the factors hold does not change the time, so they are random.
)


class Entry(BaseModel):
    item_id: str
    predicted_rating: float


class Rating(BaseModel):
    user_id: str
    item_id: str
    rating: float


def bare() -> FastAPI:
    """A constant list: the most that FastAPI can serve."""
    app = FastAPI()
    constant = [Entry(item_id=str(item), predicted_rating=4.25) for item in range(10)]

    @app.get("/users/{user_id}/recommendations")
    async def answer(user_id: str, n: int = 10) -> list[Entry]:
        return constant

    return app


def numpy_lists() -> FastAPI:
    """Matrix factorisation as one product over the catalogue."""
    import numpy as np

    item_rows: dict[str, int] = {}
    seen = defaultdict(list)
    with open(os.environ["TRAIN_CSV"], newline="") as file:  # noqa: PTH123
        for row in csv.DictReader(file):
            seen[row["user_id"]].append(item_rows.setdefault(row["item_id"], len(item_rows)))
    item_ids, random = list(item_rows), np.random.default_rng(0)
    users = {id_: (random.random(RANK, np.float32), np.array(rows)) for id_, rows in seen.items()}
    factors = random.random((len(item_ids), RANK), np.float32)
    biases = random.random(len(item_ids), np.float32)
    app = FastAPI()

    @app.get("/users/{user_id}/recommendations")
    async def answer(user_id: str, n: int = 10) -> list[Entry]:
        taste, rated = users[user_id]
        costs = -(factors @ taste + biases)
        costs[rated] = np.inf
        best = costs.argpartition(n)[:n]
        return [
            Entry(item_id=item_ids[item], predicted_rating=-costs[item])
            for item in best[costs[best].argsort()]
        ]

    return app


def bare_upsert() -> FastAPI:
    """One committed statement a request, on a copy of the ratings table."""
    import psycopg

    url = os.environ["TASTEMAKER_DATABASE_URL"]
    with psycopg.connect(url) as setup:
        setup.execute("CREATE TABLE bare (LIKE ratings INCLUDING ALL)")
        setup.execute("INSERT INTO bare SELECT * FROM ratings")
    idle: asyncio.LifoQueue[psycopg.AsyncConnection] = asyncio.LifoQueue()
    app = FastAPI()

    @app.post("/ratings")
    async def store(row: Rating) -> dict[str, int]:
        if idle.empty():
            connection = await psycopg.AsyncConnection.connect(url, autocommit=True)
        else:
            connection = idle.get_nowait()
        await connection.execute(
            "INSERT INTO bare VALUES (%s, %s, %s, 0) "
            "ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating",
            (row.user_id, row.item_id, row.rating),
        )
        idle.put_nowait(connection)
        return {"accepted": 1}

    return app
