"""Exporting every user's list."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from threading import get_ident

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from app.data.graph import ACTIONS, DISMISSED, TRUSTED_BY, TRUSTS
from app.data.rows import read_row
from app.files.cells import write_cell
from app.files.output import csv_lines, open_output
from app.files.report import OnProgress
from app.serving.answers import ListedItem
from app.serving.engine import Engine
from app.serving.options import ListOptions

HEADER = ("user_id", "item_id", "rank", "predicted_rating", "score", "title")
_TASK_USERS = 32
_THREAD_TASKS = 16  # in hand at once, so that a slow reader of the output does not fill memory


def export_lists(
    engine: Engine,
    path: Path,
    options: ListOptions,
    user_ids: Sequence[str] | None = None,
    on_progress: OnProgress = lambda *_: None,
) -> int:
    """For these users, or else for all. Returns the number who got a list."""
    live = engine.community
    engine.recommend(None, options)  # refuses a bad filter, and builds the mask that threads share
    of_thread = cache(lambda _: engine.for_another_thread())

    def is_present(user: int) -> bool:
        """A deleted user keeps a row until the next model, but nothing in it."""
        relations = (ACTIONS, TRUSTS, TRUSTED_BY, DISMISSED)
        return any(len(read_row(live.graph, relation, user)[0]) for relation in relations)

    def lines_of(own: Engine, user_id: str) -> bytes:
        return csv_lines(
            (
                write_cell(user_id),
                write_cell(item["item_id"]),
                str(rank),
                "" if item["predicted_rating"] is None else str(item["predicted_rating"]),
                str(item["score"]),
                write_cell(item["title"] or ""),
                *([write_cell(_first_reason(item))] if options.explain else []),
            )
            for rank, item in enumerate(own.recommend(user_id, options)["items"], 1)
        )

    def task(start: int) -> list[bytes]:
        own = of_thread(get_ident())
        rows = range(user_count)[start : start + _TASK_USERS]
        if user_ids is not None:
            return [lines_of(own, user_ids[row]) for row in rows]
        return [lines_of(own, live.users[row]) for row in rows if is_present(row)]

    user_count = len(live.users if user_ids is None else user_ids)
    starts, threads, listed = range(0, user_count, _TASK_USERS), cpu_count(), 0
    with open_output(path) as output, threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        output.write(csv_lines([(*HEADER, "reason") if options.explain else HEADER]))
        for done in range(0, len(starts), threads * _THREAD_TASKS):
            for lists in pool.map(task, starts[done : done + threads * _THREAD_TASKS]):
                output.write(b"".join(lists))
                listed += sum(map(bool, lists))
            on_progress("Writing", done / len(starts))
    return listed


def _first_reason(item: ListedItem) -> str:
    return next((reason["text"] for reason in item["reasons"]), "")
