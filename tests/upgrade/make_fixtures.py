"""Has a release write a small site on each database, and keeps what it stored and answered.

    python -m tests.upgrade.make_fixtures OLD_VENV/bin tests/upgrade/0.1.0

Fixtures are made once for a release, with that release's own Python and pins.
"""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.postgres import Postgres, find_binaries
from tests.support.service import Site
from tests.upgrade.questions import CAMPS, ERASED, ITEMS, USERS, predictions, stored_rows

JUNE_2024 = 1_717_200_000


def first_ratings():
    """Each of two camps likes its own half of the items, and seldom tries the other."""
    draw = random.Random(0)
    for number, user in enumerate(USERS):
        own, other = CAMPS[number % 2], CAMPS[1 - number % 2]
        for items, count, stars in ((own, 14, (4, 4.5, 5)), (other, 3, (0.5, 1, 2))):
            for item in draw.sample(items, count):
                moment = JUNE_2024 + draw.randrange(180 * 86_400)
                rating = draw.choice(stars)
                yield {"user_id": user, "item_id": item, "rating": rating, "timestamp": moment}


def write_site(server):
    ratings = list(first_ratings())
    random.Random(1).shuffle(ratings)
    server.post("/ratings", ratings[:-100])
    server.post("/ratings", [{"user_id": ERASED, "item_id": i, "rating": 3} for i in ITEMS[:9]])
    pairs = [*zip(USERS, USERS[2:], strict=False), (ERASED, USERS[0]), (USERS[1], ERASED)]
    server.post("/trust", [{"truster_id": a, "trustee_id": b, "weight": 0.75} for a, b in pairs])
    described = [
        {"item_id": item, "title": f"Café №{n}", "categories": [f"camp {n % 2}", f"c{n % 5}"]}
        for n, item in enumerate(ITEMS[:-2])
    ]
    server.post("/items", [*described, {"item_id": ITEMS[4], "available": False}])
    server.post("/dismissals", [{"user_id": user, "item_id": ITEMS[2]} for user in USERS[:6]])
    server.train("svd", rank=4)
    server.post("/ratings", ratings[-100:])
    server.train()

    # No model has seen these, so the change log holds one change of each kind.
    newcomer = [{"user_id": "newcomer", "item_id": item, "rating": 5} for item in CAMPS[0][:8]]
    server.post("/ratings", [*newcomer, {"user_id": USERS[3], "item_id": "new", "rating": 4}])
    server.post("/ratings", {**ratings[0], "rating": 3, "timestamp": "2024-12-24T18:30:00.25Z"})
    server.delete("/ratings", user_id=ratings[1]["user_id"], item_id=ratings[1]["item_id"])
    server.post("/trust", {"truster_id": "newcomer", "trustee_id": USERS[0]})
    server.delete("/trust", truster_id=USERS[4], trustee_id=USERS[6])
    server.post("/items", {"item_id": "new", "title": "New", "categories": ["camp 1", "late"]})
    server.post("/items", {"item_id": ITEMS[5], "available": False})
    server.post("/dismissals", {"user_id": "newcomer", "item_id": CAMPS[0][9]})
    server.delete("/dismissals", user_id=USERS[0], item_id=ITEMS[2])
    server.delete(f"/items/{ITEMS[7]}")
    server.delete(f"/users/{ERASED}")  # the service stops before the erasure is due


def make(programs, kept, postgres=None):
    url = postgres and postgres.new_database()
    with tempfile.TemporaryDirectory() as folder, Site(folder, programs, database_url=url) as site:
        server = site.serve(rating_min=0.5, erasure_seconds=3600)
        write_site(server)
        server.stop()

        shutil.copytree(site.data_dir / "artifacts", kept / "artifacts")
        if postgres:
            dump = [postgres.binaries / "pg_dump", "--no-owner", "--no-privileges", url]
            lines = subprocess.check_output(dump, text=True).splitlines(keepends=True)
            # Only the latest clients know \restrict.
            portable = [line for line in lines if not line.startswith(("\\restrict", "\\unres"))]
            (kept / "dump.sql").write_text("".join(portable))
        else:
            with closing(sqlite3.connect(site.data_dir / "tastemaker.db")) as database:
                database.execute("VACUUM INTO ?", [str(kept / "tastemaker.db")])

        server = site.serve("--no-trainer")
        answers = {"rows": stored_rows(server), "newest": predictions(server)}
        answers |= server.get("/models") | server.get("/train")
        server.post("/models/1/activate")
        answers["oldest"] = predictions(server)
        (kept / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    programs, kept = (Path(argument).resolve() for argument in sys.argv[1:])
    make(programs, kept / "sqlite")
    with Postgres(find_binaries()) as postgres:
        make(programs, kept / "postgres", postgres)
