"""What a fit is given besides its data and its parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from app.arrays import Csr
from app.data.dataset import Coo
from trainer.workers import Shards, Threads, Workers


def _ignore_progress(fraction: float) -> None:
    pass


@dataclass(frozen=True)
class Run:
    threads: Threads = field(default_factory=Threads)
    cluster: Workers | None = None
    # Called with 0 to 1 at least every few seconds. It raises when the job is cancelled.
    report: Callable[[float], None] = _ignore_progress
    # Ratings left out of the data, only to draw a learning curve: they never steer the fit.
    watched: Coo | None = None

    def shard(self, rows: Csr) -> Shards:
        return (self.cluster or self.threads).shard(rows)

    def part(self, start: float, stop: float) -> Run:
        """The same run, for a step that takes progress from `start` to `stop`."""
        return replace(self, report=lambda done: self.report(start + (stop - start) * done))
