"""Exporting every user's list."""

import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from pathlib import Path

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from app.children import terminate_after
from app.data.graph import ACTIONS, DISMISSED, TRUSTED_BY, TRUSTS, Graph
from app.data.rows import read_row
from app.files.cells import write_cell
from app.files.output import csv_lines, open_output
from app.files.report import OnProgress
from app.serving.answers import ListedItem
from app.serving.engine import Engine
from app.serving.options import ListOptions

HEADER = ("user_id", "item_id", "rank", "predicted_rating", "score", "title")
_TASK_USERS = 128
_WORKER_TASKS = 16  # in hand at once, so that a slow reader of the output does not fill memory

_work: tuple[Engine, ListOptions, Sequence[str] | None]  # of a worker


def export_lists(
    engine: Engine,
    path: Path,
    options: ListOptions,
    user_ids: Sequence[str] | None = None,
    on_progress: OnProgress = lambda *_: None,
) -> int:
    """For these users, or else for all. Returns the number who got a list."""
    engine.recommend(None, options)  # refuses a bad filter, and loads what the workers inherit
    rows = range(len(engine.community.users if user_ids is None else user_ids))
    workers = cpu_count()
    tasks, listed = [rows[first : first + _TASK_USERS] for first in rows[::_TASK_USERS]], 0
    # Threads would wait for each other's Python, and forks share the engine as it stands.
    pool = ProcessPoolExecutor(workers, get_context("fork"), _adopt, (engine, options, user_ids))
    with open_output(path) as output, threadpool_limits(1), pool:
        output.write(csv_lines([(*HEADER, "reason") if options.explain else HEADER]))
        for done in range(0, len(tasks), workers * _WORKER_TASKS):
            for lists in pool.map(_lists_of, tasks[done : done + workers * _WORKER_TASKS]):
                output.write(b"".join(lists))
                listed += sum(map(bool, lists))
            on_progress("Writing", done / len(tasks))
    return listed


def _adopt(engine: Engine, options: ListOptions, user_ids: Sequence[str] | None) -> None:
    global _work
    _work = engine, options, user_ids
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if parent := parent_process():
        terminate_after(parent.join)


def _lists_of(rows: range) -> list[bytes]:
    engine, options, named = _work
    live = engine.community
    if named is None:
        user_ids = [live.users[row] for row in rows if _is_present(live.graph, row)]
    else:
        user_ids = [named[row] for row in rows]
    return [_lines_of(engine, user_id, options) for user_id in user_ids]


def _is_present(graph: Graph, user: int) -> bool:
    """A deleted user keeps a row until the next model, but nothing in it."""
    relations = (ACTIONS, TRUSTS, TRUSTED_BY, DISMISSED)
    return any(len(read_row(graph, relation, user)[0]) for relation in relations)


def _lines_of(engine: Engine, user_id: str, options: ListOptions) -> bytes:
    user = write_cell(user_id)
    return csv_lines(
        (
            user,
            write_cell(item["item_id"]),
            str(rank),
            "" if item["predicted_rating"] is None else str(item["predicted_rating"]),
            str(item["score"]),
            write_cell(item["title"]) if item["title"] else "",
            *([write_cell(_first_reason(item))] if options.explain else []),
        )
        for rank, item in enumerate(engine.recommend(user_id, options)["items"], 1)
    )


def _first_reason(item: ListedItem) -> str:
    return next((reason["text"] for reason in item["reasons"]), "")
