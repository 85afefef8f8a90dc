import csv
import json
import os
import re
import subprocess
from pathlib import Path

from app.cli.demo import fill_database
from tests.support.service import API_KEY

RECIPES = Path(__file__).parents[2] / "docs" / "recipes.md"


def test_the_recipes_run_on_the_demo_s_data(sqlite_site):
    with sqlite_site.open_database() as database:
        fill_database(database)
    server = sqlite_site.serve("--no-trainer")
    script = "".join(re.findall(r"```sh\n(.*?)```", RECIPES.read_text(), re.DOTALL))
    path = f"{sqlite_site.programs}{os.pathsep}{os.environ['PATH']}"
    shell = {"URL": server.url, "KEY": API_KEY, "PATH": path, "no_proxy": "*"}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=sqlite_site.folder,
        env=sqlite_site.environment() | shell,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr

    answers = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    page, _, similar, _, visitor, asked, _, _, asked_next, _, merged = answers
    strategies = ["friends", "personalized", "similar", "trending", "newest", "personalized"]
    assert [row["strategy"] for row in page["rows"]] == strategies
    assert [len(row["items"]) for row in [*page["rows"][1:], similar, visitor]] == [6] * 7
    assert asked["items"] != asked_next["items"]
    assert ("film-12", 5) in [(row["item_id"], row["rating"]) for row in merged["ratings"]]
    with (sqlite_site.folder / "weekly.csv").open() as text:
        lines = list(csv.DictReader(text))
    assert [line["user_id"] for line in lines] == sorted(["user-1", "user-2", "user-3"] * 5)
    assert any(line["reason"] for line in lines)
    sent = {line["item_id"] for line in lines if line["user_id"] == "user-2"}
    assert min(server.get(f"/items/{item_id}")["attributes"]["year"] for item_id in sent) >= 2015
    assert sent == {row["item_id"] for row in server.get("/users/user-2/dismissals")["dismissals"]}
