"""A comparison as tables for the terminal."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.table import Table

from trainer.evaluation.comparison import Figures
from trainer.evaluation.metrics import LIST_LENGTH

RATING_COLUMNS = {"rmse": "RMSE", "mae": "MAE"}
LIST_COLUMNS = {"ndcg": f"NDCG@{LIST_LENGTH}", "recall": "recall", "coverage": "coverage"}


def tables(report: Figures) -> Iterator[Table]:
    rated = [(result["label"], result["metrics"]) for result in report["results"]]
    listed = [*rated, ("most liked", report["most_liked"])] if report["order"] else []
    columns = RATING_COLUMNS | (LIST_COLUMNS if listed else {})
    overall = _table(f"{rated[0][1]['count']:,} test ratings", [*columns.values(), "seconds"])
    for label, metrics in listed or rated:
        figures = (_figure(metrics.get(key)) for key in columns)
        overall.add_row(label, *figures, _figure(metrics.get("seconds"), digits=1))
    yield overall
    yield _by_history(rated, "RMSE", "by_history", "rmse", "count")
    if listed:
        yield _by_history(listed, LIST_COLUMNS["ndcg"], "lists_by_history", "ndcg", "users")


def _by_history(rows: list[tuple[str, Any]], title: str, groups: str, key: str, size: str) -> Table:
    first = rows[0][1][groups]
    table = _table(
        f"{title} by the user's number of training ratings", [group["ratings"] for group in first]
    )
    for label, metrics in rows:
        table.add_row(label, *(_figure(group[key]) for group in metrics[groups]))
    table.add_row(f"({size})", *(f"{group[size]:,}" for group in first), style="dim")
    return table


def _table(title: str, headers: list[str]) -> Table:
    table = Table(
        "model", title=title, title_justify="left", box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1)
    )
    for header in headers:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _figure(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
