"""A community that has followed changes equals one that is read afresh."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.arrays import Scale
from app.data import graph
from app.data.changes import Kind
from app.data.community import pack_community, without_users
from app.data.live import LiveCommunity
from app.data.rows import read_entries, read_row
from app.data.snapshot import build_snapshot
from app.data.trends import WINDOWS
from app.data.vocabulary import LiveVocabulary, fingerprint, pack_vocabulary

users, items = st.sampled_from("abcdef"), st.integers(0, 11).map(str)
labels = st.lists(st.sampled_from("xyz"), unique=True)
times = st.sampled_from([-5, 0, 1, 2, 3, graph.DAY, 2 * graph.DAY + 1])
ratings = st.tuples(st.sampled_from([-2, 0, 2, 3.5, 5]), times)
described = st.fixed_dictionaries(
    {"title": users, "categories": labels, "available": st.booleans()}
)
TYPES = ["view", "buy"]
changes = st.lists(
    st.one_of(
        st.tuples(st.just(Kind.RATING), users, items, ratings),
        st.tuples(st.just(Kind.EVENT), users, items, st.tuples(st.sampled_from(TYPES), times)),
        st.tuples(st.sampled_from([Kind.RATING, Kind.EVENT]), users, items, st.none()),
        st.tuples(st.just(Kind.TRUST), users, users, st.sampled_from([0.5, 1, None])),
        st.tuples(st.just(Kind.BLOCK), users, users, st.sampled_from([1, None])),
        st.tuples(st.just(Kind.DISMISSAL), users, items, st.sampled_from([1, None])),
        st.tuples(st.just(Kind.ITEM), items, st.just(""), described),
        st.tuples(st.just(Kind.USER_DELETED), users, st.just(""), st.none()),
        st.tuples(st.just(Kind.ITEM_DELETED), items, st.just(""), st.none()),
    ),
    max_size=80,
)


def read_afresh(made):
    held = {}
    for kind, first, second, value in made:
        if kind == Kind.USER_DELETED:
            held = {key: v for key, v in held.items() if first not in key[1:]}
        elif kind == Kind.ITEM_DELETED:  # its dismissals come as changes of their own
            held = {k: v for k, v in held.items() if first not in k[1:] or k[0] == Kind.DISMISSAL}
        elif kind == Kind.EVENT and value:
            held[kind, first, second] = [*(held.get((kind, first, second)) or ()), value]
        else:
            held[kind, first, second] = value

    def chunks(kind, spread=lambda value: [[value]]):
        kept = [(key[1:], value) for key, value in held.items() if key[0] == kind and value]
        rows = [(*pair, *rest) for pair, value in kept for rest in spread(value)]
        return [list(zip(*rows, strict=True))] if rows else []

    snapshot = build_snapshot(
        Scale(-2, 5),
        chunks(Kind.RATING, lambda value: [value]),
        chunks(Kind.TRUST),
        chunks(Kind.DISMISSAL),
        [(key[1], value) for key, value in held.items() if key[0] == Kind.ITEM],
        events=chunks(Kind.EVENT, list),
        blocks=chunks(Kind.BLOCK),
        known_event_types=TYPES,
    )
    return pack_community(snapshot)


def contents(live):
    found = {}
    for relation, owners, others in (
        (graph.RATED, live.users, live.items),
        (graph.RATERS, live.items, live.users),
        (graph.TRUSTS, live.users, live.users),
        (graph.TRUSTED_BY, live.users, live.users),
        (graph.DISMISSED, live.users, live.items),
        (graph.CATEGORIES, live.items, live.categories),
        (graph.MEMBERS, live.categories, live.items),
        (graph.BLOCKS, live.users, live.users),
        (graph.BLOCKED_BY, live.users, live.users),
        (graph.EVENTS, live.users, live.items),
        (graph.ACTIONS, live.users, live.items),
        (graph.ACTORS, live.items, live.users),
        (graph.RECENT, ["site"], live.items),
    ):
        for row in range(len(owners)):
            columns, values, stamps = read_entries(live.graph, relation, row)
            order = stamps >> graph.KIND_BITS if relation >= graph.ACTIONS else columns
            assert (np.diff(order) >= 0).all()
            stamps = stamps * (relation != graph.RATERS)
            for entry in zip(map(others.__getitem__, columns), values, stamps, strict=True):
                key = (relation, owners[row], *entry)
                found[key] = found.get(key, 0) + 1
    for row in range(len(live.items)):
        facts = (live.graph.listable[row], live.graph.item_totals[row], live.titles[row])
        if any(facts := (*facts, *live.graph.trend_counts[row])):
            found[live.items[row]] = facts
    return found


@given(changes, changes)
def test_following_changes(earlier, later):
    base = read_afresh(earlier)
    untouched = contents(LiveCommunity(base))
    live = LiveCommunity(base)
    for _ in range(2):
        live.apply(later)
        assert contents(live) == contents(LiveCommunity(read_afresh(earlier + later)))
    assert contents(LiveCommunity(base)) == untouched


@given(changes)
def test_erasing_a_user_equals_deleting_them(made):
    made = [*made, (Kind.RATING, "a", "1", (5, 0))]
    base = read_afresh(made)
    erased = without_users(base, LiveVocabulary(base.users).rows(["a"]))
    deleted = read_afresh([*made, (Kind.USER_DELETED, "a", "", None)])
    assert contents(LiveCommunity(erased)) == contents(LiveCommunity(deleted))
    assert LiveVocabulary(erased.users).row("a") == graph.UNKNOWN


def test_a_history_from_the_tables_replaces_the_one_held():
    live = LiveCommunity(read_afresh([(Kind.RATING, "a", "1", (5, 0)), (Kind.TRUST, "a", "b", 1)]))
    now = [(Kind.RATING, "a", "2", (3.5, 1)), (Kind.DISMISSAL, "a", "3", 1)]
    live.set_history("a", now)
    assert contents(live) == contents(LiveCommunity(read_afresh(now)))


def test_a_visitor_leaves_nothing_for_the_user_who_later_gets_that_row():
    live = LiveCommunity(read_afresh([(Kind.RATING, "a", "1", (5, 0))]))
    with live.visitor(
        graph.UNKNOWN, [(Kind.RATING, "", "1", (2, 0)), (Kind.TRUST, "", "a", 1)]
    ) as row:
        assert read_row(live.graph, graph.RATED, row)[1].tolist() == [2]
    made = [(Kind.RATING, f"new-{number}", f"{number}", (3.5, number)) for number in range(500)]
    live.apply(made)
    assert contents(live) == contents(LiveCommunity(read_afresh([(1, "a", "1", (5, 0)), *made])))


def test_trend_windows_slide_with_actions_in_any_order():
    random = np.random.default_rng(0)
    made = [
        (Kind.RATING, f"u{user}", f"{item}", (5, time) if kept else None)
        for user, item, time, kept in random.integers((300, 20, 400, 5), size=(2000, 4)).tolist()
    ]
    live = LiveCommunity(read_afresh(made[:700]))
    for start in range(700, len(made), 100):
        live.apply(made[start : start + 100])
    assert contents(live) == contents(LiveCommunity(read_afresh(made)))
    likes = live.graph.trend_counts.reshape(-1, 2, len(WINDOWS) + 1).sum(axis=(0, 1)) / 2
    assert (np.array(WINDOWS[:3]) - likes[:3] < 12).all()
    assert (likes[:3] <= WINDOWS[:3]).all()


@given(st.lists(st.text(min_size=1), unique=True), st.integers(0, 10))
def test_names_are_found_whether_packed_or_added(ids, packed):
    names = LiveVocabulary(pack_vocabulary(ids[:packed]))
    assert [names.add(id_) for id_ in ids] == list(range(len(ids)))
    for row, id_ in enumerate(ids):
        assert (names.row(id_), names[row]) == (row, id_)
        assert row in names.rows_with_fingerprint(fingerprint(id_))
    assert names.row("") == graph.UNKNOWN
