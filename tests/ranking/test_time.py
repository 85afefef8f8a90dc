"""Planted trends, changes of taste and sequences, and times that mislead."""

from dataclasses import replace

import numpy as np
import pytest

from app.configs import parse_config
from app.data.changes import Kind
from app.data.community import pack_community
from app.data.graph import ACTION_COUNT, DAY
from app.recommend import Recommender
from app.serving.engine import Engine, ListOptions
from app.synthetic import GROUP_COUNT, generate
from tests.ranking.community import (
    ITEMS,
    MINUTE,
    NOW,
    changes_of,
    fickle_site,
    fickle_visits,
    film_site,
    group_of,
    listed,
    rated,
    read,
    sequel_of,
    train,
    trusts,
    viewed,
)
from trainer import pipeline
from trainer.run import Run


def after_viewing(engine, items, start=NOW, pause=MINUTE):
    history = [viewed("", item, start + at * pause) for at, item in enumerate(items)]
    page = engine.recommend(None, ListOptions(), history)["items"]
    return [int(item["item_id"]) for item in page]


def some_of(group):
    return [group + GROUP_COUNT * place for place in (2, 17, 9, 24, 6)]


def share_of_sequels(engine, start=NOW):
    """How often the list is led by the sequel of the last of three unrelated items of a group."""
    histories = [[(last + step * GROUP_COUNT) % ITEMS for step in (9, 20, 0)] for last in range(48)]
    return np.mean(
        [after_viewing(engine, own, start)[0] == sequel_of(own[-1]) for own in histories]
    )


def share_of_taste(engine):
    return np.mean([group_of(after_viewing(engine, some_of(one))) == one for one in range(12)])


def test_what_comes_next_follows_the_last_action():
    assert share_of_sequels(fickle_site().engine()) > 0.8


def test_a_change_of_taste_is_followed():
    engine, shares = fickle_site().engine(), []
    for former in range(GROUP_COUNT):
        latter = (former + 5) % GROUP_COUNT
        for old, new in ((former, latter), (latter, former)):
            groups = group_of(
                after_viewing(engine, some_of(old) + some_of(new), NOW - 10 * DAY, DAY)
            )
            shares.append([np.mean(groups == old), np.mean(groups == new)])
    old_share, new_share = np.mean(shares, axis=0)
    assert new_share > 0.7
    assert old_share < 0.2


@pytest.mark.parametrize(("make_site", "has_fashions"), [(film_site, True), (fickle_site, False)])
@pytest.mark.parametrize("is_new", [True, False])
def test_an_item_takes_off_with_no_retrain_and_fades_again(make_site, has_fashions, is_new):
    """Strangers always get it. Known users do if the past shows that they follow fashions."""
    engine = make_site().engine()
    hit = ITEMS if is_new else listed(engine, None, 1000)[-60]

    def reach():
        return np.mean([hit in listed(engine, user) for user in range(400, 460)])

    assert reach() < 0.1
    engine.community.apply(viewed(fan, hit, NOW + fan * MINUTE) for fan in range(40))
    assert hit in listed(engine, None, 3)
    assert reach() > 0.5 or not has_fashions
    usual = fickle_visits(300, start=NOW + DAY, seed=1)
    engine.community.apply(
        viewed(f"later {user}", *rest) for user, *rest in usual if rest[0] != hit
    )
    assert hit not in listed(engine, None, 3)
    assert reach() < 0.2


def _as_a_file_gives_them(rows):
    """By user, a microsecond a line apart, as events without times are stored."""
    return [(user, item, NOW - DAY + line) for line, (user, item, _) in enumerate(sorted(rows))]


@pytest.mark.parametrize(
    "restamped",
    [
        pytest.param(lambda rows: [(*row[:2], 0) for row in rows], id="no times"),
        pytest.param(lambda rows: [(*row[:2], NOW - DAY) for row in rows], id="one stamp for all"),
        pytest.param(_as_a_file_gives_them, id="the order of a file"),
    ],
)
def test_without_real_times_taste_is_learned_and_no_order_is_made_up(restamped):
    site = train([viewed(*row) for row in restamped(fickle_visits(300))])
    assert site.trained.report["metrics"]["list_method"] == "held_out"
    assert share_of_taste(site.engine()) > 0.8


def test_the_end_of_an_imported_file_sets_no_trend():
    rows = fickle_visits(300) + [
        (1000 + fan, ITEMS + at, 0) for fan in range(4) for at in range(12)
    ]
    engine = train([viewed(*row) for row in _as_a_file_gives_them(rows)]).engine()
    assert max(listed(engine, None)) < ITEMS


def test_a_stray_timestamp_and_a_quiet_month_change_nothing_much():
    rows = fickle_visits()
    quiet = [(*row[:2], row[2] - 30 * DAY * (at < len(rows) - 40)) for at, row in enumerate(rows)]
    strays = [(0, 0, 0), (1, 1, -25_000 * DAY), (2, 2, NOW + 4000 * DAY)]
    site = train([viewed(*row) for row in quiet + strays])
    assert site.trained.report["metrics"]["list_method"] == "replay"
    engine = site.engine()
    assert share_of_sequels(engine) > 0.8
    assert share_of_taste(engine) > 0.8
    engine.community.apply(viewed(fan, ITEMS, NOW + 30 * DAY + fan * MINUTE) for fan in range(40))
    assert ITEMS in listed(engine, None, 3)


def test_a_late_import_of_old_rows_sets_no_trend_and_no_latest_action():
    long_ago = NOW - 900 * DAY
    engine = film_site().engine(viewed(fan, ITEMS, long_ago + fan * MINUTE) for fan in range(40))
    assert ITEMS not in listed(engine, None, 20)

    old = fickle_visits(200, long_ago, seed=1)
    engine = fickle_site().engine(viewed(f"old {user}", *rest) for user, *rest in old)
    assert share_of_sequels(engine) > 0.8
    engine.community.apply(viewed("me", item, NOW + item * MINUTE) for item in some_of(0))
    engine.community.apply(viewed("me", item, long_ago + item * MINUTE) for item in some_of(5))
    assert np.mean(group_of(listed(engine, "me")) == 0) > 0.6


def test_no_example_sees_its_future(monkeypatch):
    """Two sites share a past. Until they part, each list that teaches must be the same in both."""
    data = generate(2500, 150, 120, 400, until=NOW)
    shared = 2400
    is_later = data.times > np.sort(data.times)[shared - 1]
    data = replace(data, item_count=240)
    users, items, ratings = data.ratings
    other = replace(
        data,
        ratings=data.ratings._make(
            (users, items + np.int32(120) * is_later, np.where(is_later, 6 - ratings, ratings))
        ),
    )
    retrieve, every_item = Recommender.retrieve, np.arange(240, dtype=np.int32)

    def features_seen(site):
        seen = {}

        def watched(recommender, graph, user, query):
            found = retrieve(recommender, graph, user, query)
            played = int(graph.ledger[ACTION_COUNT])
            is_replayed = graph.trend_edges[0] > recommender.ranker.site.undated_until
            if is_replayed and user < data.user_count and played <= shared:
                assert site.actions.users[played] == user, "the very next action is this user's"
                described = recommender.describe(recommender._model, graph, every_item)
                seen.setdefault(played, described.features)
            return found

        monkeypatch.setattr(Recommender, "retrieve", watched)
        pipeline.train("svd", parse_config("svd", {}), site, Run())
        return seen

    ours, theirs = features_seen(data), features_seen(other)
    assert len(both := ours.keys() & theirs.keys()) > 400
    assert max(both) > shared - 10
    assert all(np.array_equal(ours[played], theirs[played]) for played in both)


def test_a_worker_that_followed_the_log_answers_like_one_just_started(films):
    later = changes_of(
        generate(1500, 800, 400, 300, seed=1, until=NOW + 60 * DAY, event_count=1500)
    )
    later += [(Kind.BLOCK, "3", "15", 1), trusts(3, 15), viewed(3, 7, kind="a new type")]
    taken = {change[:3] for change in films.changes if change[0] in (Kind.RATING, Kind.TRUST)}
    later = list({one[:3]: one for one in later if one[:3] not in taken}.values())
    undone = [rated(3, "mistake"), (Kind.RATING, "3", "mistake", None)]
    followed = films.engine(undone)
    for batch in np.array_split(np.random.default_rng(0).permutation(len(later)), 40):
        followed.community.apply(later[at] for at in batch)
        followed.recommend("3", ListOptions(), [rated("", 5)])  # whatever it caches must not last
    live = followed.community
    rows = {
        name: [ids[row] for row in range(len(ids))]
        for name, ids in (("user_ids", live.users), ("item_ids", live.items))
    }
    snapshot = read(films.changes + later, known=replace(films.snapshot, **rows))
    started = Engine(pack_community(snapshot), films.learned)
    for user in (None, *map(str, range(0, 800, 9)), "3"):
        ours, theirs = (one.recommend(user, ListOptions())["items"] for one in (followed, started))
        assert [item["item_id"] for item in ours] == [item["item_id"] for item in theirs]
        for one, other in zip(ours, theirs, strict=True):
            assert one["score"] == pytest.approx(other["score"], abs=1e-3)
