"""Experiments' reports, made by the service's own code from given counts."""

from app.experiments.assignment import Counts, Experiment, Variant
from app.experiments.report import report


def report_of(users, names=("old", "new"), name="trial", ended_at=None, **outcomes):
    variants = [Variant(one, 1 / len(names), {"category": one}) for one in names]
    counts = Counts(users, {"like": [0] * len(names)} | outcomes)
    return report(Experiment(name, variants, 0, ended_at, None), counts).model_dump(mode="json")


def answer_with(page, reports):
    page.route("**/experiments", lambda route: route.fulfill(json={"experiments": reports}))
