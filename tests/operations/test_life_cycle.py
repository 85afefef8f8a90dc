"""Retraining, rollback, pruning and erasure, in a running service."""

from tests.support import community
from tests.support.needs import on_postgres_only
from tests.support.service import SLOW_JOB, eventually


def as_new_users(prefix):
    return [row | {"user_id": prefix + row["user_id"]} for row in community.ratings[:600]]


@on_postgres_only
def test_equal_requests_merge_only_while_queued_and_jobs_can_be_cancelled(site):
    server = site.serve("--no-trainer")
    community.post_to(server)
    first = server.post("/train", SLOW_JOB)["job_id"]
    respelled = {
        "params": {"epochs": "1000", "rank": 64, "tolerance": 0, "seed": 0},
        "model": "svd",
    }
    assert server.post("/train", respelled)["job_id"] == first
    site.start_trainer()
    eventually(lambda: server.get(f"/train/{first}")["status"] == "running", pause=0.01)
    second = server.post("/train", SLOW_JOB)["job_id"]
    assert second != first
    for job_id in (second, first, first):
        assert server.delete(f"/train/{job_id}")["status"] == "cancelled"
    assert server.train("svd") == 1
    assert server.admin.delete(f"/train/{second + 1}").status_code == 409


@on_postgres_only
def test_it_retrains_with_the_admin_s_choice_until_a_rollback_pins_it(site):
    server = site.serve(auto_train=True, retrain_pause_seconds=0, keep_models=2)
    community.post_to(server)
    chosen = server.train("svd", rank=3)
    server.post("/ratings", as_new_users("a"))
    eventually(lambda: server.version() == chosen + 1)
    newest = server.get("/models")["models"][0]
    assert (newest["model"], newest["params"], newest["automatic"]) == ("svd", {"rank": 3}, True)

    first = server.listed("late")[0]
    server.post("/ratings", {"user_id": "late", "item_id": first, "rating": 5})
    site.execute("DELETE FROM changes")
    server.post(f"/models/{chosen}/activate")
    assert server.version() == chosen
    assert first not in server.listed("late", n=1000)
    assert server.predicted("au1", "i1")["basis"] == "personalized"

    server.post("/ratings", as_new_users("b"))
    assert [model["pinned"] for model in server.get("/models")["models"]] == [False, True]
    server.delete("/models/pin")
    eventually(lambda: server.version() == chosen + 2)
    eventually(lambda: len(site.artifacts()) == 2)
    assert [model["version"] for model in server.get("/models")["models"]] == [
        chosen + 2,
        chosen + 1,
    ]


def test_a_diverging_fit_fails_with_advice_and_the_old_model_serves(sqlite_site):
    server = sqlite_site.serve()
    community.post_to(server)
    server.train("svd")
    reckless = {"model": "svd", "params": {"solver": "sgd", "learning_rate": 1}}
    job = server.finished(server.post("/train", reckless)["job_id"])
    assert (job["status"], server.version()) == ("failed", 1)
    assert "learning_rate" in job["error"]


def test_a_deleted_user_leaves_every_route_at_once_and_every_file_soon(site):
    secret = "forget-me-4f9c"
    server = site.serve("--no-trainer")
    trainer = site.start_trainer()
    community.post_to(server)
    twin = [row | {"user_id": secret} for row in community.ratings if row["user_id"] == "u1"]
    server.post("/ratings", [*twin, {"user_id": secret, "item_id": "only-theirs", "rating": 5}])
    pairs = ((secret, "u2"), ("u3", secret))
    server.post("/trust", [{"truster_id": one, "trustee_id": other} for one, other in pairs])
    server.train("svd")
    server.train()
    trainer.terminate()
    assert trainer.wait(60) == 0  # if it lived on, its lease would keep the next one from erasing

    def traces():
        paths = ("/users/u1/similar?n=1000", "/users/u3/trust", "/users/u9/recommendations?n=1000")
        text = "".join(server.admin.get(path).text for path in paths)
        unlike_a_stranger = server.listed(secret) != server.listed("stranger")
        return [secret in text, "only-theirs" in text, unlike_a_stranger]

    assert all(traces())
    server.delete(f"/users/{secret}")
    assert not any(traces())
    server.post("/models/1/activate")
    assert not any(traces())

    def files_with_the_id():
        files = (path for path in site.data_dir.rglob("*") if path.is_file())
        try:
            return [path for path in files if secret.encode() in path.read_bytes()]
        except FileNotFoundError:
            return ["one is being replaced"]

    assert len(files_with_the_id()) >= 2
    expected = server.get("/users/u1/recommendations")
    site.start_trainer(erasure_seconds=0)
    eventually(lambda: not files_with_the_id(), seconds=60)
    assert len(site.artifacts()) == 2
    assert not any(traces())
    assert site.serve("--no-trainer").get("/users/u1/recommendations") == expected
