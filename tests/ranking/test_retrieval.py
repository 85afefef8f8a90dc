"""Each retrieval model against the same sums done densely."""

import numpy as np
import pytest

from app.data.graph import ACTIONS
from app.data.rows import read_row
from app.data.trends import ALL_TIME, WINDOWS
from app.recommend import Query, Recommender, untrained_ranker
from app.recommend.config import CONFIG
from app.recommend.context import MEDIUM
from app.recommend.features.evidence import LINEAR_BELOW
from app.recommend.retrieval import links
from app.recommend.retrieval.index import index_factors
from tests.ranking.community import NOW, fickle_site, rated, trusts, untrained, viewed
from trainer.ranking import regressions
from trainer.ranking.training_set import TrainingSet


def retrieved(ranker, graph, user):
    """The user's context, and what the retrieval models made of it."""
    recommender = Recommender(ranker, public_ratings=True)
    recommender.read(None, graph, user)
    recommender.retrieve(graph, user, Query(10))
    return recommender.context[0], recommender.evidence


def described(ranker, graph, user, count):
    """The user's context, and the features of the first so many items."""
    recommender = Recommender(ranker, public_ratings=True)
    recommender.read(None, graph, user)
    recommender.retrieve(graph, user, Query(10))
    rows = recommender.describe(None, graph, np.arange(count, dtype=np.int32)).rows
    return recommender.context[0], rows


def root(sums):
    return pytest.approx(sums / np.sqrt(abs(sums) + LINEAR_BELOW), rel=1e-3, abs=1e-4)


def cosine(left, right):
    return left @ right / np.linalg.norm(left) / np.linalg.norm(right)


def assert_rows_are_proportional(found, expected):
    assert min(map(cosine, found, expected, strict=True)) > 0.999


@pytest.mark.parametrize("user", range(3))
def test_a_users_factors_solve_the_least_squares_problem(user):
    site = fickle_site()
    factors, graph = site.trained.ranker.factors, site.community.graph
    _, evidence = retrieved(site.trained.ranker, graph, user)
    own = factors.vectors[factors.item_places[read_row(graph, ACTIONS, user)[0]]].astype(float)
    matrix = np.eye(CONFIG.rank) + factors.confidence * own.T @ own
    exact = np.linalg.solve(matrix, (1 + factors.confidence) * own.sum(axis=0))
    assert np.linalg.norm(evidence.taste[0]["lasting"] - exact) < 0.05 * np.linalg.norm(exact)


def test_the_index_finds_the_best_matches_of_a_catalogue_that_it_cannot_scan():
    random, count = np.random.default_rng(0), 16_000
    centres = random.normal(size=(80, CONFIG.rank))
    vectors = centres[np.arange(count) % 80] + random.normal(0, 0.6, (count, CONFIG.rank))
    vectors = (0.01 * vectors * random.lognormal(0, 0.2, (count, 1))).astype(np.float32)
    site = untrained([viewed(item % 2000, item) for item in range(count)])
    vectors = vectors[[*map(int, site.snapshot.item_ids)]]
    rows = np.arange(count, dtype=np.int32)
    factors = index_factors(rows, vectors, np.zeros(count, np.float32), rows[:0], 5, (2000, count))
    ranker, recalls = untrained_ranker()._replace(factors=factors), []
    for user in range(0, 2000, 100):
        taste = retrieved(ranker, site.community.graph, user)[1].taste[0]
        items, exact = taste["items"][: taste["count"]], vectors @ taste["query"]
        assert len(items) < count
        assert cosine(taste["matches"][: len(items)], exact[items]) > 0.99
        recalls.append(np.isin(np.argsort(-exact)[:30], items).mean())
    assert np.mean(recalls) > 0.9


def small_block(users=200, items=30, length=8):
    random = np.random.default_rng(0)
    columns = np.array([random.permutation(items)[:length] for _ in range(users)], np.int32)
    ones, rows = np.ones(columns.size, np.float32), np.arange(users, dtype=np.int32).repeat(length)
    catalogue, lengths = np.arange(items, dtype=np.int32), np.full(users, length)
    actions = rows, columns.ravel(), ones, ones, np.arange(columns.size)
    return TrainingSet(catalogue, items, lengths, *actions), np.eye(items)[columns]


def test_ease_is_the_ridge_regression_of_each_item_on_the_others():
    """At the optimum, what a source leaves unexplained is its penalty times its weights."""
    block, steps = small_block()
    weights = np.linspace(0.5, 1.5, len(steps), dtype=np.float32)
    ease, _ = regressions.fit_ease(block, block.interests, weights, block.item_count)
    met = steps.sum(axis=1)
    unexplained = (met.T * weights) @ (met - met @ ease)
    np.fill_diagonal(unexplained, 0)
    assert not ease.diagonal().any()
    assert_rows_are_proportional(ease, unexplained)


def test_order_links_count_what_came_after_and_before():
    block, steps = small_block()
    *_, following, preceding = regressions.fit_order(block, block.item_count)
    counts = sum(
        regressions.COUNT_FADE ** (gap - 1)
        * np.einsum("usi,usj->ij", steps[:, :-gap], steps[:, gap:])
        for gap in range(1, steps.shape[1])
    )
    assert_rows_are_proportional(following, counts)
    assert_rows_are_proportional(preceding, counts.T)


@pytest.mark.parametrize("user", range(3))
def test_following_links_is_a_product_with_the_history(user):
    site = fickle_site()
    stored, count = site.trained.ranker.links, len(site.snapshot.item_ids)
    sources = np.arange(count).repeat(np.diff(stored.starts))
    weights = np.zeros((count, count, stored.steps.shape[1]))
    weights[sources, stored.targets] = stored.steps * stored.scales[sources]
    context, rows = described(site.trained.ranker, site.community.graph, user, count)
    items = context["items"][: context["length"]]
    weights[:, items] = 0
    assert rows["ease"] == root(weights[items, :, links.EASE].sum(axis=0))
    recency = context["recency"][MEDIUM, : context["recent_length"]]
    assert rows["medium_next"] == root(recency @ weights[items[: len(recency)], :, links.NEXT])


def test_neighbours_vote_by_what_they_share_with_the_user():
    met = np.random.default_rng(0).random((30, 40)) < 0.3
    friends = [3, 7, 11]
    changes = [rated(f"{user:02}", f"{item:02}") for user, item in np.argwhere(met)]
    site = untrained(changes + [trusts("00", f"{friend:02}") for friend in friends])
    rows = described(untrained_ranker(), site.community.graph, 0, 40)[1]
    assert rows["trustees"] == root(met[friends].sum(axis=0) * ~met[0])
    ties = met @ (met[0] / np.sqrt(met.sum(axis=0) + 5)) / np.sqrt(met.sum(axis=1) + 10)
    assert rows["co_actors"] == root(ties @ met * ~met[0])


def test_trends_equal_a_recount_and_the_leaders_are_their_best():
    random = np.random.default_rng(0)
    drifting = (np.arange(6000) // 10 + 300 * random.random(6000) ** 3).astype(int)
    pairs = list(dict.fromkeys(zip(random.integers(200, size=6000), drifting, strict=True)))
    changes = [viewed(user, item, NOW + at * 10**6) for at, (user, item) in enumerate(pairs)]
    live = untrained(changes[:3000]).engine(changes[3000:]).community
    rows, count = live.items.rows([change[2] for change in changes]), len(live.items)
    likes = np.array([np.bincount(rows[-size:], minlength=count) for size in WINDOWS]).T
    assert (live.graph.trend_counts[:count, :ALL_TIME] == 2 * likes).all()
    found = retrieved(untrained_ranker(), live.graph, -1)[1].leaders[0]
    leaders = found["items"][: found["count"]]
    assert len(leaders) == CONFIG.leaders
    for place, leader in enumerate(leaders):
        outdo_it = np.flatnonzero((likes > likes[leader]).all(axis=1))
        assert np.isin(outdo_it, leaders[:place]).all()
