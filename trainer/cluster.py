"""Workers on a Dask cluster. Blocks of ratings are sent once and stay; only factors move."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from app.arrays import Csr
from app.errors import TrainingError
from trainer.workers import Block, Shards, Threads, Workers, rows_of, split_into_blocks

try:
    import dask
    import distributed
except ImportError:
    raise TrainingError("Training on a cluster needs Dask: install tastemaker[dask].") from None

WAIT_SECONDS = 30  # for the scheduler, and for a first worker
ATTEMPTS = 5
_LOSSES = (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError, OSError)


@contextmanager
def connect(address: str, wait_seconds: float = WAIT_SECONDS) -> Iterator[Workers]:
    try:
        client = distributed.Client(  # type: ignore[no-untyped-call]
            address, timeout=wait_seconds, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    # Factors travel inside tasks by design, so that the scheduler can run a lost task again.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            yield _Cluster(client, wait_seconds)
        except RuntimeError as error:  # what a client raises once it has given up reconnecting
            if client.status == "running":
                raise
            raise TrainingError(f"Lost the Dask scheduler at {address}.") from error


class _Cluster(NamedTuple):
    client: Any
    wait_seconds: float

    def shard(self, rows: Csr) -> Shards:
        return _RemoteShards(self, split_into_blocks(rows))

    def each[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """The scheduler holds each task, and runs it again if its worker is lost."""
        self.addresses()
        futures = [self.client.submit(_call, _pack((function, one)), pure=False) for one in tasks]
        try:
            return list(map(pickle.loads, self.client.gather(futures)))
        except _LOSSES as error:
            raise TrainingError(f"The Dask cluster failed: {error!r}") from error

    def addresses(self) -> list[str]:
        try:
            self.client.wait_for_workers(1, timeout=self.wait_seconds)
        except TimeoutError:
            raise TrainingError("The Dask scheduler has no workers.") from None
        return sorted(self.client.nthreads())


class _Holding(NamedTuple):
    address: str
    blocks: list[Block]
    remote: Any  # the future of the worker's copy


class _RemoteShards:
    def __init__(self, cluster: _Cluster, blocks: list[Block]) -> None:
        self._cluster, self._blocks = cluster, blocks
        self._holdings: list[_Holding] = []

    def map[Result](
        self,
        task: Callable[..., Result],
        per_row: Sequence[NDArray[Any]] = (),
        shared: Sequence[Any] = (),
    ) -> list[Result]:
        """When a worker is lost, deal the blocks among the rest and repeat the step."""
        for _ in range(ATTEMPTS):
            try:
                self._holdings = self._holdings or self._deal()
                return self._run(task, per_row, shared)
            except _LOSSES as error:
                self._holdings, loss = [], error
        raise TrainingError(f"The Dask cluster failed {ATTEMPTS} times in a row: {loss!r}")

    def _deal(self) -> list[_Holding]:
        addresses = self._cluster.addresses()[: len(self._blocks)]
        holdings = []
        for at, address in enumerate(addresses):
            blocks = self._blocks[at :: len(addresses)]
            (remote,) = self._cluster.client.scatter(
                [_Parcel(blocks)], workers=[address], hash=False, timeout=1
            )
            holdings.append(_Holding(address, blocks, remote))
        return holdings

    def _run[Result](
        self, task: Callable[..., Result], per_row: Sequence[NDArray[Any]], shared: Sequence[Any]
    ) -> list[Result]:
        client = self._cluster.client
        # Sent once. The workers then copy it from each other.
        common = client.submit(bytes, _pack((task, shared)), pure=False)
        futures = [
            client.submit(
                _work,
                holding.remote,
                _pack([[array[rows_of(block)] for array in per_row] for block in holding.blocks]),
                common,
                workers=[holding.address],
                allow_other_workers=True,
                pure=False,
            )
            for holding in self._holdings
        ]
        results: dict[int, Result] = {}
        for packed in client.gather(futures):
            results.update(pickle.loads(packed))
        return [results[block.number] for block in self._blocks]


def _pack(value: object) -> bytes:
    """Protocol 4 gives back aligned, writable arrays, which the compiled kernels expect."""
    return pickle.dumps(value, protocol=4)


class _Parcel:
    """Arrives as the blocks themselves, without Dask looking inside."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return pickle.loads, (_pack(self._blocks),)


@cache
def _worker_threads() -> Threads:
    threadpool_limits(1, "blas")
    return Threads(distributed.get_worker().state.nthreads)


def _call(packed: bytes) -> bytes:
    function, task = pickle.loads(packed)
    return _pack(_worker_threads().each(function, [task])[0])


def _work(blocks: list[Block], slices: bytes, common: bytes) -> bytes:
    task, shared = pickle.loads(common)
    results = _worker_threads().each(
        lambda pair: (pair[0].number, task(pair[0], *pair[1], *shared)),
        zip(blocks, pickle.loads(slices), strict=True),
    )
    return _pack(results)
