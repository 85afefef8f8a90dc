"""Simulated experiments whose owner looks every day, and stops at the first verdict."""

import argparse
from collections.abc import Sequence

import numpy as np

from app.arrays import Flags
from app.experiments.statistics import Sample, evidence_against
from benchmarks.stage import print_table

DAYS = 365
HALVES = (0.5, 0.5)
USUAL_THRESHOLD = 1.96  # of a two-sided z-test at 5%


def simulate(
    rates: Sequence[float],
    shares: Sequence[float],
    daily_users: int,
    runs: int,
    delay_days: float = 0,
) -> list[Sample]:
    """Each variant's totals, by run and day. An outcome may come days after the first list."""
    chance = np.random.default_rng(0)
    samples = []
    for rate, share in zip(rates, shares, strict=True):
        arrived = chance.poisson(daily_users * share, (runs, DAYS))
        will_succeed = chance.binomial(arrived, rate)
        succeeded, waiting = np.zeros((runs, DAYS)), np.zeros(runs, np.int64)
        for day in range(DAYS):
            waiting += will_succeed[:, day]
            succeeded[:, day] = today = chance.binomial(waiting, 1 / (1 + delay_days))
            waiting -= today
        samples.append(Sample(np.maximum(arrived.cumsum(1), 1.0), succeeded.cumsum(1)))
    return samples


def ruled_out(samples: Sequence[Sample], ratio: float = 1, outcomes: int = 1) -> Flags:
    """By run and day: whether some variant's interval has left out this ratio so far."""
    control, *variants = samples
    comparisons = outcomes * len(variants)
    evidence = [evidence_against(ratio, control, one, comparisons) for one in variants]
    return np.maximum.accumulate(np.max(evidence, axis=0) > 0, axis=1)


def _usual_alarms(samples: Sequence[Sample]) -> float:
    (users, successes), *variants = samples
    alarms = []
    for other_users, other_successes in variants:
        pooled = (successes + other_successes) / (users + other_users)
        error = np.sqrt(pooled * (1 - pooled) * (1 / users + 1 / other_users))
        difference = other_successes / other_users - successes / users
        alarms.append(np.abs(difference) > USUAL_THRESHOLD * error)
    return float(np.any(alarms, axis=(0, 2)).mean())


def false_alarms(runs: int) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for rate, daily_users, shares, delay in (
        (0.05, 20, HALVES, 0),
        (0.05, 1000, HALVES, 0),
        (0.05, 100_000, HALVES, 0),
        (0.005, 1000, (0.95, 0.05), 0),
        (0.05, 1000, (0.25,) * 4, 0),
        (0.05, 1000, HALVES, 7),
        (0.5, 1000, HALVES, 7),
        (0.95, 100, (0.9, 0.1), 7),
    ):
        samples = simulate([rate] * len(shares), shares, daily_users, runs, delay)
        split = "/".join(f"{100 * share:g}" for share in shares)
        alarms = f"{ruled_out(samples)[:, -1].mean():.1%}", f"{_usual_alarms(samples):.0%}"
        rows.append((f"{100 * rate:g}%", f"{daily_users:,}", split, delay, *alarms))
    return rows


def users_needed(runs: int) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for rate in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5):
        daily_users = round(50 / rate)
        samples = simulate([rate, 1.1 * rate], HALVES, daily_users, runs)
        needed = (
            daily_users * (1 + np.searchsorted(ruled_out(samples, 1, outcomes).mean(0), power))
            for power, outcomes in ((0.5, 1), (0.8, 1), (0.8, 4))
        )
        rows.append((f"{rate:.0%}", *(float(f"{users:.2g}") for users in needed)))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    header = ["rate", "users a day", "split", "days to an outcome", "false alarms", "with a z-test"]
    print_table("Equal variants", header, false_alarms(runs))
    header = ["control's rate", "half of runs", "80% of runs", "80%, with four outcomes"]
    print_table("Users until a 10% lift is found", header, users_needed(runs))
