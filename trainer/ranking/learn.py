"""Teaching the reranker: on the site's own past in order of time, or else on held-out actions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from app.arrays import Floats, Ints
from app.data.dataset import Dataset
from app.data.graph import NEVER
from app.rating.factors import BIAS_SHRINKAGE, FactorModel, make_model, make_side
from app.recommend import Ranker, untrained_ranker
from trainer.evaluation.replay import ListSplit, held_out_split, replay_split
from trainer.evaluation.splits import Holdout, random_split
from trainer.ranking.examples import Examples, Teacher, collect_examples
from trainer.ranking.network import fit_network
from trainer.ranking.site import read_site, undated_until
from trainer.ranking.tables import fit_tables
from trainer.run import Run

LIST_LIMIT = 20_000
HELD_OUT_SHARE = 0.1
REPLAYED_SHARE = 0.12
REPLAYED_LIMIT = 250_000  # actions
NEGLIGIBLE_SHARE = 0.02  # less than a large site adds between two trainings anyway
# One split of a small site holds too few lists, so it gets more, up to so many actions in all.
SPLIT_ACTIONS = 500_000
SPLIT_LIMIT = 4
FEWEST_REPLAYED = 500  # lists; with fewer, held-out actions teach as well
ENOUGH_REPLAYED = 2000  # the same, where older actions have no times
# Lists are judged on users who did not teach.
JUDGE_SHARE = 0.12
JUDGE_LIMIT = 2000


class Lesson(NamedTuple):
    """The network, with the tables of the split on which it can be judged."""

    teacher: Teacher
    judged: ListSplit


def learn_ranker(
    data: Dataset,
    trial: tuple[Holdout, FactorModel | None],
    fit_ratings: Callable[[Dataset, Run], FactorModel],
    public_ratings: bool,
    run: Run,
) -> Lesson:
    """`trial` is a random split of the ratings, and the model of its training part."""
    blank = untrained_ranker()._replace(site=read_site(data))
    planned = _plan(data, blank, trial, fit_ratings, run.part(0, 0.2))
    parts, random = [], np.random.default_rng(0)
    # Blocks already fill the cores, and threaded BLAS would make the bits depend on their number.
    with threadpool_limits(1, "blas"):
        for done, (split, model) in enumerate(planned):
            step = run.part(*(0.2 + 0.65 * np.array([done, done + 1]) / len(planned)))
            # Among held-out actions, the order of the others would give away the future.
            site = blank.site if split.is_replay else blank.site._replace(undated_until=-NEVER)
            ranker = fit_tables(blank._replace(site=site), split.train, step.part(0, 0.5))
            teacher = Teacher(ranker, model, public_ratings)
            is_judge = random.random(data.user_count) < JUDGE_SHARE * (done == len(planned) - 1)
            judging = is_judge[split.probes.users]
            teaching = split.sampled(~judging, LIST_LIMIT // len(planned))
            parts += collect_examples(teacher, teaching, step.part(0.5, 1))
        examples = Examples._make(map(np.concatenate, zip(*parts, strict=True)))
        del parts
        network = fit_network(examples, run.part(0.85, 1))
    learned = ranker._replace(network=network)
    return Lesson(teacher._replace(ranker=learned), split.sampled(judging, JUDGE_LIMIT))


def refit_ranker(lesson: Lesson, data: Dataset, run: Run) -> Ranker:
    """The same network over tables fitted to all the data, unless they lack next to nothing."""
    learned, later = lesson.teacher.ranker, lesson.judged.later
    if REPLAYED_LIMIT / 2 < len(later.users) < NEGLIGIBLE_SHARE * len(data.actions.users):
        return learned
    site = learned.site._replace(undated_until=undated_until(data.actions))
    with threadpool_limits(1, "blas"):
        return fit_tables(learned._replace(site=site), data, run)


def _plan(
    data: Dataset,
    blank: Ranker,
    trial: tuple[Holdout, FactorModel | None],
    fit_ratings: Callable[[Dataset, Run], FactorModel],
    run: Run,
) -> list[tuple[ListSplit, FactorModel | None]]:
    """Splits, each with a rating model that has not seen its future. The last is judged."""
    count = int(np.clip(SPLIT_ACTIONS // len(data.actions.users), 1, SPLIT_LIMIT))
    replays: list[ListSplit] = []
    past = data
    while len(replays) < count and (cut := _cut(past, blank.site.undated_until)) is not None:
        replays.insert(0, replay_split(past, cut))
        past = replays[0].train
    listed = sum(len(split.probes.users) for split in replays)
    enough = listed >= (FEWEST_REPLAYED if blank.site.undated_until == NEVER else ENOUGH_REPLAYED)
    planned: list[tuple[ListSplit, FactorModel | None]] = []
    if listed:
        model = fit_ratings(past, run) if len(past.ratings.values) else None
        planned += [(split, model) for split in replays]
    if not enough:
        main = held_out_split(*trial[0], HELD_OUT_SHARE, seed=0)
        for seed in range(1, count + (count > 1)):
            further = random_split(main.train, 1.5 * HELD_OUT_SHARE, seed)
            split = held_out_split(*further, 1.5 * HELD_OUT_SHARE, seed)
            planned.append((split, _means_only(split.train)))
        planned.append((main, trial[1]))
    return planned


def _cut(data: Dataset, undated_until: int) -> int | None:
    """The last time before the latest actions, if both sides of it hold some."""
    times = data.actions.times
    wanted = len(times) - min(int(REPLAYED_SHARE * len(times)), REPLAYED_LIMIT) - 1
    # A moment stays whole, on the side that leaves the cut nearest to where it should be.
    first, beyond = (int(times.searchsorted(times[wanted], side)) for side in ("left", "right"))
    is_left_out = first > 0 and (beyond == len(times) or wanted - first < beyond - wanted)
    cut = max(int(times[first - 1 if is_left_out else wanted]), undated_until)
    return cut if cut < times[-1] else None


def _means_only(data: Dataset) -> FactorModel | None:
    """Stands in on further splits, whose held-out ratings the real model has seen."""
    users, items, ratings = data.ratings
    if not len(ratings):
        return None
    mean = float(ratings.mean(dtype=np.float64))

    def shrunk_means(rows: Ints, leans: Floats, count: int) -> Floats:
        counts = np.bincount(rows, minlength=count) + BIAS_SHRINKAGE
        return (np.bincount(rows, leans, count) / counts).astype(np.float32)

    item_biases = shrunk_means(items, ratings - mean, data.item_count)
    user_biases = shrunk_means(users, ratings - mean - item_biases[items], data.user_count)
    prior = np.full((1, 1), BIAS_SHRINKAGE, np.float32)
    sides = (make_side(biases[:, None], prior) for biases in (user_biases, item_biases))
    return make_model(data, *sides, noise_precision=1, origin=mean)
