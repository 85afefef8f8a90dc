"""Processes are killed, the database goes away, files are damaged."""

import resource
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.support import community
from tests.support.needs import on_postgres_only, require
from tests.support.postgres import Postgres, find_binaries
from tests.support.service import API_KEY, SLOW_JOB, Site, eventually, has_ended


def test_no_acknowledged_write_is_lost_when_the_api_is_killed(site):
    server, acknowledged = site.serve("--no-trainer"), []

    def write(writer):
        client = server.client(API_KEY)
        with suppress(httpx.TransportError):
            for number in range(2000):
                row = {"user_id": "writer", "item_id": f"{writer}-{number}", "rating": 4}
                assert client.post("/ratings", json=row).status_code == 200
                acknowledged.append(row["item_id"])

    with ThreadPoolExecutor(4) as pool:
        writing = pool.map(write, range(4))
        eventually(lambda: len(acknowledged) > 200)
        server.process.kill()
        list(writing)
    again = site.serve("--no-trainer")
    stored = {row["item_id"] for row in again.get("/users/writer/ratings", n=10_000)["ratings"]}
    assert stored >= set(acknowledged)
    assert again.listed("writer") == []


def test_shutdown_finishes_the_request_in_flight_and_takes_the_trainer_along(sqlite_site):
    server = sqlite_site.serve()
    (trainer,) = eventually(psutil.Process(server.process.pid).children)
    body = b'{"user_id": "a", "item_id": "b", "rating": 4}'
    head = f"POST /ratings HTTP/1.1\r\nHost: x\r\nX-API-Key: {API_KEY}\r\nExpect: 100-continue\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        server.process.terminate()
        time.sleep(0.5)
        connection.sendall(body)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
    assert server.process.wait(30) == 0
    assert has_ended(trainer)


def test_a_trainer_child_is_restarted_and_does_not_outlive_its_parent(sqlite_site):
    server = sqlite_site.serve()
    parent = psutil.Process(server.process.pid)
    (first,) = eventually(parent.children)
    first.kill()
    (second,) = eventually(lambda: [child for child in parent.children() if child != first])
    community.post_to(server)
    assert server.train("svd") == 1
    server.process.kill()
    eventually(lambda: has_ended(second), seconds=30)


@on_postgres_only
def test_a_job_is_run_again_wherever_its_trainer_was_killed(site):
    server = site.serve("--no-trainer")
    community.post_to(server)
    job_id = server.post("/train", SLOW_JOB)["job_id"]
    for attempt, progress in enumerate((0, 0.05, 0.6), 1):
        trainer = site.start_trainer()
        eventually(
            lambda wanted=(attempt, progress): (
                (job := server.get(f"/train/{job_id}"))["attempt"] == wanted[0]
                and job["progress"] >= wanted[1]
            ),
            pause=0.01,
        )
        trainer.kill()
        trainer.wait()
        site.execute("UPDATE lease SET expires_at = 0")  # spares the test the wait
        assert server.version() is None
    # What a kill while saving leaves: part of a file, or a whole one that was never published.
    (site.data_dir / "artifacts").mkdir(parents=True)
    mark = site.execute("SELECT mark FROM state")
    of_another_database = "model-1-000000-ab.joblib"
    for name in (
        f"model-1-{mark}-ab.joblib.partial",
        f"model-1-{mark}-cd.joblib",
        of_another_database,
    ):
        (site.data_dir / "artifacts" / name).write_bytes(b"half")
    site.start_trainer()
    job = server.finished(job_id)
    assert (job["status"], job["attempt"], server.version()) == ("succeeded", 4, 1)
    assert site.artifacts()[0].name == of_another_database
    assert len(site.artifacts()) == 2


def test_a_trainer_that_was_frozen_past_its_lease_does_not_publish(postgres, tmp_path):
    with Site(tmp_path, database_url=postgres.new_database()) as site:
        server, frozen = site.serve("--no-trainer"), site.start_trainer()
        community.post_to(server)
        job_id = server.post("/train", SLOW_JOB)["job_id"]
        eventually(lambda: server.get(f"/train/{job_id}")["status"] == "running", pause=0.01)
        frozen.send_signal(signal.SIGSTOP)
        site.start_trainer()
        assert server.finished(job_id)["attempt"] == 2
        frozen.send_signal(signal.SIGCONT)
        eventually(lambda: "job_stopped" in frozen.log.read_text())
        assert [model["version"] for model in server.get("/models")["models"]] == [1]


def test_reads_go_on_while_postgres_is_down_and_all_recovers(tmp_path):
    with (
        Postgres(require(find_binaries(), "Postgres")) as postgres,
        Site(tmp_path, database_url=postgres.new_database()) as site,
    ):
        server = site.serve()
        community.post_to(server)
        server.train("svd")
        row = {"user_id": "u1", "item_id": server.listed("u1")[0], "rating": 5}
        server.post("/ratings", row)
        before = server.listed("u1")

        postgres.stop()
        eventually(lambda: server.get("/health/ready")["database"] == "down")
        assert server.listed("u1") == before
        assert "tastemaker_database_up 0.0" in server.admin.get("/metrics").text
        refused = server.api.post("/ratings", json=row | {"item_id": before[0]})
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")

        postgres.start()
        eventually(lambda: server.get("/health/ready")["database"] == "up")
        server.post("/ratings", row | {"item_id": before[0]})
        assert before[0] not in server.listed("u1")
        assert server.train("svd") == 2
        assert "trainer_died" not in server.process.log.read_text()


def test_a_damaged_artifact_is_never_unpickled_and_the_last_good_one_serves(sqlite_site):
    site = sqlite_site
    server = site.serve()
    community.post_to(server)
    for seed in range(5):
        server.train("svd", seed=seed)
    _, _, missing, altered, truncated = site.artifacts()
    before = server.listed("u1")
    site.execute("UPDATE models SET format = 99 WHERE version = 2")
    missing.unlink()
    trap = site.folder / "unpickled"
    altered.write_bytes(f"cos\nmkdir\n(V{trap}\ntR.".encode())
    with truncated.open("r+b") as file:
        file.truncate(1000)

    assert (server.version(), server.listed("u1")) == (5, before)
    for version, cause in ((2, "format 99"), (3, "missing"), (4, "checksum")):
        refused = server.admin.post(f"/models/{version}/activate")
        assert refused.status_code == 409
        assert cause in refused.json()["detail"]
    server.process.kill()
    assert site.serve("--no-trainer").version() == 1
    assert not trap.exists()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_fails_the_job_and_the_old_model_serves(postgres, tmp_path):
    with Site(tmp_path, database_url=postgres.new_database()) as site:
        server, trainer = site.serve("--no-trainer"), site.start_trainer()
        community.post_to(server)
        server.train("svd")
        # Writes past this size fail as they do on a full disk.
        resource.prlimit(trainer.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
        job = server.finished(server.post("/train", {"model": "svd"})["job_id"])
        assert (job["status"], server.version(), len(site.artifacts())) == ("failed", 1, 1)
        assert "could not read or write" in job["error"]
        resource.prlimit(trainer.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert server.train("svd") == 2


def test_a_database_that_went_back_in_time_is_read_afresh(sqlite_site):
    server = sqlite_site.serve("--no-trainer")
    for item_id in ("kept", "lost"):
        server.post("/ratings", {"user_id": "u", "item_id": item_id, "rating": 4})
    sqlite_site.execute(
        "DELETE FROM ratings WHERE item_id = 'lost'",
        "DELETE FROM changes WHERE revision = 2",
        "UPDATE state SET revision = 1, written = 1",
    )
    eventually(lambda: server.listed("other") == ["kept"], seconds=30)
    server.post("/ratings", {"user_id": "u", "item_id": "new", "rating": 4})
    assert sorted(server.listed("other")) == ["kept", "new"]
