from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.arrays import Scale
from app.data.dataset import Dataset
from app.data.graph import UNKNOWN
from app.rating.factors import untrained_model
from app.rating.predict import predict
from app.recommend import untrained_ranker
from app.synthetic import GROUP_COUNT, generate
from tests.ranking.community import ITEMS, USERS, Served, links, rows, train


def test_pages_hold_only_eligible_items_and_are_full_while_any_remain(served):
    random = np.random.default_rng(0)
    newer = range(ITEMS, ITEMS + 300)
    served = served.after(
        categories=[(item, item % (GROUP_COUNT + 1), 1) for item in newer],
        dismissals=[(user, item, 1) for user in range(9) for item in range(user, ITEMS, 11)],
        unlisted=random.choice(ITEMS + 300, 100),
    )
    data = served.data
    for _ in range(300):
        user = int(random.choice([UNKNOWN, USERS + 5, *range(9)]))
        count = int(random.choice([1, 10, 100, 1000]))
        category = int(random.choice([-1, -1, 0, GROUP_COUNT, GROUP_COUNT + 9]))
        excluded = random.integers(0, 1000, random.choice([0, 50, 3000]), np.int32)
        candidates = random.integers(-1, 1000, 400, np.int32) if random.random() < 0.3 else None
        ranked = served.list(
            user,
            count,
            category=category,
            excluded=excluded,
            candidates=candidates,
            by_predicted_rating=bool(random.random() < 0.2),
            novelty=random.choice([0, 0.5, 1]),
        )
        eligible = set(np.flatnonzero(data.listable)) - {*served.rated_by(user), *excluded}
        eligible -= set(data.dismissals.targets[data.dismissals.sources == user])
        if category >= 0:
            eligible &= set(data.categories.sources[data.categories.targets == category])
        if candidates is not None:
            eligible &= set(candidates)
        assert set(ranked.items) <= eligible
        assert len(set(ranked.items)) == len(ranked.items) == min(count, len(eligible))
        assert np.isfinite(ranked.scores).all()
        assert (np.lexsort((ranked.items, -ranked.scores)) == np.arange(len(ranked.items))).all()


def test_a_user_who_rated_everything_gets_an_empty_list(served):
    served = served.after(ratings=[(USERS, item, 4) for item in range(ITEMS)])
    assert len(served.list(USERS).items) == 0


def test_the_score_of_an_item_with_ratings_does_not_depend_on_the_filters(served):
    unrated = np.setdiff1d(np.arange(ITEMS, dtype=np.int32), served.data.ratings.targets)
    ranked = served.list(3, 20, excluded=unrated)
    narrowed = served.list(3, 20, candidates=ranked.items[5:], excluded=ranked.items[:10])
    assert narrowed.items.tolist() == ranked.items[10:].tolist()
    assert narrowed.scores == pytest.approx(ranked.scores[10:], abs=1e-4)


def test_the_classic_order_is_that_of_the_predicted_ratings(trained):
    unrated = np.setdiff1d(np.arange(ITEMS, dtype=np.int32), trained.rated_by(3))
    users = np.full(len(unrated), 3, np.int32)
    expected = predict(trained.model, trained.data.graph, users, unrated).ratings
    ranked = trained.list(3, 50, by_predicted_rating=True)
    assert ranked.predicted_ratings.clip(1, 5) == pytest.approx(-np.sort(-expected)[:50], abs=1e-4)
    assert ranked.scores.tolist() == ranked.predicted_ratings.tolist()


@pytest.mark.parametrize("user", [3, UNKNOWN])
def test_a_model_without_biases_lists_the_ratings_that_it_predicts(user):
    served = train(generate(1500, 100, 60, 0), "pmf").after(categories=[(60, 0, 1)])
    ranked = served.list(user, 100)
    users = np.full(len(ranked.items), user, np.int32)
    expected = predict(served.model, served.data.graph, users, ranked.items).ratings
    assert 60 in ranked.items
    assert ranked.predicted_ratings.clip(1, 5) == pytest.approx(expected, abs=1e-4)


def test_novelty_moves_a_list_to_less_popular_items(served):
    counts = np.bincount(served.data.ratings.targets, minlength=ITEMS)
    popularity = [
        np.mean([counts[served.list(user, novelty=novelty).items] for user in range(30)])
        for novelty in (0, 0.4, 1)
    ]
    assert popularity[0] > popularity[1] > popularity[2]
    assert popularity[2] < popularity[0] / 2


def test_rows_far_past_every_budget_are_served(served):
    crowd = range(USERS + 1, USERS + 3000)
    served = served.after(
        ratings=[(USERS, item, 5) for item in range(50, 12_000)]
        + [(user, 10 + user % 90, 5) for user in crowd],
        trust=[edge for user in crowd for edge in ((USERS, user, 1), (user, USERS, 1))]
        + [(USERS + 3001, USERS, 1)],
        categories=[(item, item, 1) for item in range(ITEMS, 12_000)],
    )
    assert set(served.list(USERS, 100).items) == set(range(50))
    assert len(served.list(USERS + 3001, 1000).items) == 1000


def test_with_no_training_the_best_of_a_large_catalogue_is_found():
    ratings = [(0, item, 4) for item in range(30_000)]
    ratings += [(user, item, 5) for user in range(1, 40) for item in (7, 15_000, 29_999)]
    data = Dataset(Scale(1.0, 5.0), 40, 30_000, links(ratings))
    served = Served(untrained_ranker(), untrained_model(data.scale, 4.0), data)
    assert served.list(UNKNOWN, 3).items.tolist() == [7, 15_000, 29_999]
    assert served.list(UNKNOWN, 2, excluded=rows(7)).items.tolist() == [15_000, 29_999]


def test_a_list_does_not_depend_on_earlier_requests_or_other_threads(trained):
    def scores(user):
        return trained.list(user).scores.tolist()

    backwards = [scores(user) for user in reversed(range(300))]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, range(300))) == backwards[::-1]


@pytest.mark.parametrize("count", [1, 10, 2 * ITEMS])
def test_the_classic_order_skips_only_items_that_cannot_lead(served, count):
    later = served.after(ratings=[(user, ITEMS, 5) for user in range(40)], unlisted=range(0, 90, 3))
    everything = np.arange(ITEMS + 1, dtype=np.int32)
    for user in range(-1, USERS, 7):
        scanned = later.list(user, count, by_predicted_rating=True)
        scored = later.list(user, count, by_predicted_rating=True, candidates=everything)
        assert scanned.items.tolist() == scored.items.tolist()
