"""Where blocks of rows are solved.

Blocks depend on the data alone, so a result has the same bits on any number of workers.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from app.arrays import Csr

BLOCK_COUNT_LIMIT = 64
SMALLEST_BLOCK_COST = 40_000
ROW_COST = 8  # what a row costs beyond its entries, in entries


class Block(NamedTuple):
    number: int  # seed a block's generator with this
    first_row: int
    rows: Csr


class Shards(Protocol):
    def map[Result](
        self,
        task: Callable[..., Result],
        per_row: Sequence[NDArray[Any]] = (),
        shared: Sequence[Any] = (),
    ) -> list[Result]:
        """Call `task(block, *per_row slices, *shared)` on each block; results are in row order.

        A task may run in another process: it is a module-level function that returns its result
        and changes no argument.
        """


class Workers(Protocol):
    def shard(self, rows: Csr) -> Shards: ...

    def each[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """For tasks that carry their own data. The function is one of a module's."""


def split_into_blocks(rows: Csr) -> list[Block]:
    row_count = len(rows.starts) - 1
    cost = rows.starts + ROW_COST * np.arange(row_count + 1)
    wanted = int(np.clip(cost[-1] // SMALLEST_BLOCK_COST // 2 * 2, 2, BLOCK_COUNT_LIMIT))
    cuts = np.unique(np.searchsorted(cost, np.linspace(0, cost[-1], wanted + 1))).tolist()
    blocks = []
    for number, (first, last) in enumerate(itertools.pairwise(cuts)):
        entries = slice(rows.starts[first], rows.starts[last])
        starts = rows.starts[first : last + 1] - rows.starts[first]
        blocks.append(
            Block(number, first, Csr(starts, rows.columns[entries], rows.values[entries]))
        )
    return blocks


def rows_of(block: Block) -> slice:
    return slice(block.first_row, block.first_row + len(block.rows.starts) - 1)


def hold_libraries_to_quota() -> None:
    """BLAS and OpenMP start a thread for each of the host's cores, whatever a container may use."""
    for library in ThreadpoolController().lib_controllers:
        library.set_num_threads(min(library.num_threads, cpu_count()))


class Threads:
    """Workers on this machine's cores. Kernels release the GIL."""

    def __init__(self, count: int | None = None) -> None:
        self.count: int = count or cpu_count()  # unlike os's, it knows a container's CPU quota
        self._pool = ThreadPoolExecutor(self.count)

    def each[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        return list(self._pool.map(function, tasks))

    def shard(self, rows: Csr) -> Shards:
        return _LocalShards(self, split_into_blocks(rows))


class _LocalShards(NamedTuple):
    threads: Threads
    blocks: list[Block]

    def map[Result](
        self,
        task: Callable[..., Result],
        per_row: Sequence[NDArray[Any]] = (),
        shared: Sequence[Any] = (),
    ) -> list[Result]:
        return self.threads.each(
            lambda block: task(block, *(array[rows_of(block)] for array in per_row), *shared),
            self.blocks,
        )
