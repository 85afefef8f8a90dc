from collections import Counter

import numpy as np
import pytest

from app.experiments.assignment import Counts, Experiment, Variant
from app.experiments.report import report
from app.experiments.statistics import Sample, evidence_against, lift_interval, split_is_off
from benchmarks.experiments import HALVES, ruled_out, simulate

EVEN = Experiment("even", [Variant("a", 0.5, {}), Variant("b", 0.5, {})], started_at=0)


@pytest.mark.parametrize(
    ("rate", "lift", "shares", "delay_days"),
    [(0.05, 0, HALVES, 0), (0.95, 0, (0.9, 0.1), 7), (0.1, 0.3, (0.2, 0.8), 3)],
)
def test_the_interval_holds_the_true_lift_through_a_year_of_daily_looks(
    rate, lift, shares, delay_days
):
    samples = simulate([rate, rate * (1 + lift)], shares, 500, 500, delay_days)
    assert ruled_out(samples, 1 + lift)[:, -1].mean() <= 0.05


def test_a_real_lift_is_found():
    assert ruled_out(simulate([0.1, 0.11], HALVES, 300, 200))[:, -1].mean() > 0.9


def test_the_interval_ends_where_the_evidence_begins():
    control, variant = Sample(5000, 500), Sample(2500, 300)
    low, high = lift_interval(control, variant, comparisons=2)
    assert low < 0.2 < high
    for lift in np.linspace(-0.9, 3, 200):
        assert (evidence_against(1 + lift, control, variant, 2) < 0) == (low < lift < high)


@pytest.mark.parametrize(
    ("users", "had", "lift", "verdict"),
    [
        ([0, 0], [0, 0], 0, "undecided"),
        ([5, 5], [1, 4], 3, "undecided"),
        ([30, 30], [0, 30], None, "better"),
        ([200, 200], [60, 0], -1, "worse"),
        ([10**7, 10**7], [10**6, 1_010_000], pytest.approx(0.01), "better"),
    ],
)
def test_verdicts(users, had, lift, verdict):
    outcome = report(EVEN, Counts(users, {"like": had})).variants[1].outcomes["like"]
    assert (outcome.lift, outcome.verdict) == (lift, verdict)


def test_users_are_split_as_asked_and_afresh_for_each_experiment():
    uneven = Experiment("uneven", [Variant("a", 0.9, {}), Variant("b", 0.1, {})], started_at=0)
    cells = Counter((EVEN.assign(str(user)), uneven.assign(str(user))) for user in range(20_000))
    assert not split_is_off([cells[cell] for cell in sorted(cells)], [0.45, 0.05, 0.45, 0.05])
    assert [EVEN.assign(str(user)) for user in range(8)] == [
        1,
        0,
        1,
        1,
        1,
        0,
        0,
        1,
    ]  # in any release


def test_a_split_that_chance_does_not_explain_gets_a_warning():
    assert report(EVEN, Counts([10_100, 9900], {})).split_warning is None
    assert "52.5% / 47.5%" in report(EVEN, Counts([10_500, 9500], {})).split_warning
