"""Measure each worker's traffic and memory while a model trains on a Dask cluster on loopback.

    python -m benchmarks.cluster [--set generated-10m] [--model svd] [--workers 2]

Two fits that differ only in length tell what a sweep costs from what is sent once. Linux only.
"""

import re
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import numpy as np
from distributed import Client, LocalCluster

from app.configs import parse_config
from app.data.dataset import Dataset
from app.synthetic import generate
from benchmarks.datasets import GENERATED
from trainer.cluster import connect
from trainer.rating import fit_model
from trainer.run import Run

# The parameter that counts sweeps, and others that keep the work between two lengths alike.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "hybrid": ("sweeps", {}),
    "svd": ("epochs", {"user_penalty": 14, "item_penalty": 14, "tolerance": 0}),
    "bpmf": ("samples", {"burn_in": 0}),
}
SHORT, LONG = 4, 10
TCP_INFO_BYTES = 120  # where tcpi_bytes_acked and tcpi_bytes_received lie in struct tcp_info


def usage() -> list[float]:
    """Of this process, in MB: sent and received on its open connections, and peak memory."""
    sent = received = 0
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # not a TCP socket, or closed meanwhile
            if descriptor.is_socket():
                with socket.fromfd(
                    int(descriptor.name), socket.AF_INET, socket.SOCK_STREAM
                ) as link:
                    info = link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
                out, into = struct.unpack_from("QQ", info, TCP_INFO_BYTES)
                sent, received = sent + out, received + into
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return [received / 1e6, sent / 1e6, peak * 1024 / 1e6]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--set", "name", type=click.Choice(list(GENERATED)), default="generated-1m")
@click.option("--model", type=click.Choice(list(MODELS)), default="hybrid")
@click.option("--rank", default=16)
@click.option("--workers", "worker_count", type=click.IntRange(1, 16), default=2)
def main(name: str, model: str, rank: int, worker_count: int) -> None:
    data, tiny = generate(*GENERATED[name]), generate(3000, 150, 120, 400)
    length, params = MODELS[model]

    def fit(source: Dataset, sweeps: int, run: Run) -> float:
        started = time.perf_counter()
        fit_model(model, parse_config(model, {**params, "rank": rank, length: sweeps}), source, run)
        return time.perf_counter() - started

    fit(data, 2, Run())
    local = (fit(data, LONG, Run()) - fit(data, SHORT, Run())) / (LONG - SHORT)
    cluster = LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        memory_limit=None,
    )
    with cluster, Client(cluster) as observer, connect(cluster.scheduler_address) as workers:
        seconds, readings = [], []
        for source, sweeps in ((tiny, 2), (data, SHORT), (data, LONG)):
            seconds.append(fit(source, sweeps, Run(cluster=workers)))
            readings.append(np.mean(list(observer.run(usage).values()), axis=0))
    idle, short, long = readings
    each = ((long - short) - (short - idle)) / (LONG - SHORT)
    once = short - idle - SHORT * each
    click.echo(f"{model}, rank {rank}, {name}. A worker, as the mean of {worker_count}:")
    click.echo(f"  each sweep   receives {each[0]:.1f} MB, sends {each[1]:.1f} MB")
    click.echo(f"  beyond that  receives {once[0]:.1f} MB")
    click.echo(f"  peak memory  {long[2]:.0f} MB ({idle[2]:.0f} MB before the data)")
    remote = (seconds[2] - seconds[1]) / (LONG - SHORT)
    click.echo(f"A sweep takes {remote:.2f} s, and {local:.2f} s on local threads.")


if __name__ == "__main__":
    main()
