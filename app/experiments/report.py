"""What an experiment's counts say."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from app.experiments.assignment import Counts, Experiment
from app.experiments.statistics import Sample, lift_interval, split_is_off


class OutcomeReport(BaseModel):
    users: int = Field(description="Who had this outcome after their first list.")
    rate: float
    lift: float | None = Field(
        description="0.1 is a tenth above the control's rate. Null while only the control has none."
    )
    lift_interval: tuple[float, float | None] = Field(
        description="Valid however often you look. The upper end is null while there is none."
    )
    verdict: Literal["control", "better", "worse", "undecided"]


class VariantReport(BaseModel):
    name: str
    share: float
    options: dict[str, Any]
    users: int = Field(description="Who were shown a list.")
    outcomes: dict[str, OutcomeReport] = Field(description="`like`, and each type of event.")


class ExperimentReport(BaseModel):
    name: str
    status: Literal["running", "ended"]
    started_at: datetime
    ended_at: datetime | None
    split_warning: str | None = Field(description="Set if the users are not split as asked.")
    variants: list[VariantReport]


def report(experiment: Experiment, counts: Counts) -> ExperimentReport:
    seen = sum(map(any, counts.outcomes.values()))
    comparisons = max(seen, 1) * (len(experiment.variants) - 1)
    samples = {
        name: list(map(Sample, counts.users, had, strict=True))
        for name, had in counts.outcomes.items()
    }
    variants = [
        VariantReport(
            **variant._asdict(),
            users=counts.users[index],
            outcomes={name: _outcome(each, index, comparisons) for name, each in samples.items()},
        )
        for index, variant in enumerate(experiment.variants)
    ]
    ended_at = experiment.ended_at
    return ExperimentReport(
        name=experiment.name,
        status="running" if ended_at is None else "ended",
        started_at=datetime.fromtimestamp(experiment.started_at, UTC),
        ended_at=None if ended_at is None else datetime.fromtimestamp(ended_at, UTC),
        split_warning=_split_warning(counts.users, [one.share for one in experiment.variants]),
        variants=variants,
    )


def _outcome(samples: list[Sample], index: int, comparisons: int) -> OutcomeReport:
    control, variant = samples[0], samples[index]
    users, rate = int(variant.successes), _rate(variant)
    if index == 0:
        return OutcomeReport(
            users=users, rate=rate, lift=0, lift_interval=(0, 0), verdict="control"
        )
    low, high = lift_interval(control, variant, comparisons)
    is_comparable = control.successes and variant.users
    return OutcomeReport(
        users=users,
        rate=rate,
        lift=rate / _rate(control) - 1 if is_comparable else None if users else 0,
        lift_interval=(low, high),
        verdict="better" if low > 0 else "worse" if high is not None and high < 0 else "undecided",
    )


def _rate(sample: Sample) -> float:
    return float(sample.successes / sample.users) if sample.users else 0.0


def _split_warning(users: list[int], shares: list[float]) -> str | None:
    if not split_is_off(users, shares):
        return None
    seen = " / ".join(f"{count / sum(users):.1%}" for count in users)
    asked = " / ".join(f"{share:.1%}" for share in shares)
    return (
        f"The users are split {seen}, not {asked} as asked, which chance does not explain. "
        "Some variant's users are being lost, so do not trust the lifts."
    )
