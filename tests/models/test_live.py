"""How predictions follow what is written after training, under every model that learns."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import truncnorm

from app.data.dataset import Coo, empty_coo
from app.jit.compiled import kernel
from app.rating.factors import untrained_model, without_users
from app.rating.foldin import MOST_RATERS
from app.rating.levels import truncated_moments
from app.rating.predict import BASES, predict
from app.synthetic import generate
from tests.models.planted import fit, links
from trainer.evaluation.metrics import rmse
from trainer.evaluation.splits import random_split

DATA, TEST = random_split(generate(9000, 300, 120, 900), 0.2, seed=0)
NEW_USER, NEW_ITEM, UNKNOWN = DATA.user_count, DATA.item_count, -1
ACTIVE = int(np.argsort(np.diff(DATA.by_user.starts))[-60])
ITEMS = np.arange(DATA.item_count)
SHORT = {
    "hybrid": {"sweeps": 60},
    "svd": {},
    "pmf": {},
    "cpmf": {},
    "bpmf": {"burn_in": 10, "samples": 30},
    "cbpmf": {"burn_in": 10, "samples": 30},
    "trust_pmf": {},
}


@pytest.fixture(params=SHORT)
def name(request):
    return request.param


@cache
def trained(name):
    return fit(name, DATA, **SHORT[name]).model


def written(data=DATA, **additions):
    """The data with room for a new user and a new item, and with more links."""
    joined = {
        kind: Coo(*map(np.concatenate, zip(getattr(data, kind), more, strict=True)))
        for kind, more in additions.items()
    }
    return replace(data, user_count=NEW_USER + 1, item_count=NEW_ITEM + 1, **joined)


def forgetting(user):
    edges = (DATA.trust.sources != user) & (DATA.trust.targets != user)
    return replace(DATA.with_ratings(DATA.ratings.sources != user), trust=DATA.trust.where(edges))


def ask(model, data, users, items):
    pairs = (np.array(side, np.int32).ravel() for side in np.broadcast_arrays(users, items))
    return predict(model, data.graph, *pairs)


def basis(model, data, user, item):
    return BASES[ask(model, data, user, item).bases[0]]


def unrated_by(user):
    return np.setdiff1d(ITEMS, DATA.ratings.targets[DATA.ratings.sources == user])


def test_a_higher_rating_raises_its_prediction(name):
    item = unrated_by(ACTIVE)[0]
    low, high = (
        ask(trained(name), written(ratings=links([ACTIVE], [item], stars)), ACTIVE, item).ratings
        for stars in (1, 5)
    )
    assert low < high


def test_a_new_rating_moves_a_user_from_where_training_left_them():
    model = trained("hybrid")
    for user in range(0, DATA.user_count, 10):
        item = unrated_by(user)[0]
        low, high = (
            ask(model, written(ratings=links([user], [item], stars)), user, item).ratings
            for stars in (1, 5)
        )
        assert low < ask(model, DATA, user, item).ratings < high
    solved = model._replace(user_digests=model.user_digests * [0, 0, 1])
    np.testing.assert_allclose(
        ask(solved, DATA, *TEST[:2]).ratings, ask(model, DATA, *TEST[:2]).ratings, atol=1e-4
    )


def test_a_deleted_rating_counts_no_more(name):
    first = np.flatnonzero(DATA.ratings.sources == ACTIVE)[0]
    fewer = DATA.with_ratings(np.arange(len(DATA.ratings.values)) != first)
    before, after = (ask(trained(name), data, ACTIVE, ITEMS).ratings for data in (DATA, fewer))
    assert 1e-4 < np.abs(after - before).mean() < 0.3


def test_users_solved_live_do_nearly_as_well_as_trained(name):
    earlier = DATA.with_ratings(DATA.ratings.sources % 6 > 0)
    theirs = TEST.where(TEST.sources % 6 == 0)
    live = rmse(DATA, theirs, fit(name, earlier, **SHORT[name]).model)
    assert live < 1.04 * rmse(DATA, theirs, trained(name))


def test_a_user_with_nothing_left_is_unknown(name):
    data = forgetting(ACTIVE)
    for model in (trained(name), without_users(trained(name), np.array([ACTIVE], np.int32))):
        np.testing.assert_array_equal(
            ask(model, data, ACTIVE, ITEMS), ask(model, data, UNKNOWN, ITEMS)
        )


def test_erasure_leaves_no_number_of_the_user_s(name):
    model = trained(name)
    erased = without_users(model, np.array([ACTIVE, NEW_USER, UNKNOWN], np.int32))
    size = len(model.users.prior_mean)
    np.testing.assert_array_equal(erased.users.vectors[ACTIVE, :size], model.users.prior_mean)
    for per_user in (erased.user_digests, erased.user_corrections, erased.trustee_factors):
        assert not per_user[ACTIVE : ACTIVE + 1].any()
    for side in (erased.users, erased.items):
        for _, first, count in side.feature_groups:
            assert count != DATA.user_count or not side.feature_weights[first + ACTIVE].any()
    others = np.delete(np.arange(DATA.user_count), ACTIVE)
    np.testing.assert_array_equal(erased.users.vectors[others], model.users.vectors[others])


@pytest.mark.parametrize("name", ["hybrid", "trust_pmf"])
def test_a_trust_edge_changes_predictions(name):
    trustee = np.setdiff1d(DATA.trust.targets, DATA.trust.targets[DATA.trust.sources == ACTIVE])[0]
    after = written(trust=links([ACTIVE], [trustee], 1))
    before, after = (ask(trained(name), data, ACTIVE, ITEMS).ratings for data in (DATA, after))
    assert np.abs(after - before).max() > 1e-4


def test_a_newcomer_leans_towards_whom_they_trust_even_with_no_trust_trained_on():
    data = replace(DATA, trust=empty_coo())
    model = fit("hybrid", data, sweeps=60).model
    typical = ask(model, data, UNKNOWN, ITEMS).ratings
    weak, strong = (
        ask(model, written(data, trust=links([NEW_USER], [ACTIVE], weight)), NEW_USER, ITEMS)
        for weight in (0.3, 1)
    )
    lean = ask(model, data, ACTIVE, ITEMS).ratings - typical
    assert 0 < (weak.ratings - typical) @ lean < (strong.ratings - typical) @ lean


@pytest.mark.parametrize("has_row", [False, True])
@pytest.mark.parametrize("raters", [10, MOST_RATERS + 50])
def test_an_item_without_ratings_follows_its_first_ones(name, has_row, raters):
    model = fit_with_spare_item(name) if has_row else trained(name)
    low, high = (
        ask(model, data, np.arange(raters), NEW_ITEM).ratings.mean()
        for stars in (1, 5)
        for data in [written(ratings=links(range(raters), [NEW_ITEM] * raters, stars))]
    )
    assert low < ask(model, written(), np.arange(raters), NEW_ITEM).ratings.mean() < high


@cache
def fit_with_spare_item(name):
    return fit(name, written(), **SHORT[name]).model


def test_a_new_item_is_placed_by_its_category():
    users = np.arange(DATA.user_count)
    plain, placed = (
        ask(trained("hybrid"), data, users, NEW_ITEM).ratings
        for data in (written(), written(categories=links([NEW_ITEM], [0], 1)))
    )
    members = DATA.categories.sources[DATA.categories.targets == 0]
    table = ask(trained("hybrid"), DATA, users[:, None], ITEMS).ratings.reshape(len(users), -1)
    liking = table[:, members].mean(axis=1) - table.mean(axis=1)
    assert np.corrcoef(placed - plain, liking)[0, 1] > 0.5


def test_basis_names_what_was_used():
    hybrid, svd = trained("hybrid"), trained("svd")
    data = written(trust=links([NEW_USER], [ACTIVE], 1), categories=links([NEW_ITEM], [0], 1))
    for model in (hybrid, svd):
        assert basis(model, data, UNKNOWN, UNKNOWN) == "global_mean"
        assert basis(model, data, ACTIVE, UNKNOWN) == "user_mean"
        assert basis(model, data, UNKNOWN, 0) == "item_mean"
        assert basis(model, data, ACTIVE, 0) == "personalized"
    assert basis(hybrid, data, NEW_USER, 0) == "trust"
    assert basis(hybrid, data, ACTIVE, NEW_ITEM) == "category"
    assert basis(svd, data, NEW_USER, 0) == "item_mean"
    assert basis(svd, data, ACTIVE, NEW_ITEM) == "user_mean"
    assert basis(fit("global_mean", DATA).model, data, ACTIVE, 0) == "global_mean"


def test_the_untrained_model_serves_shrunk_means():
    data = replace(DATA, ratings=links([0, 0, 0, 1, 2], [0, 1, 2, 3, 3], [5, 5, 5, 1, 1]))
    found = ask(untrained_model(data.scale, 3.0), data, [0, UNKNOWN, 0, 9], [UNKNOWN, 3, 3, 9])
    user, item = 3 * 2 / (3 + 5), 2 * -2 / (2 + 5)
    np.testing.assert_allclose(found.ratings, 3 + np.array([user, item, user + item, 0]), 1e-5)


@kernel
def moments(lower, upper):
    return truncated_moments(lower, upper)


@pytest.mark.parametrize("bounds", [(-1, 0.5), (2, 60), (-60, -7), (6, 6.01), (-60, 60)])
def test_truncated_moments_agree_with_scipy(bounds):
    mean, removed = moments(*map(float, bounds))
    np.testing.assert_allclose([mean, 1 - removed], truncnorm.stats(*bounds), atol=1e-6)
