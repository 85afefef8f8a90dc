"""Tastemaker's fits, timed like the peers': from triples in memory, with the kernels compiled."""

from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Scale
from app.artifacts.store import ArtifactStore
from app.configs import CONFIGS, parse_config
from app.data.dataset import Coo, Dataset
from app.data.vocabulary import unpack_texts
from app.files.importing import import_file
from app.files.kinds import KINDS
from app.files.options import ReadOptions
from app.rating.predict import predict
from app.serving.loader import open_best_model
from app.settings import Settings
from app.store.jobs import claim_job
from app.store.lease import take_lease
from app.store.schema import open_database
from app.synthetic import generate
from app.training import request_training
from benchmarks.datasets import RATING_HEADER, TRUST_HEADER, write_rows
from benchmarks.peers.harness import Split, Stopwatch, serve
from trainer.jobs.job import Progress, run_job
from trainer.rating import fit_model
from trainer.run import Run
from trainer.workers import Threads

WARM_UP = generate(3000, 150, 120, 400)


@cache
def _warm_up(model: str) -> None:
    fit_model(model, CONFIGS[model](), WARM_UP, Run())


def _dataset(split: Split) -> Dataset:
    scale = Scale(split.low, split.high)
    return Dataset(scale, split.user_count, split.item_count, Coo(*split.train), Coo(*split.trust))


def fit(split: Split, watch: Stopwatch, model: str, **params: Any) -> NDArray[Any]:
    _warm_up(model)
    data = _dataset(split)
    with watch.running():
        fitted = fit_model(model, parse_config(model, params), data, Run())
    return predict(fitted.model, data.graph, *split.test[:2]).ratings


def job(split: Split, watch: Stopwatch) -> NDArray[Any]:
    """The default job on SQLite, from reading the database to the published artifact."""
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        _run_job(WARM_UP, Path(first), Stopwatch())
        artifact = _run_job(_dataset(split), Path(second), watch)
        community = artifact.community
        rows = []
        for names, wanted, count in (
            (community.users, split.test.sources, split.user_count),
            (community.items, split.test.targets, split.item_count),
        ):
            ids = [int(text) for text in unpack_texts(names.texts)]
            row_of = np.full(count, -1, np.int32)
            row_of[ids] = np.arange(len(ids))
            rows.append(row_of[wanted])
        return predict(artifact.model, community.graph, *rows).ratings


def _run_job(data: Dataset, folder: Path, watch: Stopwatch) -> Any:
    low, high = data.scale
    settings = Settings(
        _env_file=None,
        data_dir=folder,
        database_url=None,
        artifact_url=None,
        dask_scheduler=None,
        rating_min=low,
        rating_max=high,
    )
    with closing(open_database(settings)) as database:
        for kind, header, links in (
            ("ratings", RATING_HEADER, data.ratings),
            ("trust", TRUST_HEADER, data.trust),
        ):
            if len(links.values):
                write_rows(folder / "rows.csv", header, zip(*links, strict=True))
                import_file(database, KINDS[kind], folder / "rows.csv", ReadOptions(), data.scale)
        request_training(database, None, {})
        take_lease(database, "benchmark")
        artifacts, claimed = ArtifactStore(database, settings), claim_job(database, "benchmark")
        assert claimed is not None
        with watch.running():
            run_job(database, settings, artifacts, Threads(), Progress(claimed))
        published = open_best_model(database, artifacts, held=None)
        assert published is not None, "the job failed"
        return published.artifact


if __name__ == "__main__":
    serve({"fit": fit, "job": job})
