from functools import cache

import pytest

from app.data.graph import RATERS
from app.data.rows import read_row
from tests.ranking.asking import answer, blocks
from tests.ranking.community import NOW, USERS, film_site, rated, read, train, trusts
from trainer.rating.credible import credible_part

PUSHED = ("unheard-of", "obscure", "middling")


@cache
def attack():
    """For each item, ten accounts that follow everyone and twenty that only rate."""
    changes = [rated(user, "obscure", 3, NOW - 10**13) for user in range(200, 203)]
    changes += [rated(user, "middling", 3 + user % 2, NOW - 10**13) for user in range(200, 225)]
    for item in PUSHED:
        changes += [rated(f"{item}-{fake}", item, 5, NOW + fake + 1) for fake in range(30)]
        changes += [trusts(f"{item}-{fake}", user) for fake in range(10) for user in range(USERS)]
    return changes


@cache
def retrained():
    return train(film_site().changes + attack())


def reach(engine, item, order):
    lists = (answer(engine, user, order=order) for user in range(100))
    return sum(item in [one["item_id"] for one in found] for found in lists)


@pytest.mark.parametrize("order", ["best", "predicted_rating", "trending"])
@pytest.mark.parametrize("is_retrained", [False, True])
def test_new_accounts_cannot_push_an_item_into_lists(order, is_retrained):
    engine = retrained().engine() if is_retrained else film_site().engine(attack())
    assert max(reach(engine, item, order) for item in PUSHED) <= 1


@pytest.mark.parametrize("order", ["best", "predicted_rating", "trending"])
def test_an_item_that_takes_off_among_real_users_rises(order):
    fans = [rated(user, "hit", 5, NOW + user) for user in range(100, 160)]
    assert reach(film_site().engine(fans), "hit", order) >= 30


def test_a_rating_starts_to_count_once_its_account_is_established():
    engine = film_site().engine([rated(fake, "new") for fake in "abcdefgh"])

    def predicted():
        (item,) = answer(engine, 0, candidates=["new"])
        (alone,) = engine.predict(["0"], ["new"])
        assert item["predicted_rating"] == pytest.approx(alone["predicted_rating"], abs=2e-4)
        return item["predicted_rating"]

    before = predicted()
    engine.community.apply([rated(fake, item) for fake in "abcdefgh" for item in (0, 1)])
    assert predicted() > before + 0.1


def test_training_keeps_the_oldest_new_account_of_an_item_that_has_no_other():
    changes = [rated(user, item) for user in range(30) for item in range(30)]
    snapshot = read([*changes, *(rated(x, "new") for x in "abc"), rated("d", 0)])
    kept, _ = credible_part(snapshot.data)
    assert len(kept.ratings.values) == len(changes) + 1
    raters = read_row(kept.graph, RATERS, snapshot.item_ids.index("new"))[0]
    assert [snapshot.user_ids[row] for row in raters] == ["a"]


def test_a_site_where_everyone_rates_once_loses_no_rating_but_a_blocked_edge():
    changes = [rated(user, user % 3) for user in range(60)]
    kept, _ = credible_part(read([*changes, trusts(1, 2), trusts(2, 3), blocks(2, 1)]).data)
    assert (len(kept.ratings.values), len(kept.trust.values)) == (60, 1)
