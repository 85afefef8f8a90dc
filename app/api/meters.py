"""Prometheus metrics."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from http import HTTPMethod
from typing import get_args

from prometheus_client import REGISTRY, CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from app.api.service import Service
from app.errors import UnavailableError
from app.store.jobs import UNFINISHED, Status, read_jobs
from app.store.lease import trainer_is_alive
from app.store.registry import read_models

_DURATIONS = Histogram(
    "tastemaker_http_request_duration_seconds",
    "Time to answer, by route template.",
    ["method", "route", "status"],
    buckets=(0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)


@cache
def _series(method: str, route: str, status: int) -> Histogram:
    return _DURATIONS.labels(method if method in HTTPMethod.__members__ else "OTHER", route, status)


def observe_request(method: str, route: str, status: int, seconds: float) -> None:
    _series(method, route, status).observe(seconds)


def exposition(service: Service) -> bytes:
    """Requests are summed over this server's workers. The gauges are the answering worker's."""
    registry = CollectorRegistry()
    registry.register(_Gauges(service))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    return generate_latest(registry)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"tastemaker_{name}", meaning, float(value))


class _Gauges(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        tailer = self._service.tailer
        position = tailer.position
        yield _gauge("database_up", "The last poll got through.", tailer.database_is_up)
        yield _gauge("revision", "The last write seen.", position.revision)
        yield _gauge("freshness_lag_seconds", "Since all writes were last seen.", tailer.lag())
        held = position.engine.community.changes_held
        yield _gauge("changes_held", "Recent writes in this worker's memory.", held)
        unusable = tailer.lacks_active_model()
        yield _gauge("model_unusable", "The active model could not be loaded.", unusable)
        if position.opened:
            record = position.opened.record
            yield _gauge("model_version", "The model that serves.", record.version)
            yield _gauge(
                "model_age_seconds", "Since it was trained.", time.time() - record.created_at
            )
            yield _gauge("writes_since_model", "Changes since.", position.written - record.written)
        if tailer.database_is_up:
            with suppress(UnavailableError):
                yield from self._training()

    def _training(self) -> Iterator[Metric]:
        with self._service.database.reading() as connection:
            alive, jobs = trainer_is_alive(connection), read_jobs(connection)
            newest = read_models(connection)[:1]
        yield _gauge("trainer_up", "A trainer holds the lease.", alive)
        held_back = any(record.refusal and not record.active for record in newest)
        yield _gauge("model_held_back", "The gate kept the newest model from serving.", held_back)
        ended = [job for job in jobs if job.status not in UNFINISHED]
        yield _gauge("last_job_failed", "1 or 0.", bool(ended) and ended[0].status == "failed")
        counts = Counter(job.status for job in jobs)
        outcomes = GaugeMetricFamily("tastemaker_jobs", "Recent jobs.", labels=["status"])
        for status in get_args(Status):
            outcomes.add_metric([status], counts[status])
        yield outcomes
