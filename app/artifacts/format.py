"""The file that a trained model is kept in: a joblib dict of plain arrays and numbers."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, get_type_hints

import joblib
import numpy as np
from numpy.typing import NDArray

from app.artifacts import upgrade
from app.data.community import Community
from app.rating.factors import FactorModel
from app.recommend import Ranker

FORMAT = 2


class Artifact(NamedTuple):
    community: Community  # as trained on
    model: FactorModel
    ranker: Ranker


def encode(artifact: Artifact, file: BinaryIO) -> None:
    joblib.dump({"format": FORMAT, **_as_plain(artifact)}, file)


def decode(verified: Path | BytesIO) -> Artifact:
    """This unpickles, so the file's checksum must have been checked. Arrays map the file."""
    # Kernels would be compiled again for read-only arrays; copy-on-write pages are shared as well.
    mapping = "c" if isinstance(verified, Path) else None
    plain = joblib.load(verified, mmap_mode=mapping)
    if plain["format"] == 1:
        model = _as_record(FactorModel, upgrade.model_of(plain["model"]))
        return Artifact(
            upgrade.community_of(plain["community"]), model, upgrade.ranker_of(plain["ranker"])
        )
    artifact: Artifact = _as_record(Artifact, plain)
    return artifact


def arrays_of(record: Any) -> Iterator[NDArray[Any]]:
    if isinstance(record, np.ndarray):
        yield record
    elif isinstance(record, tuple):
        for part in record:
            yield from arrays_of(part)


def _as_plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return {name: _as_plain(part) for name, part in value._asdict().items()}  # type: ignore[attr-defined]
    return value


def _as_record(kind: Any, plain: Any) -> Any:
    if isinstance(plain, dict):
        parts = get_type_hints(kind).items()
        return kind(**{name: _as_record(part, plain[name]) for name, part in parts})
    return np.asarray(plain) if isinstance(plain, np.ndarray) else plain
