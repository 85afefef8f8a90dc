import asyncio
import json
import operator
from datetime import UTC, datetime
from random import Random

import pytest

from app.data.changes import Kind
from app.data.community import pack_community
from app.errors import InvalidInputError
from app.rules import to_microseconds
from app.serving.conditions import parse_filter
from app.serving.engine import Engine
from app.serving.filters import TESTED_ON_THE_LOOP
from tests.options.site import described, engine_of, listed, snapshot_of

NUMBERS = (-1, 0, 1, 1.0, 2.5, 2000)
DATES = ("1999-12-31", "2020-05-01", "2020-05-01T12:00:00+02:00", "2024-01-31")
TEXTS = ("", "1", "red", "Red", "红", *DATES)
SCALARS = (*NUMBERS, *TEXTS, True, False)
CATEGORIES = ("Drama", "Horror", "Comedy")
ATTRIBUTES = ("a", "b", "c")
ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def moment(text):
    given = datetime.fromisoformat(text)
    return given.replace(tzinfo=given.tzinfo or UTC)


def matches(item, query):
    """The plain reference: one item at a time."""
    joins = {"$and": all, "$or": any}
    return all(
        joins[name](matches(item, part) for part in wanted)
        if name in joins
        else all(
            passes(item, name, *test)
            for test in (wanted if isinstance(wanted, dict) else {"$eq": wanted}).items()
        )
        for name, wanted in query.items()
    )


def passes(item, name, test, operand):
    held = item.get(name, [])
    held = held if isinstance(held, list) else [held]

    def has(value):
        if name == "created_at":
            return moment(value) == moment(held[0])
        return any(one == value and (type(one) is bool) == (type(value) is bool) for one in held)

    if test in ORDERINGS and operand in DATES:
        return any(ORDERINGS[test](moment(one), moment(operand)) for one in held if one in DATES)
    if test in ORDERINGS:
        return any(ORDERINGS[test](one, operand) for one in held if type(one) in (int, float))
    if test == "$exists":
        return operand == (bool(held) if name == "categories" else name in item)
    if test == "$all":
        return bool(operand) and all(map(has, operand))
    found = any(map(has, operand)) if test in ("$in", "$nin") else has(operand)
    return found == (test in ("$eq", "$in"))


def some(random, values):
    return random.sample(values, random.randrange(4))


def random_item(random):
    values = {name: random.choice([*SCALARS, *[some(random, TEXTS)] * 5]) for name in ATTRIBUTES}
    item = {name: values[name] for name in some(random, ATTRIBUTES)}
    return item | {"categories": some(random, CATEGORIES), "created_at": random.choice(DATES)}


def random_filter(random, depth=0):
    if depth < 2 and random.random() < 0.4:
        parts = [random_filter(random, depth + 1) for _ in range(random.randint(1, 2))]
        return {random.choice(["$and", "$or"]): parts}
    name = random.choice([*ATTRIBUTES, "categories", "created_at"])
    values = {"categories": CATEGORIES, "created_at": DATES}.get(name, SCALARS)
    tests = {test: random.choice(values) for test in ("$eq", "$ne")}
    tests |= {test: some(random, values) for test in ("$in", "$nin", "$all")}
    tests["$exists"] = random.random() < 0.5
    if name != "categories":
        bounds = DATES if name == "created_at" else (*NUMBERS, *DATES)
        tests |= {test: random.choice(bounds) for test in ORDERINGS}
    chosen = dict(random.sample([*tests.items()], random.choice([1, 1, 2])))
    return {name: random.choice([chosen, chosen, chosen, tests["$eq"]])}


def as_change(item_id, item):
    attributes = {name: item[name] for name in ATTRIBUTES if name in item}
    created_at = to_microseconds(moment(item["created_at"]))
    return described(
        item_id, None, item["categories"], created_at=created_at, attributes=attributes
    )


def test_a_filter_agrees_with_the_reference_while_items_change():
    random = Random(0)
    items = {f"i{number}": random_item(random) for number in range(40)}
    engine = Engine(pack_community(snapshot_of([as_change(*item) for item in items.items()])))
    kept, sizes = [random_filter(random) for _ in range(60)], set()
    for _ in range(8):
        for query in [*kept, *(random_filter(random) for _ in range(30))]:
            order = random.choice(["best", "trending", "newest", "onboarding"])
            found = listed(engine, n=100, filter=json.dumps(query), order=order)
            assert sorted(found) == sorted(id_ for id_ in items if matches(items[id_], query)), (
                query
            )
            sizes.add(len(found))
        for _ in range(25):
            item_id = f"i{random.randrange(60)}"
            items[item_id] = random_item(random)
            engine.community.apply([as_change(item_id, items[item_id])])
        engine.community.apply([(Kind.ITEM_DELETED, items.popitem()[0], "", None)])
    assert len(sizes) > 30


def test_a_kept_filter_reaches_many_later_items():
    engine = engine_of([described("first", attributes={"price": 30})])
    cheap = '{"price": {"$lt": 20}}'
    assert listed(engine, filter=cheap) == []
    engine.community.apply([described(f"i{n}", attributes={"price": n}) for n in range(500, 0, -1)])
    assert set(listed(engine, n=100, filter=cheap)) == {f"i{n}" for n in range(1, 20)}


def test_a_mask_that_a_thread_builds_misses_no_change_made_meanwhile():
    def priced(numbers, shift=0):
        return [described(f"i{n}", attributes={"price": n + shift}) for n in numbers]

    engine, free = engine_of(priced(range(TESTED_ON_THE_LOOP + 1), 1)), '{"price": 0}'

    async def ask_while_writing():
        asked = [asyncio.create_task(engine.filters.prepare([], free)) for _ in range(3)]
        for number in range(200):
            await asyncio.sleep(0)
            engine.community.apply(priced([number], -number))
        await asyncio.gather(*asked)
        with pytest.raises(InvalidInputError, match="prise"):
            await engine.filters.prepare([], '{"prise": 0}')

    asyncio.run(ask_while_writing())
    assert set(listed(engine, n=300, filter=free)) == {f"i{n}" for n in range(200)}


def test_categories_are_alternatives_and_the_filter_narrows_them():
    engine = engine_of(
        [described(f"{c}{n}", None, [c], attributes={"n": n}) for c in "abc" for n in (1, 2)]
    )
    assert sorted(listed(engine, categories=["a", "c", "x"], filter='{"n": 2}')) == ["a2", "c2"]


def test_a_name_is_refused_for_as_long_as_no_item_has_it():
    engine = Engine(pack_community(snapshot_of([described("film", attributes={"age": 18})])))
    for_children = '{"$or": [{"age": {"$ne": 18}}]}'
    assert listed(engine, filter=for_children) == []
    engine.community.apply([described("film")])
    for _ in range(2):
        with pytest.raises(InvalidInputError, match="no item has the attribute 'age'"):
            listed(engine, filter=for_children)
    engine.community.apply([described("film", attributes={"age": 6})])
    assert listed(engine, filter=for_children) == ["film"]


@pytest.mark.parametrize("is_packed", [True, False])
def test_an_item_without_a_date_dates_from_when_it_was_first_seen(is_packed):
    times = [to_microseconds(moment(date)) for date in DATES]
    changes = [
        described("given", None, ["c"], created_at=times[3]),
        described("rated", None, ["c"]),
        described("posted", None, ["c"]),
        (Kind.RATING, "u", "given", (4, times[0])),
        (Kind.RATING, "u", "rated", (4, times[1])),
        (Kind.EVENT, "u", "viewed", ("view", times[3])),
        (Kind.EVENT, "u", "viewed", ("view", times[0])),
    ]
    engine = Engine(pack_community(snapshot_of(changes))) if is_packed else engine_of(changes)
    assert listed(engine, order="newest") == ["posted", "given", "rated", "viewed"]
    for bound in ('"2021-01-01"', '"20210101"', "1609459200", "1609459200000"):
        old = f'{{"created_at": {{"$lt": {bound}}}}}'
        assert sorted(listed(engine, filter=old)) == ["rated", "viewed"]
        assert listed(engine, filter=old, categories=["c"]) == ["rated"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "Not valid JSON"),
        ('{"a": NaN}', "Not valid JSON"),
        ("[" * 5000, "Not valid JSON"),
        ("[]", "is a JSON object"),
        ('{"a": {"$regex": "x"}}', "is not one of"),
        ('{"$not": {}}', "cannot stand here"),
        ('{"$or": []}', "one or more"),
        ('{"a": {}}', "needs a value"),
        ('{"a": null}', "a value is"),
        ('{"a": ["x"]}', "a value is"),
        ('{"a": {"$in": "x"}}', "takes a list"),
        ('{"a": {"$exists": 1}}', "true or false"),
        ('{"a": {"$gte": "2000"}}', "compares numbers"),
        ('{"a": {"$gte": true}}', "compares numbers"),
        ('{"a": 1' + "0" * 400 + "}", "too large"),
        ('{"categories": 7}', "is a text"),
        ('{"created_at": {"$gt": "2024"}}', "a time is"),
        ('{"$and": [' * 9 + "{}" + "]}" * 9, "at most 8 deep"),
        (json.dumps({"$or": [{"a": n} for n in range(33)]}), "At most 32 comparisons"),
        (json.dumps({"a": {"$all": [*range(33)]}}), "At most 32 comparisons"),
        (json.dumps({"a": {"$in": [*range(1001)]}}), "At most 1000 values"),
        (json.dumps({"a": "x" * 40_000}), "characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_filter_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_filter(text)
