"""Rerun the experiments of Hao, Ma and Wang (2021), and print our figures beside theirs.

    python -m benchmarks.paper DATA [--plots FOLDER]

DATA holds ml-100k and ml-1m, as `datasets.py` describes.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from app.configs import parse_config
from benchmarks import datasets
from trainer.evaluation.comparison import Candidate, Judging, Trial, compare
from trainer.evaluation.lists import Figures
from trainer.evaluation.metrics import rmse
from trainer.evaluation.options import shown_run
from trainer.evaluation.replay import held_out_split
from trainer.evaluation.splits import Holdout
from trainer.rating import fit_model

RANKS = (10, 30, 50, 70, 100)
GIBBS = {"samples": 100, "wishart_scale": 1, "mean_strength": 2, "noise_discount": 1}
# Published RMSE: their table 3, their experiment B, and their table 4 (without W, and with it).
BY_RANK = {
    "bpmf": (0.9536, 0.9495, 0.9579, 0.9678, 0.9889),
    "cbpmf": (0.8561, 0.8533, 0.8587, 0.8613, 0.8743),
}
BY_MODEL = {"pmf": 1.044, "cpmf": 0.939, "bpmf": 0.933, "cbpmf": 0.853}
BY_HISTORY = {5: (0.982, 0.825), 9: (0.964, 0.862), 14: (0.936, 0.866), 50: (0.944, 0.907)}


def candidate(model: str, rank: int = 30, label: str = "", **params: Any) -> Candidate:
    config = parse_config(model, {"rank": rank, **(GIBBS if model in BY_RANK else {}), **params})
    return Candidate(label or f"{model}, rank {rank}", model, config)


def run(
    title: str, candidates: Sequence[Candidate], split: Holdout, plots: Path | None
) -> list[Figures]:
    with shown_run(title) as shown:
        trial = Trial(held_out_split(*split, event_share=0, seed=0), split.test)
        report = compare(candidates, [trial], 1, Judging(None, curves=plots is not None), shown)
    if plots is not None:
        from trainer.evaluation.plots import save_plots

        (plots / title).mkdir(parents=True, exist_ok=True)
        save_plots(report, plots / title)
    return [result["metrics"] for result in report["results"]]


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    click.echo(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row)
        click.echo(f"| {' | '.join(cells)} |")


def by_rank(split: Holdout, plots: Path | None) -> None:
    results = run(
        "ranks", [candidate(model, rank) for model in BY_RANK for rank in RANKS], split, plots
    )
    plain, constrained = results[: len(RANKS)], results[len(RANKS) :]
    show(
        "MovieLens 1M, by rank",
        ["rank", "BPMF: paper", "RMSE", "MAE", "CBPMF: paper", "RMSE", "MAE"],
        (
            [
                rank,
                BY_RANK["bpmf"][at],
                plain[at]["rmse"],
                plain[at]["mae"],
                BY_RANK["cbpmf"][at],
                constrained[at]["rmse"],
                constrained[at]["mae"],
            ]
            for at, rank in enumerate(RANKS)
        ),
    )
    groups = (results[RANKS.index(30)]["by_history"] for results in (plain, constrained))
    show(
        "MovieLens 1M, rank 30, by the number of ratings that users really have",
        ["ratings", "test ratings", "without W", "with W"],
        (
            [without["ratings"], without["count"], without["rmse"], with_w["rmse"]]
            for without, with_w in zip(*groups, strict=True)
            if without["count"]
        ),
    )


def by_model(split: Holdout, plots: Path | None) -> None:
    candidates = [candidate(model, label=model) for model in BY_MODEL]
    candidates.append(
        candidate("cbpmf", label="cbpmf, α fixed at 2", noise_precision=2, center=False)
    )
    results = run("models", candidates, split, plots)
    show(
        "MovieLens 100K, rank 30",
        ["model", "paper", "RMSE", "MAE"],
        (
            [one.label, f"{BY_MODEL[one.model]:.3f}", metrics["rmse"], metrics["mae"]]
            for one, metrics in zip(candidates, results, strict=True)
        ),
    )


def by_history(split: Holdout) -> None:
    """The paper shows four single users. Here, groups of users are cut down to those counts."""
    data, random = split.train, np.random.default_rng(0)
    counts = np.diff(data.by_user.starts)
    # Four tenths of the users with enough ratings are thinned; the rest keep the items well known.
    chosen = np.array_split(random.permutation(np.flatnonzero(counts >= max(BY_HISTORY))), 10)
    groups = dict(zip(BY_HISTORY, chosen, strict=False))
    allowed = counts.copy()
    for count, users in groups.items():
        allowed[users] = count
    users = data.ratings.sources
    order = np.lexsort((random.random(len(users)), users))
    places = np.arange(len(users)) - data.by_user.starts[users[order]]
    thinned = data.with_ratings(np.sort(order[places < allowed[users[order]]]))
    with shown_run("sparsity") as shown:
        models = [
            fit_model(
                model, candidate(model).config, thinned, shown.part(at / 2, (at + 1) / 2)
            ).model
            for at, model in enumerate(BY_RANK)
        ]
    rows = []
    for count, members in groups.items():
        test = split.test.where(np.isin(split.test.sources, members))
        published = (f"{error:.3f}" for error in BY_HISTORY[count])
        rows.append(
            [count, *published, len(members), *(rmse(thinned, test, model) for model in models)]
        )
    header = ["ratings", "paper: without W", "with W", "our users", "without W", "with W"]
    show("MovieLens 1M, rank 30, with users cut down to few ratings", header, rows)


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--plots", type=click.Path(file_okay=False, path_type=Path))
@click.option("--salt", default="", help="Any text gives another split.")
def main(data_folder: Path, plots: Path | None, salt: str) -> None:
    def load(name: str) -> Holdout:
        with TemporaryDirectory() as scratch:
            scale = datasets.split(data_folder, name, Path(scratch), salt)
            snapshot, test = datasets.load(Path(scratch), scale)
        return Holdout(snapshot.data, test)

    by_model(load("ml-100k"), plots)
    million = load("ml-1m")
    by_history(million)
    by_rank(million, plots)


if __name__ == "__main__":
    main()
