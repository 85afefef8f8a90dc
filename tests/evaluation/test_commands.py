import json
import shlex
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from app.configs import parse_config
from app.settings import load_settings
from app.store.schema import open_database
from app.synthetic import EVENT_TYPES, generate_events
from tests.models.planted import low_rank, observe
from tests.support import community
from trainer.cli import main


def write(path, header, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]))


def write_ratings(path, rows):
    timed = ((*row, 1_600_000_000 + at) for at, row in enumerate(rows))
    write(path, ["user_id", "item_id", "rating", "timestamp"], timed)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ratings(tmp_path / "ratings.csv", (row.values() for row in community.ratings))
    write(tmp_path / "trust.csv", community.edges[0], (row.values() for row in community.edges))
    return tmp_path


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def evaluate(line):
    result = run(f"evaluate {line} --json -")
    assert result.exit_code == 0, result.output
    return {entry["label"]: entry for entry in json.loads(result.stdout)["results"]}


def test_the_table_holds_the_figures_of_a_whole_job(folder):
    result = run("evaluate ratings.csv --model svd --json report.json")
    report = json.loads((folder / "report.json").read_text())
    metrics = report["results"][0]["metrics"]
    assert (report["split"], metrics["list_method"], metrics["count"]) == ("time", "replay", 600)
    assert metrics["rmse"] < metrics["mean_rmse"]
    assert f"{metrics['rmse']:.4f}" in result.stdout
    for own in (metrics, report["trending"], report["most_liked"]):
        assert f"{own['ndcg']:.4f} ± {own['ndcg_error']:.4f}" in result.stdout


@pytest.mark.parametrize(("method", "options"), [("replay", ""), ("held_out", "--type view")])
def test_events_alone_are_replayed_only_if_they_came_with_times(folder, method, options):
    events = [
        (user, item, EVENT_TYPES[kind], moment // 10**6)
        for day in generate_events(5000, 300, 240, until=1_700_000_000 * 10**6)
        for user, item, kind, moment in zip(*day, strict=True)
    ]
    header = ["user_id", "item_id", "type", "timestamp"][: 2 if options else 4]
    write(folder / "events.csv", header, (row[: len(header)] for row in events))
    result = run(f"evaluate --events events.csv {options} --json -")
    report = json.loads(result.stdout)
    (metrics,) = (one["metrics"] for one in report["results"])
    assert (metrics["list_method"], metrics["rmse"]) == (method, None)
    assert metrics["ndcg"] - metrics["ndcg_error"] > report["most_liked"]["ndcg"]
    assert (report["trending"] is None) == (method == "held_out")
    assert "RMSE" not in result.stderr


def test_folds_on_the_database():
    with closing(open_database(load_settings())) as database:
        community.store_in(database)
    result = evaluate("--model svd --split kfold --folds 3 --order predicted_rating")["svd"]
    assert result["metrics"]["count"] == len(community.ratings)
    assert len(set(result["rmse_by_split"])) == 3
    assert result["metrics"]["rmse"] == pytest.approx(np.mean(result["rmse_by_split"]))
    assert 0 < result["metrics"]["coverage"] <= 1


def test_trust_on_and_off():
    results = evaluate(
        "ratings.csv --trust trust.csv --model trust_pmf --model svd --compare-trust --no-lists"
    )
    errors = {label: result["metrics"]["rmse"] for label, result in results.items()}
    assert errors["svd"] == errors["svd, no trust"]
    assert errors["trust_pmf"] != errors["trust_pmf, no trust"]


def test_ranks_parameters_and_plots(folder):
    results = evaluate(
        "ratings.csv --model pmf --model bpmf --model global_mean --rank 2 --rank 4 --no-lists "
        "--param samples=6 --param pmf.epochs=3 --plots plots"
    )
    assert results["bpmf, rank 4"]["params"] == {"samples": 6, "rank": 4}
    assert results["pmf, rank 2"]["curve"][2].keys() >= {
        "log_posterior",
        "train_rmse",
        "validation_rmse",
    }
    pictures = {path.name: path.read_bytes()[1:4] for path in (folder / "plots").iterdir()}
    assert pictures["error-by-rank.png"] == pictures["curve-pmf-rank-2.png"] == b"PNG"
    assert len(pictures) == 5


def test_test_ratings_reach_neither_training_nor_early_stopping(folder):
    """With other items and values in the test part, training must run exactly as before."""
    rows = [tuple(row.values()) for row in community.ratings]
    for name, step in (("first", 1), ("second", -1)):
        outcomes = [(f"new-{at}", rating) for at, (*_, rating) in enumerate(rows[2400:])][::step]
        newest = [(row[0], *outcome) for row, outcome in zip(rows[2400:], outcomes, strict=True)]
        write_ratings(folder / f"{name}.csv", rows[:2400] + newest)
    options = "--split time --model pmf --model cpmf --param pmf.solver=sgd --no-lists"
    first, second = (evaluate(f"{name}.csv {options}") for name in ("first", "second"))
    for model in ("pmf", "cpmf"):
        assert first[model]["metrics"]["rmse"] != second[model]["metrics"]["rmse"]
        ours, theirs = (
            [point["objective"] for point in one[model]["curve"]] for one in (first, second)
        )
        assert ours == theirs


def test_tune_prints_a_command_whose_parameters_train_accepts(folder):
    write_ratings(
        folder / "rank-12.csv", zip(*observe(low_rank(90, 90, 12), 0.6, 0.1).ratings, strict=True)
    )
    result = run(
        "tune rank-12.csv --model svd --param epochs=4 --param user_penalty=1 "
        "--param item_penalty=30 --trials 15"
    )
    words = shlex.split(result.stdout)
    assert words[:4] == ["tastemaker", "train", "--model", "svd"]
    config = parse_config("svd", dict(pair.split("=") for pair in words[5::2]))
    assert (config.epochs, config.user_penalty) == (4, 1)
    assert config.rank >= 12


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("evaluate", "holds no ratings"),
        ("evaluate missing.csv", "does not exist"),
        ("evaluate --trust trust.csv", "needs a RATINGS file"),
        ("evaluate ratings.csv --type view", "needs an --events file"),
        ("evaluate ratings.csv --scale 5 1", "LOW below HIGH"),
        ("evaluate ratings.csv --param depth=3", "no parameter 'depth'"),
        ("evaluate ratings.csv --param bpmf.rank=3", "not evaluated"),
        ("evaluate ratings.csv --model svd --rank 0", "'rank'"),
        ("evaluate ratings.csv --compare-trust", "needs trust edges"),
        ("evaluate ratings.csv --json nowhere/report.json", "no folder nowhere"),
        ("evaluate one.csv", "too few ratings"),
        ("tune one.csv --model svd", "too few ratings"),
        ("tune ratings.csv --model global_mean", "no parameter left"),
    ],
)
def test_a_mistake_gets_one_clear_line(folder, line, reason):
    write_ratings(folder / "one.csv", [("a", "b", 3)])
    result = run(line)
    assert result.exit_code != 0
    assert reason in result.stderr
