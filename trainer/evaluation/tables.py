"""A comparison as tables for the terminal."""

from collections.abc import Iterator

from rich import box
from rich.table import Table

from app.cli.train import show_figure
from trainer.evaluation.lists import LIST_LENGTH, Figures

NDCG = f"NDCG@{LIST_LENGTH}"
BASELINES = {"trending": "trending", "most_liked": "most liked"}

type Rows = list[tuple[str, Figures]]


def tables(report: Figures) -> Iterator[Table]:
    models = [(result["label"], result["metrics"]) for result in report["results"]]
    first = models[0][1]
    if first["count"]:
        columns = {"rmse": "RMSE", "mae": "MAE", "seconds": "seconds"}
        yield _overall(models, f"{first['count']:,} test ratings", columns)
        yield _by_history(models, "RMSE", "by_history", "rmse", "count")
    if report["order"]:
        rows = models + [(label, report[name]) for name, label in BASELINES.items() if report[name]]
        is_replay = first["list_method"] == "replay"
        method = "replayed in order of time" if is_replay else "against held-out likes"
        columns = {"ndcg": NDCG, "recall": "recall", "coverage": "coverage"}
        yield _overall(rows, f"{first['lists']:,} lists, {method}", columns)
        if is_replay:
            columns = {"visit_ndcg": "at the start of a visit", "next_ndcg": "later in it"}
            yield _overall(rows, NDCG, columns)
        yield _by_history(rows, NDCG, "lists_by_history", "ndcg", "users")


def _overall(rows: Rows, title: str, columns: dict[str, str]) -> Table:
    table = _table(title, list(columns.values()))
    for label, metrics in rows:
        table.add_row(label, *(_figure(metrics, key) for key in columns))
    return table


def _by_history(rows: Rows, title: str, groups: str, key: str, size: str) -> Table:
    first = rows[0][1][groups]
    table = _table(
        f"{title} by the length of the user's history", [group["ratings"] for group in first]
    )
    for label, metrics in rows:
        table.add_row(label, *(_figure(group, key) for group in metrics[groups]))
    table.add_row(f"({size})", *(f"{group[size]:,}" for group in first), style="dim")
    return table


def _table(title: str, headers: list[str]) -> Table:
    table = Table(
        "model",
        title=title,
        title_justify="left",
        min_width=len(title),
        box=box.SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
    )
    for header in headers:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _figure(metrics: Figures, key: str) -> str:
    return f"{metrics[key]:.1f}" if key == "seconds" else show_figure(metrics, key)
