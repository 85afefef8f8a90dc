from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.data.factorize import SEPARATOR, Factorized, factorize
from app.records import BLOCKS, EVENTS, RATINGS, TRUST
from app.store import columns
from app.store.tables import table_of
from app.store.writes import DeleteUser, commit_writes
from tests.support.records import edge, event, rating, stored, write

IDS = ["7", "007", "7.0", "1e3", "a,b", "ÿ", "寿司🍣", " ", "\\x00", "\n", "x" * 256]


def cells(column):
    if isinstance(column, Factorized):
        return [column.distinct[code] for code in column.codes]
    return column.tolist()


@given(st.lists(st.text("abÿ🍣", max_size=3), min_size=1, max_size=200))
def test_factorizing_gives_each_distinct_text_one_code(texts):
    found = factorize(bytes([SEPARATOR]).join(text.encode() for text in texts))
    assert found.distinct == list(dict.fromkeys(texts))
    assert cells(found) == texts


@pytest.mark.parametrize("record", [RATINGS, EVENTS, TRUST, BLOCKS], ids=lambda one: one.name)
def test_columns_read_in_chunks_hold_the_table_s_rows(database, monkeypatch, record):
    monkeypatch.setattr(columns, "CHUNK_ROWS", 7)
    monkeypatch.setattr(columns, "CHUNK_PAGES", 1)
    draw = Random(1).choice
    times = ["1901-01-01", 0, "2020-02-03T04:05:06.000007"]
    pairs = [(first, second) for first in IDS for second in IDS if first != second]
    rows = {
        RATINGS: [rating(*pair, draw([1, 3.7, 5]), draw(times)) for pair in pairs],
        EVENTS: [event(*pair, draw(IDS[:4]), draw(times)) for pair in pairs * 3],
        TRUST: [edge(*pair) | {"weight": draw([1, 0.1, 1e-60])} for pair in pairs],
        BLOCKS: [],
    }
    write(database, record, *rows[record])
    commit_writes(database, [DeleteUser("7.0")])
    with database.reading() as connection:
        chunks = list(columns.read_columns(connection, table_of(record)))
    found = [row for chunk in chunks for row in zip(*map(cells, chunk), strict=True)]
    assert sorted(found) == stored(database, record)
    assert (len(chunks) > 1) == bool(rows[record])
