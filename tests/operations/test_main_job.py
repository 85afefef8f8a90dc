"""From a file to a list, by the commands that the README and the containers run."""

import re
import signal
import stat

import httpx
import pytest

from tests.support import community
from tests.support.postgres import free_port
from tests.support.service import Server, eventually


def test_import_train_and_serve_as_separate_processes(site):
    halved = (f"{r['user_id']} {r['item_id']} {r['rating'] / 2}\n" for r in community.ratings)
    (site.folder / "ratings.txt").write_text("".join(halved))
    edges = (f"{edge['truster_id']} {edge['trustee_id']} 1\n" for edge in community.edges)
    (site.folder / "trust.txt").write_text("".join(edges))
    (site.folder / "app.py").write_text("raise SystemExit('a stray module was imported')")
    site.run("migrate", rating_min=0.5, rating_max=2.5)
    site.run("import", "ratings", "ratings.txt")
    site.run("import", "trust", "trust.txt")
    assert site.run("health", program="tastemaker-trainer", check=False).returncode == 1
    site.start_trainer()
    server = site.serve("--no-trainer")
    early = server.get("/users/u1/recommendations")
    assert (early["model_version"], len(early["items"])) == (None, 10)

    queued = server.admin.post("/train")
    assert queued.status_code == 202
    assert queued.headers["location"] == f"/train/{queued.json()['job_id']}"
    job = server.finished(queued.json()["job_id"])
    assert (job["status"], job["progress"], job["model_version"]) == ("succeeded", 1, 1)
    answer = server.get("/users/u1/recommendations", n=100)
    assert (answer["model_version"], answer["strategy"]) == (1, "personalized")
    assert all(0.5 <= item["predicted_rating"] <= 2.5 for item in answer["items"])
    site.run("health", program="tastemaker-trainer")
    (model,) = server.get("/models")["models"]
    assert model["metrics"]["rmse"] < model["metrics"]["mean_rmse"]
    assert model["trained_on"]["ratings"] == len(community.ratings)


def test_an_empty_service_answers_and_trains_its_first_model_unasked(sqlite_site):
    server = sqlite_site.serve(auto_train=None)
    assert server.listed("anyone") == []
    assert server.predicted("anyone", "anything")["predicted_rating"] == 3
    job = server.finished(server.post("/train")["job_id"])
    assert job["status"] == "failed"
    assert "no ratings" in job["error"]
    server.post("/ratings", {"user_id": "a", "item_id": "x", "rating": 5})
    assert server.listed("b") == ["x"]
    assert server.predicted("anyone", "anything")["predicted_rating"] == 5
    eventually(lambda: server.get("/users/b/recommendations")["model_version"] == 1)
    server.post("/ratings", {"user_id": "b", "item_id": "y", "rating": 1})
    assert server.train() == 2
    assert server.listed("a") == ["y"]


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["train"], {}, "no ratings"),
        (["train", "--model", "oracle"], {}, "Unknown model"),
        (["train", "--param", "rank"], {}, "NAME=VALUE"),
        (["migrate"], {"rating_min": "low"}, "TASTEMAKER_RATING_MIN"),
        (["serve", "--port", free_port()], {"rating_min": 7}, "must be below"),
        (["serve", "--port", free_port()], {"api_key": "x", "admin_key": "x"}, "must differ"),
        (["migrate"], {"database_url": "postgres://u:hidden@127.0.0.1:{port}/d"}, "unavailable"),
    ],
    ids=range(7),
)
def test_a_mistake_gets_one_plain_message(sqlite_site, arguments, settings, message):
    settings = {name: str(value).format(port=free_port()) for name, value in settings.items()}
    done = sqlite_site.run(*arguments, check=False, **settings)
    assert done.returncode != 0
    assert message in done.stderr
    assert "hidden" not in done.stderr


def test_the_demo_prints_a_request_that_works_and_touches_no_real_data(sqlite_site):
    (sqlite_site.folder / ".env").write_text("TASTEMAKER_DATABASE_URL=sqlite:///real.db\n")
    demo = sqlite_site.start("demo", "--port", free_port(), data_dir="real")
    eventually(lambda: "Ctrl-C" in demo.log.read_text() or demo.poll() is not None)
    header, url = re.search(r"curl -H '(.+?)' '(.+?)'", demo.log.read_text()).groups()
    items = httpx.get(url, headers=[header.split(": ")], trust_env=False).json()["items"]
    assert [item["title"].split()[0] for item in items] == ["The"] * 3
    demo.send_signal(signal.SIGTERM)
    assert demo.wait(30) == 0
    assert not list(sqlite_site.folder.glob("real*"))


def test_generated_keys_are_private_and_rotate_without_a_restart(sqlite_site):
    sqlite_site.settings |= {"api_key": None, "admin_key": None}
    server: Server = sqlite_site.serve("--no-trainer")

    def opens(key):
        return server.client(key).get("/users/u/recommendations").is_success

    old = sqlite_site.run("keys", "show", "api").stdout.strip()
    new = sqlite_site.run("keys", "rotate", "api").stdout.strip()
    assert stat.S_IMODE((sqlite_site.data_dir / "api.key").stat().st_mode) == 0o600
    eventually(lambda: opens(new))
    assert opens(old)
    sqlite_site.run("keys", "retire", "api")
    eventually(lambda: not opens(old))
    assert opens(new)
    assert old not in server.process.log.read_text()
