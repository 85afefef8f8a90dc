"""Two camps of shoppers who share one item, on a model that has learned so."""

from random import Random

import pytest

from app.api.list_schemas import Visitor
from app.configs import parse_config
from app.data.community import pack_community
from app.serving.engine import Engine, Learned
from app.serving.options import ListOptions
from tests.options.site import NOW, event, listed, snapshot_of
from trainer.pipeline import train
from trainer.run import Run


@pytest.fixture(scope="module")
def engine():
    random = Random(0)
    snapshot = snapshot_of(
        [
            event(f"{camp}-user{user}", item_id, random.uniform(1, 20))
            for camp in "ab"
            for user in range(60)
            for item_id in ["shared", *(f"{camp}{n}" for n in random.sample(range(25), 8))]
        ]
    )
    trained = train("svd", parse_config("svd", {}), snapshot.data, Run())
    return Engine(pack_community(snapshot), Learned(1, trained.model, trained.ranker))


def camps(item_ids):
    return {item_id[0] for item_id in item_ids}


def test_a_visitor_s_events_count_in_the_order_given_unless_they_have_times(engine):
    def items(*events):
        history = Visitor.model_validate({"events": events}).history(engine.scale)
        return listed(engine, extra=history, n=30)

    first, second = ({"item_id": item_id, "type": "purchase"} for item_id in ("a1", "b1"))
    early, late = ({"timestamp": (NOW - pause) / 1e6} for pause in (2000, 1000))
    assert items(first, second) == items(second | late, first | early) != items(second, first)


def test_similar_items_are_what_the_same_people_pick(engine):
    assert camps(listed(engine, similar_to="a1", exclude=["shared"])) == {"a"}
    for item in engine.recommend("b-user0", ListOptions(similar_to="a1", explain=True))["items"]:
        first = item["reasons"][0]
        assert (first["kind"], first["items"][0]["item_id"]) == ("similar_item", "a1")


def test_similar_items_lean_to_the_viewer_and_leave_out_what_they_have_met(engine):
    for camp in "ab":
        unmet = listed(engine, f"{camp}-user0", n=100)
        similar = listed(engine, f"{camp}-user0", similar_to="shared")
        assert sum(item_id[0] == camp for item_id in similar) >= 7
        assert set(listed(engine, f"{camp}-user0", similar_to="shared", n=100)) == set(unmet)


def test_an_unknown_item_gets_the_ordinary_list(engine):
    answer = engine.recommend(None, ListOptions(similar_to="never-seen"))
    assert [item["item_id"] for item in answer["items"]] == listed(engine)
    assert (answer["strategy"], {item["score"] for item in answer["items"]}) == ("popular", {0})


def test_onboarding_asks_about_each_taste(engine):
    assert camps(listed(engine, order="onboarding", exclude=["shared"], n=3)) == {"a", "b"}
