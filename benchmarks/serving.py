"""Times every command and route, with the hand-written services beside them."""

import argparse
import hashlib
import json
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from statistics import median

import psutil

from app.api.schemas import BATCH_LIMIT
from app.store.registry import activate, add_model, read_models, read_report
from benchmarks.load import CLIENT_CORE, SERVER_CORE, Rate, on_core, replay
from benchmarks.routes import Traffic
from benchmarks.stage import Stage, print_table, staged
from tests.support.postgres import free_port
from tests.support.service import Server, eventually

ROUNDS = 3
JUST_RATED = 1000
STEADY_WRITES_PER_SECOND = 100


def start(stage: Stage, *arguments: object, program: str = "tastemaker") -> tuple[Server, float]:
    """A server on its own core, and the seconds until it listened."""
    port, started = free_port(), time.perf_counter()
    with on_core(SERVER_CORE):
        process = stage.site.start(*arguments, "--port", port, program=program)

    def listens() -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        if process.poll() is not None:
            raise SystemExit(process.log.read_text())
        return False

    eventually(listens, 600, pause=0.005)
    return Server(process, port), time.perf_counter() - started


def hand_written(stage: Stage, name: str) -> tuple[Server, float]:
    (stage.folder / "peer.env").write_text(f"TRAIN_CSV={stage.folder / 'train.csv'}\n")
    options = ("--env-file", "peer.env") if name == "numpy_lists" else ()
    root = ("--app-dir", Path(__file__).parents[1], "--factory", "--no-access-log")
    return start(stage, f"benchmarks.hand_written:{name}", *root, *options, program="uvicorn")


@contextmanager
def meanwhile(action: Callable[[], object], every: float) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        due = time.monotonic()
        while not done.wait(max(0, (due := due + every) - time.monotonic())):
            action()

    thread = threading.Thread(target=repeat)
    with on_core(CLIENT_CORE):
        thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def start_up(stage: Stage) -> list[tuple[object, ...]]:
    ours, bare = [], []
    for _ in range(ROUNDS):
        for times, (server, seconds) in (
            (ours, start(stage, "serve", "--no-trainer")),
            (bare, hand_written(stage, "bare")),
        ):
            times.append(seconds)
            server.stop()
    return [("seconds until ready, against a bare app", median(ours), median(bare))]


def memory(stage: Stage, traffic: Traffic, seconds: int) -> list[tuple[object, ...]]:
    server = stage.site.serve("--no-trainer", "--workers", 2)
    time.sleep(3)
    replay(server.port, traffic.lists(), seconds, connections=16)
    workers = sorted(psutil.Process(server.process.pid).children(), key=lambda p: p.memory_info())
    maps = [one for worker in workers[-2:] for one in worker.memory_maps() if ".copy" in one.path]
    resident, own = (sum(getattr(one, part) for one in maps) / 2**20 for part in ("rss", "pss"))
    private = workers[-1].memory_full_info().uss / 2**20
    server.stop()
    return [
        ("MB of artifact in two workers, against unshared", own, resident),
        ("private MB of a worker, against the artifact", private, _artifact_megabytes(stage)),
    ]


def _artifact_megabytes(stage: Stage) -> float:
    return stage.site.artifacts()[0].stat().st_size / 2**20


def lists(stage: Stage, ours: Server, traffic: Traffic, seconds: int) -> dict[str, Rate]:
    peers = {name: hand_written(stage, name)[0] for name in ("numpy_lists", "bare")}
    servers = {"list": ours, "list, numpy": peers["numpy_lists"], "list, constant": peers["bare"]}
    rounds = [
        {name: replay(server.port, traffic.lists(), seconds) for name, server in servers.items()}
        for _ in range(ROUNDS)
    ]
    for peer in peers.values():
        peer.stop()
    rates = {name: sorted(one[name] for one in rounds)[ROUNDS // 2] for name in servers}
    rates["list, one category"] = replay(ours.port, traffic.lists("&category=c7"), seconds)

    with stage.site.open_database() as database:
        versions = cycle((2, 1))
        with meanwhile(lambda: activate(database, next(versions)), every=seconds):
            rates["list, during model swaps"] = replay(ours.port, traffic.lists(), 3 * seconds)
    ours.post("/models/1/activate")
    ours.post("/ratings", [traffic.rating(user_id) for user_id in traffic.users[:JUST_RATED]])
    rates["list, just rated"] = replay(ours.port, traffic.lists(user_count=JUST_RATED), seconds)
    with meanwhile(lambda: ours.post("/ratings", traffic.rating()), 1 / STEADY_WRITES_PER_SECOND):
        rates["list, under steady writes"] = replay(ours.port, traffic.lists(), 2 * seconds)
    return rates


def writes(stage: Stage, ours: Server, traffic: Traffic, seconds: int) -> dict[str, Rate]:
    singles = list(traffic.single_ratings(12_000 * seconds))
    rates = {"POST /ratings, 32 clients": replay(ours.port, singles, seconds, connections=32)}
    if stage.site.settings["database_url"]:
        peer, _ = hand_written(stage, "bare_upsert")
        rates["bare upsert, 32 clients"] = replay(peer.port, singles, seconds, connections=32)
        peer.stop()
    return rates | {name: replay(ours.port, some, 1) for name, some in traffic.writes().items()}


def batches(stage: Stage, traffic: Traffic) -> list[tuple[object, ...]]:
    """The same new ratings by HTTP and from a file, each into the full table."""
    rows = [traffic.rating(f"{number // 50}") for number in range(20 * BATCH_LIMIT)]
    file = stage.folder / "more.csv"
    file.write_text("".join("file-{user_id},{item_id},{rating}\n".format(**row) for row in rows))
    stage.command("import", "ratings", file)
    imported = len(rows) / stage.commands.pop()[1]
    server = stage.site.serve("--no-trainer")
    bodies = [
        json.dumps(
            [row | {"user_id": f"http-{row['user_id']}"} for row in rows[at : at + BATCH_LIMIT]]
        )
        for at in range(0, len(rows), BATCH_LIMIT)
    ]
    started = time.perf_counter()
    for body in bodies:
        server.api.post("/ratings", content=body).raise_for_status()
    posted = len(rows) / (time.perf_counter() - started)
    server.stop()
    return [("ratings a second in batches, against import", posted, imported)]


def add_twin_model(stage: Stage) -> None:
    """A second version to swap to, without the wait for a second training."""
    with stage.site.open_database() as database, database.writing() as connection:
        (record,) = read_models(connection)
        content = (source := stage.site.artifacts()[0]).read_bytes() + b"\0"
        twin = record._replace(
            version=2, active=False, checksum=hashlib.sha256(content).hexdigest()
        )
        name = source.name.replace("model-1", "model-2").replace(
            record.checksum[:12], twin.checksum[:12]
        )
        source.with_name(name).write_bytes(content)
        add_model(connection, twin, read_report(connection, 1))


def measure(stage: Stage, seconds: int) -> None:
    traffic = Traffic(stage.folder / "train.csv")
    catalogue = stage.folder / "items.jsonl"
    catalogue.write_text("\n".join(map(json.dumps, traffic.catalogue())))
    stage.command("import", "items", catalogue)
    stage.command("train")
    for kind in ("ratings", "recommendations"):
        stage.command("export", kind, stage.folder / "exported.csv")
    print_table("Commands", ["command", "seconds", "peak MB"], stage.commands)
    add_twin_model(stage)

    pairs = start_up(stage) + memory(stage, traffic, seconds)
    ours, _ = start(stage, "serve", "--no-trainer")
    rates = {name: replay(ours.port, some, 1) for name, some in traffic.reads().items()}
    rates = lists(stage, ours, traffic, seconds) | rates | writes(stage, ours, traffic, seconds)
    ours.stop()
    pairs += batches(stage, traffic)

    rows = [(name, *rate) for name, rate in rates.items()]
    print_table("Routes", ["request", "a second", "p50 ms", "p99 ms"], rows)
    rows = [(*pair, pair[1] / pair[2]) for pair in pairs]
    print_table("Side by side", ["", "ours", "other", "ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["filmtrust", "ml-1m", "epinions"])
    parser.add_argument("--databases", nargs="+", default=["postgres", "sqlite"])
    parser.add_argument("--seconds", type=int, default=3, help="of each load")
    options = parser.parse_args()
    for name in options.sets:
        for database in options.databases:
            print(f"\n## {name} on {database}")
            with staged(options.data, name, database) as stage:
                measure(stage, options.seconds)


if __name__ == "__main__":
    main()
