"""`tastemaker-trainer evaluate` and `tune`. What is slow to load is imported when needed."""

import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.train import parse_params
from app.configs import CONFIGS, DEFAULT_MODEL, parse_config
from app.errors import InvalidInputError
from trainer.evaluation.options import FILE, data_options, read_data, shown_run

if TYPE_CHECKING:
    from trainer.evaluation.comparison import Candidate

_MODEL = click.Choice(list(CONFIGS))


@click.command(context_settings={"show_default": True})
@data_options
@click.option("--events", type=FILE, help="An events file, beside RATINGS or in its place.")
@click.option("--type", "event_type", metavar="NAME", help="For events without a type column.")
@click.option(
    "--model",
    "models",
    type=_MODEL,
    multiple=True,
    default=[DEFAULT_MODEL, "svd", "mean_of_means"],
    help="Repeat to compare.",
)
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="[MODEL.]NAME=VALUE",
    callback=parse_params,
    help="For one model, or for each that has it.",
)
@click.option(
    "--rank", "ranks", type=int, multiple=True, help="Repeat to fit each model at each rank."
)
@click.option(
    "--split",
    type=click.Choice(["auto", "random", "kfold", "time"]),
    default="auto",
    help="`auto` replays by time where there are times and lists, and is otherwise random.",
)
@click.option(
    "--test-share",
    type=click.FloatRange(0.001, 0.9),
    default=0.2,
    help="Of a random or a time split.",
)
@click.option("--folds", type=click.IntRange(2, 20), default=5, help="Of a k-fold split.")
@click.option("--compare-trust", is_flag=True, help="Also fit each model without the edges.")
@click.option(
    "--order",
    type=click.Choice(["best", "predicted_rating"]),
    default="best",
    help="Of the lists. `best` runs a whole training job for each model.",
)
@click.option(
    "--lists/--no-lists", default=True, help="Without lists, only the rating model is fitted."
)
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path),
    help="Write every figure here; a dash is standard output.",
)
@click.option(
    "--plots",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for learning curves and error against rank.",
)
def evaluate(
    models: Sequence[str],
    params: dict[str, str],
    ranks: Sequence[int],
    split: str,
    test_share: float,
    folds: int,
    compare_trust: bool,
    order: str,
    lists: bool,
    json_file: Path | None,
    plots: Path | None,
    seed: int,
    **source: Any,
) -> None:
    """Compare models on data that they never saw, from files or else the database."""
    from rich.console import Console

    from app.settings import load_settings
    from trainer.evaluation.comparison import Judging, can_replay, compare, trials
    from trainer.evaluation.tables import tables

    candidates = list(
        _candidates(list(dict.fromkeys(models)), params, sorted(set(ranks)), compare_trust)
    )
    # Fail before the work, not after it.
    if json_file is not None and not json_file.parent.is_dir():
        raise click.UsageError(f"--json: there is no folder {json_file.parent}.")
    if plots is not None:
        from trainer.evaluation.plots import save_plots

        plots.mkdir(parents=True, exist_ok=True)
    data = read_data(**source).data
    if compare_trust and not len(data.trust.values):
        raise InvalidInputError("--compare-trust needs trust edges, and this data has none.")
    if not len(data.ratings.values):  # the models differ only in how they predict ratings
        candidates = [
            one._replace(label="Tastemaker" if one.with_trust else "Tastemaker, no trust")
            for one in candidates[: 1 + compare_trust]
        ]
    if split == "auto":
        split = "time" if lists and can_replay(data, test_share) else "random"
    judging = Judging(
        order if lists else None, load_settings().shows_ratings, curves=bool(plots or json_file)
    )
    with shown_run("Evaluating") as run:
        splits = trials(data, split, test_share, folds, seed)
        figures = compare(candidates, splits, folds if split == "kfold" else 1, judging, run)
    report = {"split": split, "seed": seed} | figures
    Console(stderr=str(json_file) == "-").print(*tables(report))
    if json_file is not None:
        with click.open_file(json_file, "w", atomic=True) as file:
            click.echo(json.dumps(report, indent=2), file)
    for path in [] if plots is None else save_plots(report, plots):
        click.echo(f"Wrote {path}", err=True)


def _candidates(
    models: list[str], params: dict[str, str], ranks: list[int], compare_trust: bool
) -> Iterator[Candidate]:
    from trainer.evaluation.comparison import Candidate

    given: dict[str, dict[str, Any]] = {model: {} for model in models}
    for key in sorted(params, key=lambda key: "." in key):  # so that a model's own value wins
        owner, _, name = key.rpartition(".")
        if owner and owner not in models:
            raise InvalidInputError(f"--param {key} names a model that is not evaluated.")
        takers = (
            [owner] if owner else [model for model in models if name in CONFIGS[model].model_fields]
        )
        for model in takers or models:  # with no taker, parsing says what the parameters are
            given[model][name] = params[key]
    for model in models:
        variants = {
            f"{model}, rank {rank}": {"rank": rank}
            for rank in ranks
            if "rank" in CONFIGS[model].model_fields
        }
        for label, variant in (variants or {model: {}}).items():
            config = parse_config(model, given[model] | variant)
            yield Candidate(label, model, config)
            if compare_trust:
                yield Candidate(f"{label}, no trust", model, config, with_trust=False)


@click.command(context_settings={"show_default": True})
@data_options
@click.option("--model", type=_MODEL, default=DEFAULT_MODEL)
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    callback=parse_params,
    help="Hold a parameter fixed.",
)
@click.option("--trials", type=click.IntRange(2, 10_000), default=40)
def tune(model: str, params: dict[str, str], trials: int, seed: int, **source: Any) -> None:
    """Search for parameters with a lower RMSE, and print the command that trains with them."""
    from trainer.evaluation import tuning

    parse_config(model, params)
    data = read_data(**source).data
    with shown_run("Tuning") as run:
        tuned = tuning.tune(model, params, data, run, trials, seed)
    if tuned.rmse < tuned.untuned_rmse:
        params |= tuned.found
        verdict = f"RMSE fell from {tuned.untuned_rmse:.4f} to {tuned.rmse:.4f}"
    else:
        verdict = f"Nothing beat the defaults, whose RMSE is {tuned.untuned_rmse:.4f}"
    click.echo(f"{verdict} on ratings that the search never saw.", err=True)
    pairs = (word for name, value in params.items() for word in ("--param", f"{name}={value}"))
    click.echo(shlex.join(["tastemaker", "train", "--model", model, *pairs]))
