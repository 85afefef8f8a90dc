"""A community read straight from files, with no database."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.arrays import Scale
from app.errors import InvalidInputError
from app.files.kinds import ITEMS, RATINGS, TRUST, Kind
from app.files.options import ReadOptions
from app.files.reading import read_file, refusal
from app.files.records import Records
from app.files.times import NO_TIME
from app.rules import CATEGORY_SEPARATOR, now_microseconds

if TYPE_CHECKING:
    from app.data.snapshot import Snapshot


def read_snapshot_from_files(
    ratings: Path | str,
    trust: Path | str | None = None,
    items: Path | str | None = None,
    scale: Scale | None = None,
    options: ReadOptions | None = None,
) -> Snapshot:
    """What importing the files would give. `options` describe the ratings file.

    Without a `scale`, it is the range of the ratings.
    """
    from app.data.snapshot import build_snapshot  # brings numba, which an import does without

    rated = _read(ratings, RATINGS, scale, options)
    if not len(rated):
        raise InvalidInputError(f"{ratings} holds no ratings.")
    if scale is None:
        low, high = float(rated.columns["rating"].min()), float(rated.columns["rating"].max())
        scale = Scale(low if low < high else low - 1, high)
    times = rated.columns.get("timestamp")
    timed = times is not None and times.min() != NO_TIME
    if times is not None:
        times[times == NO_TIME] = now_microseconds()
    return build_snapshot(
        scale,
        rated.chunks(RATINGS.standard if timed else RATINGS.required),
        () if trust is None else _read(trust, TRUST).chunks(TRUST.standard),
        items=() if items is None else _described(_read(items, ITEMS)),
    )


def _read(
    path: Path | str, kind: Kind, scale: Scale | None = None, options: ReadOptions | None = None
) -> Records:
    try:
        records, report = read_file(Path(path), kind, scale, options or ReadOptions())
        if report.rows("rejected"):
            raise refusal(report)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error
    return records


def _described(records: Records) -> Iterator[tuple[Any, ...]]:
    for columns in records.chunks(list(ITEMS.spellings)):
        for item_id, title, categories, available in zip(*columns, strict=True):
            names = categories.split(CATEGORY_SEPARATOR) if categories else []
            yield (
                item_id,
                {"title": title, "categories": names, "available": available is not False},
            )
