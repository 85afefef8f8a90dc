"""Exporting every user's list."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import get_ident

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from app.data.graph import ACTIONS, DISMISSED, TRUSTED_BY, TRUSTS
from app.data.rows import read_row
from app.files.cells import write_cell
from app.files.output import csv_lines, open_output
from app.files.report import OnProgress
from app.serving.engine import Engine
from app.serving.options import ListOptions

HEADER = ("user_id", "item_id", "rank", "predicted_rating", "score", "title")
_TASK_USERS = 32
_THREAD_TASKS = 16  # in hand at once, so that a slow reader of the output does not fill memory


def export_lists(
    engine: Engine, path: Path, count: int, on_progress: OnProgress = lambda *_: None
) -> int:
    """Returns the number of users who got a list."""
    live, options = engine.community, ListOptions(n=count)

    engines: dict[int, Engine] = {}

    def is_present(user: int) -> bool:
        """A deleted user keeps a row until the next model, but nothing in it."""
        relations = (ACTIONS, TRUSTS, TRUSTED_BY, DISMISSED)
        return any(len(read_row(live.graph, relation, user)[0]) for relation in relations)

    def lines_of(own: Engine, user: int) -> bytes:
        user_id = live.users[user]
        return csv_lines(
            (
                write_cell(user_id),
                write_cell(item["item_id"]),
                str(rank),
                "" if item["predicted_rating"] is None else str(item["predicted_rating"]),
                str(item["score"]),
                write_cell(item["title"] or ""),
            )
            for rank, item in enumerate(own.recommend(user_id, options)["items"], 1)
        )

    def task(start: int) -> list[bytes]:
        users = range(len(live.users))[start : start + _TASK_USERS]
        own = engines.setdefault(get_ident(), engine.for_another_thread())
        return [lines_of(own, user) for user in users if is_present(user)]

    starts, threads, listed = range(0, len(live.users), _TASK_USERS), cpu_count(), 0
    with open_output(path) as output, threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        output.write(csv_lines([HEADER]))
        for done in range(0, len(starts), threads * _THREAD_TASKS):
            for lists in pool.map(task, starts[done : done + threads * _THREAD_TASKS]):
                output.write(b"".join(lists))
                listed += sum(map(bool, lists))
            on_progress("Writing", done / len(starts))
    return listed
