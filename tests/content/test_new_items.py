"""Items that nobody has met, on a shop whose departments show only in the items' words."""

import numpy as np
import pytest

from app.arrays import Scale
from app.configs import parse_config
from app.data.changes import Kind
from app.data.community import pack_community
from app.data.snapshot import build_snapshot
from app.serving.engine import Engine, Learned
from app.serving.options import ListOptions
from trainer.pipeline import train
from trainer.run import Run

NOW = 1_700_000_000_000_000
WORDS = [
    ["tent", "hiking", "lantern", "compass", "backpack", "campfire"],
    ["violin", "sonata", "piano", "orchestra", "cello", "metronome"],
    ["火锅", "川菜", "饺子", "烹饪", "食谱", "豆腐"],
    ["космос", "ракета", "орбита", "телескоп", "планета", "комета"],
    ["ฟุตบอล", "กีฬา", "รองเท้า", "สนาม", "วิ่ง", "ว่ายน้ำ"],
    ["बगीचा", "पौधे", "फूल", "मिट्टी", "बीज", "खाद"],
]
DEPARTMENTS = range(len(WORDS))
UNSPACED = (2, 4)
ITEMS_EACH, USERS_EACH = 40, 50


def described(title=None, posted_at=NOW, **more):
    return {"title": title, "categories": [], "available": True, "described_at": posted_at} | more


def phrase(department, random):
    return ("" if department in UNSPACED else " ").join(random.choice(WORDS[department], 3, False))


def shop(more_items=(), trained_on=None):
    """People keep to a department, and rate what is "deluxe" higher than what is "flimsy"."""
    random, items, ratings = np.random.default_rng(0), {}, []
    for department in DEPARTMENTS:
        for number in range(ITEMS_EACH):
            items[f"{department}-{number}"] = described(
                f"{phrase(department, random)} {('flimsy', 'deluxe')[number % 2]}",
                attributes={"maker": f"maker{department}"},
            )
        for user in range(USERS_EACH):
            ratings += [
                (f"u{department}-{user}", f"{department}-{n}", 3 + n % 2 + random.integers(2), NOW)
                for n in random.choice(ITEMS_EACH, 10, replace=False)
            ]
    return build_snapshot(
        Scale(1.0, 5.0),
        [list(zip(*ratings, strict=True))],
        items=(items | dict(more_items)).items(),
        known_items=trained_on.item_ids if trained_on else (),
    )


@pytest.fixture(scope="module")
def served():
    """Makes engines of the one trained shop, which has an unmet item in each department."""
    random = np.random.default_rng(1)
    stock = {f"stock{one}": described(f"{phrase(one, random)} deluxe") for one in DEPARTMENTS}
    snapshot = shop(stock)
    trained = train("svd", parse_config("svd", {}), snapshot.data, Run())
    community = pack_community(snapshot)
    learned = Learned(1, trained.model, trained.ranker, community)

    def engine(read_again_with=None):
        if read_again_with is None:
            return Engine(community, learned)
        return Engine(pack_community(shop(stock | read_again_with, snapshot)), learned)

    return engine


def post(engine, **items):
    engine.community.apply(
        [(Kind.ITEM, id_, "", item | {"described_at": NOW + 1}) for id_, item in items.items()]
    )
    return engine


def listed(engine, user, **options):
    return [item["item_id"] for item in engine.recommend(user, ListOptions(**options))["items"]]


def reach(engine, item):
    """By department, how many of ten users have it on their first page."""
    return [
        sum(item in listed(engine, f"u{department}-{user}") for user in range(10))
        for department in DEPARTMENTS
    ]


def flood(engine, count):
    random = np.random.default_rng(2)
    titles = (f"{phrase(number % len(WORDS), random)} deluxe" for number in range(count))
    items = {f"new{n}": described(title, categories=["new"]) for n, title in enumerate(titles)}
    return post(engine, **items)


@pytest.mark.parametrize("department", DEPARTMENTS)
def test_a_posted_title_reaches_those_whom_it_suits_and_nobody_else(served, department):
    title = phrase(department, np.random.default_rng(3))
    counts = reach(post(served(), new=described(title)), "new")
    assert counts.pop(department) >= 8
    assert not any(counts)


@pytest.mark.parametrize(
    "item",
    [
        described(description="适合在家做川菜和火锅的食谱。"),
        described(attributes={"maker": "maker2"}),
    ],
)
def test_a_description_or_an_attribute_places_an_item_too(served, item):
    engine = post(served(), new=item)
    assert {id_[0] for id_ in listed(engine, None, similar_to="new", n=5)} <= {"2", "s"}
    counts = reach(engine, "new")
    assert counts.pop(2) >= 5
    assert not any(counts)


def test_an_item_that_was_unmet_at_training_is_listed(served):
    counts = reach(served(), "stock1")
    assert counts.pop(1) >= 8
    assert not any(counts)


def test_edits_to_known_items_do_not_bury_a_new_one_and_it_has_a_reason(served):
    engine = post(served(), new=described("tent hiking lantern deluxe"))
    known = [f"known{number}" for number in range(1500)]
    fans = [f"fan{number}" for number in range(10)]
    engine.community.apply([(Kind.EVENT, fan, id_, ("view", NOW)) for id_ in known for fan in fans])
    post(engine, **dict.fromkeys(known, described("Wimple Jug")))
    assert reach(engine, "new")[0] >= 8
    items = engine.recommend("u0-0", ListOptions(explain=True))["items"]
    [reasons] = [item["reasons"] for item in items if item["item_id"] == "new"]
    assert "content" in [reason["kind"] for reason in reasons]


def test_a_new_item_and_its_like_are_similar_both_ways(served):
    engine = served()
    post(engine, twin=described(engine.community.titles[engine.community.items.row("3-5")]))
    assert "twin" in listed(engine, None, similar_to="3-5")
    assert {id_[0] for id_ in listed(engine, None, similar_to="twin")} <= {"3", "s"}


def test_words_that_training_never_saw_still_connect_new_items(served):
    names = {"first": "Zorblax Quest", "second": "Zorblax Quest II", "other": "Wimple Jug"}
    engine = post(flood(served(), 300), **{id_: described(title) for id_, title in names.items()})
    assert listed(engine, None, similar_to="first", n=1) == ["second"]


def test_someone_who_has_met_only_a_new_item_gets_its_department(served):
    engine = post(served(), new=described("cello sonata"))
    engine.community.apply([(Kind.RATING, "newcomer", "new", (5.0, NOW + 2))])
    assert sum(id_.startswith("1-") for id_ in listed(engine, "newcomer")) >= 7


def test_text_moves_a_predicted_rating_and_follows_an_edit(served):
    engine = post(served(), good=described("tent deluxe"), bad=described("tent flimsy"))
    good, bad = engine.predict(["u0-0"] * 2, ["good", "bad"])
    assert good["basis"] == "text"
    assert good["predicted_rating"] > bad["predicted_rating"] + 0.4

    def in_a_list():
        [item] = engine.recommend("u0-0", ListOptions(candidates=["good"]))["items"]
        return item["predicted_rating"]

    assert in_a_list() == pytest.approx(good["predicted_rating"], abs=1e-3)
    post(engine, good=described("tent flimsy"))
    assert in_a_list() == pytest.approx(bad["predicted_rating"], abs=1e-3)


@pytest.mark.parametrize("count", [30, 3000])
def test_a_flood_gets_a_bounded_share_and_leaves_the_rest_in_order(served, count):
    before, after = served(), flood(served(), count)
    for department in DEPARTMENTS:
        page = listed(after, f"u{department}-0", n=20)
        new = [id_ for id_ in page if id_.startswith("new")]
        assert 2 <= len(new) <= 4
        assert {int(id_[3:]) % len(WORDS) for id_ in new} == {department}
        met, former = (
            [id_ for id_ in ids if "-" in id_][:15]
            for ids in (page, listed(before, f"u{department}-0", n=20))
        )
        assert met == former


def test_a_place_depends_neither_on_the_length_nor_on_paging(served):
    engine = flood(served(), 300)
    whole = engine.recommend("u1-1", ListOptions(n=40))["items"]
    ids, scores = ([item[key] for item in whole] for key in ("item_id", "score"))
    assert scores == sorted(scores, reverse=True)
    for length in (1, 5, 8, 25):
        assert listed(engine, "u1-1", n=length) == ids[:length]
    paged, cursor = [], None
    for _ in range(4):
        answer = engine.recommend("u1-1", ListOptions(n=5, cursor=cursor))
        paged += [item["item_id"] for item in answer["items"]]
        cursor = answer["next_cursor"]
    # Which of two all but equal new items comes first may differ.
    assert [id_.split("new")[0] for id_ in paged] == [id_.split("new")[0] for id_ in ids[:20]]


@pytest.mark.parametrize("count", [120, 9000])
def test_a_row_of_new_items_is_full_and_personal(served, count):
    page = listed(flood(served(), count), "u4-0", categories=["new"], n=15)
    assert [int(id_[3:]) % len(WORDS) for id_ in page] == [4] * 15


def test_an_item_that_is_withdrawn_deleted_or_retitled_leaves(served):
    engine = served()
    post(engine, stock0=described("tent lantern deluxe", available=False))
    engine.community.apply([(Kind.ITEM_DELETED, "stock1", "", None)])
    post(engine, stock2=described("ракета орбита комета deluxe"))
    assert not any(reach(engine, "stock0") + reach(engine, "stock1"))
    assert reach(engine, "stock2")[2] == 0


def test_reading_the_tables_again_gives_what_following_the_log_does(served):
    changes = {
        "stock2": described("ракета орбита deluxe", NOW + 1),
        "new": described("tent compass flimsy", NOW + 1),
    }
    followed, read = post(served(), **changes), served(changes)
    for user in ("u0-0", "u2-0", "u3-0"):
        assert read.recommend(user, ListOptions(n=20)) == followed.recommend(
            user, ListOptions(n=20)
        )
    assert "stock2" in listed(read, "u3-0", n=20)


@pytest.mark.parametrize("field", ["title", "categories"])
def test_content_works_before_any_training(field):
    def item(number):
        word = WORDS[number % len(WORDS)][0]
        return described(**{field: [word] if field == "categories" else f"{word} {number}"})

    events = [(f"u{n % 7}", f"i{n}", "view", NOW) for n in range(140)] + [("me", "i2", "view", NOW)]
    items = [(f"i{number}", item(number)) for number in range(900)]
    columns = [list(zip(*events, strict=True))]
    engine = Engine(
        pack_community(build_snapshot(Scale(1.0, 5.0), [], items=items, events=columns))
    )
    own = [int(id_[1:]) for id_ in listed(engine, "me")]
    assert {number % len(WORDS) for number in own if number >= 140} == {2}
    assert {int(id_[1:]) % len(WORDS) for id_ in listed(engine, None, similar_to="i896")} == {2}
