"""A comparison as pictures."""

from collections import defaultdict
from pathlib import Path

from app.errors import InvalidInputError
from trainer.evaluation.lists import Figures

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError:
    raise InvalidInputError("Plots need matplotlib: install tastemaker[plots].") from None


def save_plots(report: Figures, folder: Path) -> list[Path]:
    """A learning curve for each result that has one, and error against rank if ranks differ."""
    figures = {
        f"curve-{result['label']}": _learning_curve(result)
        for result in report["results"]
        if result["curve"]
    }
    if len({result["params"].get("rank") for result in report["results"]} - {None}) > 1:
        figures["error-by-rank"] = _error_by_rank(report["results"])
    paths = [folder / f"{name.replace(', ', '-').replace(' ', '-')}.png" for name in figures]
    for path, figure in zip(paths, figures.values(), strict=True):
        figure.savefig(path, dpi=120)
    return paths


def _learning_curve(result: Figures) -> Figure:
    curve = result["curve"]
    goals = [key for key in ("log_posterior", "objective") if key in curve[0]][:1]
    panels = [["train_rmse", "validation_rmse"], *([goal] for goal in goals)]
    figure = Figure(figsize=(5 * len(panels), 4), layout="constrained")
    figure.suptitle(result["label"])
    for axes, keys in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for key in keys:
            if points := [(point["epoch"], point[key]) for point in curve if key in point]:
                axes.plot(
                    *zip(*points, strict=True), label=key.replace("_", " ").replace("rmse", "RMSE")
                )
        _finish(axes, "epoch")
    return figure


def _error_by_rank(results: list[Figures]) -> Figure:
    lines = defaultdict(list)
    for result in results:
        if rank := result["params"].get("rank"):
            lines[result["model"] + ("" if result["trust"] else ", no trust")].append(
                (rank, result["metrics"])
            )
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, key in zip(figure.subplots(1, 2), ("rmse", "mae"), strict=True):
        for label, line in lines.items():
            axes.plot(
                *zip(*sorted((rank, metrics[key]) for rank, metrics in line), strict=True),
                "o-",
                label=label,
            )
        axes.set_ylabel(key.upper())
        _finish(axes, "rank")
    return figure


def _finish(axes: Axes, across: str) -> None:
    axes.set_xlabel(across)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
