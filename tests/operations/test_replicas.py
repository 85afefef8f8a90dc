"""Several processes on one database."""

from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Event

import psutil

from tests.support import community
from tests.support.needs import on_postgres_only
from tests.support.postgres import free_port
from tests.support.service import ADMIN_KEY, Site, eventually, has_ended


def test_two_servers_start_at_once_and_agree_after_overlapping_batches(site):
    servers = [site.serve("--no-trainer", wait=False) for _ in range(2)]
    for server in servers:
        server.wait_until_ready()

    def send(seed):
        random, client = Random(seed), servers[seed % 2].client(ADMIN_KEY)
        for _ in range(8):
            rows = [
                row | {"rating": random.randint(1, 5)}
                for row in random.sample(community.ratings[:400], 200)
            ]
            assert client.post("/ratings", json=rows).status_code == 200
            assert client.delete(f"/users/{rows[0]['user_id']}").status_code == 200

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, range(8)))
    revision = servers[0].post("/ratings", [])["revision"]
    for user_id in {row["user_id"] for row in community.ratings[:20]}:
        rated = {row["item_id"] for row in servers[0].get(f"/users/{user_id}/ratings")["ratings"]}
        for server in servers:
            everything = set(server.listed("nobody", n=1000, min_revision=revision))
            assert set(server.listed(user_id, n=1000)) == everything - rated

    first, second = servers[0].listed("reader")[:2]
    receipt = servers[0].post("/ratings", {"user_id": "reader", "item_id": first, "rating": 3})
    assert first not in servers[1].listed("reader", min_revision=receipt["revision"])
    servers[0].post("/dismissals", {"user_id": "reader", "item_id": second})
    eventually(lambda: second not in servers[1].listed("reader", n=1000), seconds=10)


def test_a_replica_with_keys_of_its_own_making_refuses_to_start(postgres, tmp_path):
    url = postgres.new_database()
    with Site(tmp_path / "a", database_url=url) as first:
        first.serve("--no-trainer")
        second = Site(tmp_path / "b", database_url=url, api_key=None)
        done = second.run("serve", "--port", free_port(), check=False)
    assert done.returncode == 1
    assert "TASTEMAKER_API_KEY" in done.stderr


@on_postgres_only
def test_models_swap_under_load_without_a_failed_or_stale_answer(site):
    server = site.serve("--workers", 2)
    community.post_to(server)
    done, versions = Event(), set()

    def browse(user_id):
        client, rated = server.client(ADMIN_KEY), []
        while not done.wait(0.02):
            revision = client.post("/ratings", json=rated[-1:]).json()["revision"]
            answer = client.get(f"/users/{user_id}/recommendations?min_revision={revision}")
            assert answer.status_code == 200
            listed = [item["item_id"] for item in answer.json()["items"]]
            assert not set(listed) & {row["item_id"] for row in rated}
            versions.add(answer.json()["model_version"])
            if len(rated) < 100:
                rated.append({"user_id": user_id, "item_id": listed[0], "rating": 4})

    with ThreadPoolExecutor(3) as pool:
        browsing = [pool.submit(browse, f"browser-{number}") for number in range(3)]
        try:
            for model, params in (("svd", {"rank": 4}), ("bpmf", {"rank": 9})):
                version = server.train(model, **params)
                eventually(lambda version=version: version in versions)
        finally:
            done.set()
        for one in browsing:
            one.result()

    family = psutil.Process(server.process.pid).children(recursive=True)
    server.process.kill()
    eventually(lambda: all(map(has_ended, family)), seconds=30)


@on_postgres_only
def test_a_bulk_import_reaches_a_running_service_and_is_not_held_as_changes(site):
    server = site.serve("--no-trainer", change_limit=500)
    community.post_to(server)
    site.run("train", "--model", "svd")
    first = server.listed("importee")[0]
    rows = [f"bulk-{n // 20},i{n % 120},{1 + n % 5}\n" for n in range(12_000)]
    (site.folder / "more.csv").write_text(f"importee,{first},5\n" + "".join(rows))
    site.run("import", "ratings", "more.csv")
    revision = server.post("/ratings", [])["revision"]
    assert first not in server.listed("importee", min_revision=revision)
    assert server.predicted("bulk-599", "i1")["basis"] == "personalized"

    server.post(
        "/ratings", [row | {"user_id": f"new-{row['user_id']}"} for row in community.ratings]
    )
    eventually(lambda: "\ntastemaker_changes_held 0.0" in server.admin.get("/metrics").text)
    assert server.predicted("new-u1", "i1")["basis"] == "personalized"
