import json
from datetime import UTC, datetime, timedelta

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from app import rules
from app.arrays import Scale
from app.errors import InvalidInputError
from app.files import source
from app.files.times import Times
from app.records import ITEMS, RATINGS, TRUST

AFTERNOON = rules.to_microseconds(datetime(2024, 1, 31, 15, 30))
TIMESTAMP = TypeAdapter(rules.Timestamp)


@pytest.mark.parametrize(
    "cell",
    [
        "1706715000",
        "1706715000000",
        "1706715000.0",
        "1,706,715,000",
        "2024-01-31T15:30:00Z",
        "2024-01-31 17:30:00+02",
        "2024-01-31 15:30:00 UTC",
        "2024/1/31 15:30",
        "20240131153000",
        "31.01.2024 15:30",
        "1/31/24 3:30 PM",
        "31-Jan-2024 15:30",
        "January 31, 2024 3:30pm",
        "Wed, 31 Jan 2024 10:30:00 -0500",
        "45322,645833333",
    ],
)
def test_spellings_of_one_moment(read, cell):
    assert read(f"a;b;3;{cell}\n") == [("a", "b", 3.0, AFTERNOON)]


@pytest.mark.parametrize("cell", ["soon", "31/02/2024", "1.70672E+09", "3000-01-01", "9" * 30])
def test_bad_times(read, cell):
    with pytest.raises(InvalidInputError, match="line 1: timestamp"):
        read(f"a;b;3;{cell}\n")


def test_day_or_month_first_is_proven_by_any_row_or_else_asked_for(read, monkeypatch):
    monkeypatch.setattr(source, "PIECE_SIZE", 50)
    doubtful = "".join(f"a,{n},3,01/02/2024\n" for n in range(300))
    february, january = (rules.to_microseconds(datetime(2024, *day)) for day in [(2, 1), (1, 2)])
    assert read(doubtful + "b,1,3,13/02/2024")[0][3] == february
    assert read(doubtful + "b,1,3,02/13/2024")[0][3] == january
    assert read(doubtful, dates="month-first")[0][3] == january
    for content in (doubtful, doubtful + "b,1,3,13/02/2024\nb,2,3,02/13/2024"):
        with pytest.raises(InvalidInputError, match="--dates day-first"):
            read(content)


def test_small_numbers_can_be_declared_epoch_seconds(read):
    assert read("a,b,3,45000", dates="epoch")[0][3] == 45_000_000_000


def test_a_comma_that_may_mark_thousands_is_refused(read):
    assert read("a;b;1,250") == [("a", "b", 1.25)]
    with pytest.raises(InvalidInputError, match="thousands"):
        read("a;b;1,250", scale=Scale(0, 5000))


@given(
    st.integers(-(10**10), 3 * 10**12)
    | st.sampled_from([2 * 10**10, 2 * 10**10 + 1, 10**15, 2**63 - 1, 2**70])
    | st.datetimes(datetime(1800, 1, 1), timezones=st.sampled_from([None, UTC])).map(str)
)
def test_times_agree_with_http(value):
    times, faults = Times("epoch", [], list).read(pyarrow.array([str(value)]))
    try:
        expected = rules.to_microseconds(TIMESTAMP.validate_python(value))
    except ValidationError:
        assert faults
    else:
        assert (times.tolist(), faults) == ([expected], {})


SOON = (datetime.now(UTC) + timedelta(seconds=200)).isoformat()
BASES = {
    "ratings": (RATINGS.row, {"user_id": "u", "item_id": "i", "rating": 3}),
    "trust": (TRUST.row, {"truster_id": "u", "trustee_id": "v"}),
    "items": (ITEMS.row, {"item_id": "i"}),
}


@pytest.mark.parametrize(
    ("kind", "field", "good", "bad"),
    [
        ("ratings", "user_id", ["é" * 256, " ", 7], ["", "é" * 257, "a\0", None]),
        ("ratings", "item_id", ["a"], [True, ["a"], {"$oid": "a"}]),
        ("ratings", "rating", [1, 4.999], [float("nan"), float("inf"), None, True, "1_0"]),
        ("ratings", "timestamp", [None, SOON, "1900-01-01"], ["1899-12-31", "2999-01-01"]),
        ("trust", "weight", [1, 1e-9], [0, -1, 1.01]),
        ("items", "title", [None, "t" * 1000], ["t" * 1001, "\0"]),
        ("items", "categories", [[], ["c"] * 50], [["c"] * 51, ["a|b"], ["c" * 257], ["\0"]]),
        ("items", "available", [True, False], ["perhaps"]),
    ],
)
def test_files_and_http_accept_and_refuse_the_same(read, kind, field, good, bad):
    rule, base = BASES[kind]
    for value in good:
        TypeAdapter(rule).validate_python(base | {field: value})
        assert len(read(json.dumps(base | {field: value}), kind)) == 1
    for value in bad:
        with pytest.raises(ValidationError):
            TypeAdapter(rule).validate_python(base | {field: value})
        with pytest.raises(InvalidInputError, match=f"line 1: {field}"):
            read(json.dumps(base | {field: value}), kind)
