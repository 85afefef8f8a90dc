"""Intervals and tests that stay valid however often they are looked at.

If a variant's rate is r times the control's, each user who succeeds is from the variant with chance

    θ = r n₁ / (r n₁ + n₀)

however late the success comes. A ratio is ruled out once a beta mixture around θ explains the
successes 1 / α times better than θ does, which by Ville's inequality happens to the true ratio with
chance α at most. The interval holds all other ratios. Counting failures too would narrow it at high
rates, but a failure may yet become a success, and that breaks the guarantee.
"""

from collections.abc import Sequence
from math import exp, lgamma, log
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import betaln

from app.arrays import Doubles

FALSE_ALARM_RATE = 0.05  # over all variants, outcomes and looks together
# The log ratios that the test is quickest to find, each with its weight in the mixture.
EFFECT_SIZES = {0.15: 0.75, 1.0: 0.25}
SPLIT_FALSE_ALARM_RATE = 0.001
SPLIT_PRIOR_USERS = 100
_LOG_RATIO_LIMIT = 15.0


class Sample(NamedTuple):
    """Arrays hold many samples at once."""

    users: int | Doubles
    successes: int | Doubles


def evidence_against(ratio: float, control: Sample, variant: Sample, comparisons: int) -> Doubles:
    """Positive where the variant's rate is not `ratio` times the control's."""
    odds: Doubles = np.asarray(ratio * variant.users / control.users)
    mixture = np.array(-np.inf)
    for size, weight in EFFECT_SIZES.items():
        prior = (1 + odds) / size**2, (1 + 1 / odds) / size**2
        posterior = np.add(prior[0], variant.successes), np.add(prior[1], control.successes)
        mixture = np.logaddexp(mixture, log(weight) + betaln(*posterior) - betaln(*prior))
    exact = -variant.successes * np.log1p(1 / odds) - control.successes * np.log1p(odds)
    return np.asarray(mixture - exact + log(FALSE_ALARM_RATE / comparisons))


def lift_interval(control: Sample, variant: Sample, comparisons: int) -> tuple[float, float | None]:
    """A lift of 0.1 is a rate a tenth above the control's. None is no bound."""
    if not (control.users and variant.users and control.successes + variant.successes):
        return -1.0, None

    def evidence(log_ratio: float) -> float:
        return float(evidence_against(exp(log_ratio), control, variant, comparisons))

    def bound(limit: float) -> float | None:
        return exp(brentq(evidence, seen, limit)) - 1 if evidence(limit) > 0 else None

    rates = [max(float(one.successes), 0.01) / float(one.users) for one in (control, variant)]
    seen = log(rates[1] / rates[0])
    low = bound(seen - _LOG_RATIO_LIMIT) if variant.successes else None
    high = bound(seen + _LOG_RATIO_LIMIT) if control.successes else None
    return -1.0 if low is None else low, high


def split_is_off(users: Sequence[int], shares: Sequence[float]) -> bool:
    """By the Bayes factor of a Dirichlet mixture of splits against the one asked for."""
    log_factor = lgamma(SPLIT_PRIOR_USERS) - lgamma(SPLIT_PRIOR_USERS + sum(users))
    for count, share in zip(users, shares, strict=True):
        prior = SPLIT_PRIOR_USERS * share
        log_factor += lgamma(prior + count) - lgamma(prior) - count * log(share)
    return log_factor > -log(SPLIT_FALSE_ALARM_RATE)
