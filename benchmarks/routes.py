"""Requests for each route, drawn from a data set."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.load import Request

SAMPLE = 20_000
CATEGORY_COUNT = 20


class Traffic:
    def __init__(self, train_csv: Path) -> None:
        self._random = Random(0)
        users, items, values = set(), set(), set()
        self.rating_count = 0
        with train_csv.open(newline="") as file:
            for user_id, item_id, rating in islice(csv.reader(file), 1, None):
                users.add(user_id)
                items.add(item_id)
                values.add(rating)
                self.rating_count += 1
        self.users, self.items = sorted(users), sorted(items)
        self._values = sorted(map(float, values))
        self._random.shuffle(self.users)

    def rating(self, user_id: str | None = None) -> dict[str, object]:
        choose = self._random.choice
        user_id = user_id or choose(self.users)
        return {"user_id": user_id, "item_id": choose(self.items), "rating": choose(self._values)}

    def catalogue(self) -> list[dict[str, object]]:
        return [
            {
                "item_id": id_,
                "title": f"Item number {id_}",
                "categories": [f"c{at % CATEGORY_COUNT}"],
            }
            for at, id_ in enumerate(self.items)
        ]

    def lists(self, query: str = "", user_count: int | None = None) -> list[Request]:
        """Every user is asked for once before any is asked for again."""
        users = self.users[: user_count or 5 * SAMPLE]
        return [("GET", f"/users/{id_}/recommendations?n=10{query}", None) for id_ in users]

    def single_ratings(self, count: int) -> Iterator[Request]:
        return (("POST", "/ratings", self.rating()) for _ in range(count))

    def reads(self) -> dict[str, list[Request]]:
        users, items = self.users[:SAMPLE], self._random.choices(self.items, k=SAMPLE)
        pairs = [{"user_id": u, "item_id": i} for u, i in zip(users, items, strict=False)]

        def each(template: str) -> list[Request]:
            return [("GET", template.format(**pair), None) for pair in pairs]

        def some(population: list, count: int) -> list:
            return self._random.choices(population, k=count)

        visitors = [
            {"ratings": [{"item_id": id_, "rating": self._values[-1]} for id_ in some(items, 10)]}
            for _ in range(500)
        ]
        shortlists = [{"user_id": id_, "candidates": some(items, 200)} for id_ in users[:500]]
        return {
            "list, explained": self.lists("&explain=true"),
            "list, by predicted rating": self.lists("&order=predicted_rating"),
            "list of 100": each("/users/{user_id}/recommendations?n=100"),
            "list for a visitor": [("POST", "/recommendations", body) for body in visitors],
            "200 candidates": [("POST", "/recommendations", body) for body in shortlists],
            "one prediction": each("/predictions?user_id={user_id}&item_id={item_id}"),
            "1,000 predictions": [
                ("POST", "/predictions", {"pairs": some(pairs, 1000)}) for _ in range(20)
            ],
            "similar items": each("/items/{item_id}/similar"),
            "similar users": each("/users/{user_id}/similar"),
            "a user's ratings": each("/users/{user_id}/ratings"),
            "a user's trust": each("/users/{user_id}/trust"),
            "an item": each("/items/{item_id}"),
            **{
                f"GET {path}": [("GET", path, None)]
                for path in (
                    "/models",
                    "/train/1",
                    "/insight/overview",
                    "/metrics",
                    "/health/ready",
                )
            },
        }

    def writes(self) -> dict[str, list[Request]]:
        rows = [self.rating() for _ in range(SAMPLE)]
        pairs = [{"user_id": row["user_id"], "item_id": row["item_id"]} for row in rows]
        edges = [
            {"truster_id": one, "trustee_id": other}
            for one, other in (self._random.sample(self.users, 2) for _ in range(SAMPLE))
        ]
        titles = [{"item_id": row["item_id"], "title": str(at)} for at, row in enumerate(rows)]
        undo = "/dismissals?user_id={user_id}&item_id={item_id}"
        return {
            "POST /trust": [("POST", "/trust", edge) for edge in edges],
            "POST /items": [("POST", "/items", title) for title in titles],
            "POST /dismissals": [("POST", "/dismissals", pair) for pair in pairs],
            "DELETE /dismissals": [("DELETE", undo.format(**pair), None) for pair in pairs],
            "DELETE /users": [("DELETE", f"/users/{id_}", None) for id_ in self.users[:SAMPLE]],
        }
