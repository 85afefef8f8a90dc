"""Training on a real Dask scheduler with two worker processes, all on loopback."""

import socket

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_limits

from app.errors import TrainingError
from app.recommend import untrained_ranker
from app.synthetic import generate
from tests.models.planted import assert_same_bits, fit
from tests.support import community
from trainer.cluster import connect
from trainer.ranking import blocks
from trainer.ranking.tables import fit_tables
from trainer.run import Run

DATA = generate(3000, 150, 120, 400)
SHORT = {
    "svd": {"user_penalty": 8, "item_penalty": 8, "epochs": 6},
    "hybrid": {"sweeps": 4},
    "cbpmf": {"burn_in": 1, "samples": 2},
}


def start_cluster(worker_count):
    return LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        memory_limit=None,
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as running:
        yield running


@pytest.mark.parametrize("model", SHORT)
def test_same_bits_as_a_local_run(cluster, model):
    local = fit(model, DATA, **SHORT[model])
    with connect(cluster.scheduler_address) as workers:
        remote = fit(model, DATA, Run(cluster=workers), **SHORT[model])
    assert_same_bits(local.model, remote.model)


def test_retrieval_models_have_the_same_bits_as_a_local_run(cluster, monkeypatch):
    monkeypatch.setattr(blocks, "SIZE_LIMITS", (40, 40))
    with threadpool_limits(1, "blas"), connect(cluster.scheduler_address) as workers:
        local = fit_tables(untrained_ranker(), DATA, Run())
        remote = fit_tables(untrained_ranker(), DATA, Run(cluster=workers))
    assert len(local.links.targets) > 1000
    np.testing.assert_equal((remote.factors, remote.links), (local.factors, local.links))


def test_each_worker_is_sent_its_ratings_once(cluster):
    held = []

    def note_holdings(done):
        tasks = list(cluster.scheduler.tasks.values())
        held.append(
            {
                (task.key, worker.address)
                for task in tasks
                if task.run_spec is None
                for worker in task.who_has or ()
            }
        )

    with connect(cluster.scheduler_address) as workers:
        fit("svd", DATA, Run(cluster=workers, report=note_holdings), **SHORT["svd"])
    assert held[0] == held[4]
    assert {address for _, address in held[0]} == set(cluster.scheduler.workers)


def test_a_killed_worker_does_not_spoil_the_fit(cluster):
    victim = psutil.Process(next(iter(cluster.workers.values())).pid)

    def kill_midway(done):
        if done == 0.5:
            victim.kill()

    with connect(cluster.scheduler_address) as workers:
        remote = fit("svd", DATA, Run(cluster=workers, report=kill_midway), **SHORT["svd"])
    victim.wait(timeout=10)
    assert_same_bits(fit("svd", DATA, **SHORT["svd"]).model, remote.model)


def test_a_scheduler_without_workers_is_named():
    with (
        start_cluster(0) as empty,
        connect(empty.scheduler_address, wait_seconds=1) as workers,
        pytest.raises(TrainingError, match="no workers"),
    ):
        fit("svd", DATA, Run(cluster=workers))


def test_an_absent_scheduler_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(TrainingError, match="Cannot reach"), connect(address, wait_seconds=0.2):
            pass


def test_a_job_trains_on_the_scheduler_in_the_settings(cluster, sqlite_site):
    with sqlite_site.open_database() as database:
        community.store_in(database)
    tasks_before = cluster.scheduler.n_tasks
    sqlite_site.run(
        "train",
        "--model",
        "bpmf",
        "--param",
        "samples=1",
        "--param",
        "burn_in=0",
        dask_scheduler=cluster.scheduler_address,
    )
    assert len(sqlite_site.artifacts()) == 1
    assert cluster.scheduler.n_tasks > tasks_before
