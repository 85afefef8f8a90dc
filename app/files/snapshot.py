"""A community read straight from files, with no database."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from app.arrays import Scale
from app.errors import InvalidInputError
from app.files.collected import Collected
from app.files.kinds import EVENTS, ITEMS, RATINGS, TRUST, Kind
from app.files.options import ReadOptions
from app.files.reading import read_file
from app.files.times import NO_TIME
from app.records.items import undescribed
from app.rules import now_microseconds
lazy from app.data.snapshot import Snapshot, build_snapshot


def read_snapshot_from_files(
    ratings: Path | str | None,
    trust: Path | str | None = None,
    items: Path | str | None = None,
    scale: Scale | None = None,
    options: ReadOptions | None = None,
    *,
    events: Path | str | None = None,
    event_options: ReadOptions | None = None,
) -> Snapshot:
    """What importing the files would give. `options` describe the ratings file.

    Without a `scale`, it is the range of the ratings.
    """
    now = now_microseconds()
    rated = _read(ratings, RATINGS, scale, options)
    happened = _read(events, EVENTS, None, event_options)
    if not len(rated) + len(happened):
        raise InvalidInputError(f"{ratings or events} holds no rows.")
    if scale is None:
        stars = rated.columns["rating"] if len(rated) else np.array([1, 5])
        low, high = float(stars.min()), float(stars.max())
        scale = Scale(low if low < high else low - 1, high)
    untimed = rated.columns.get("timestamp", NO_TIME) == NO_TIME
    if not np.all(untimed):
        rated.columns["timestamp"][untimed] = now
    lines = happened.columns["line"].astype(np.int64)
    times = happened.columns.get("timestamp", NO_TIME)
    in_order = now - lines.max(initial=0) + lines
    happened.columns["timestamp"] = np.where(times == NO_TIME, in_order, times)
    return build_snapshot(
        scale,
        rated.chunks(RATINGS.required if np.all(untimed) else RATINGS.standard),
        _read(trust, TRUST).chunks(TRUST.standard),
        items=_described(_read(items, ITEMS), now),
        events=happened.chunks(EVENTS.standard),
    )


def _read(
    path: Path | str | None,
    kind: Kind,
    scale: Scale | None = None,
    options: ReadOptions | None = None,
) -> Collected:
    if path is None:
        return Collected({}, {"line": np.empty(0, np.uint32)})
    try:
        rows, report = read_file(Path(path), kind, scale, options or ReadOptions())
        if report.rows("rejected"):
            raise report.refusal()
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error
    return rows


def _described(rows: Collected, now: int) -> Iterator[tuple[str, dict[str, Any]]]:
    for chunk in rows.chunks(list(ITEMS.spellings)):
        for item_id, *given in zip(*chunk, strict=True):
            pairs = zip(given, undescribed(now), strict=True)
            yield item_id, ITEMS.record.logged(tuple(b if a is None else a for a, b in pairs))
