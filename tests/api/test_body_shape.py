import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.api import bodies
from app.errors import InvalidInputError

TEXTS = st.text('{}[]:,"\\a1é', max_size=6)
DOCUMENTS = st.recursive(
    TEXTS | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(TEXTS, inner, max_size=5),
)


def most_fields(value):
    if isinstance(value, dict):
        return max(len(value), most_fields([*value.values()]))
    return max(map(most_fields, value), default=0) if isinstance(value, list) else 0


@given(DOCUMENTS)
def test_fields_are_counted_as_a_parser_would(document):
    body, most = json.dumps(document, ensure_ascii=False).encode(), most_fields(document)
    with patch.object(bodies, "FIELD_LIMIT", most):
        bodies.check_shape(body)
    with patch.object(bodies, "FIELD_LIMIT", most - 1), pytest.raises(InvalidInputError):
        bodies.check_shape(body)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"[" * 300_000, "arrays and objects"),
        (b"[" + b"0," * 1_000_001, "values"),
        (b":" * 3_000_000, "values"),
        (b"[" + b"9" * 4000 + b"]", "digits"),
        ("[]".encode("utf-16"), "UTF-8"),
    ],
    ids=range(5),
)
def test_a_costly_shape_is_named(body, named):
    with pytest.raises(InvalidInputError, match=named):
        bodies.check_shape(body)


def test_a_full_batch_of_rich_items_passes():
    item = {
        "item_id": "1",
        "title": '{"[,:' * 20 + "9" * 600,
        "categories": ["c"] * 50,
        "attributes": {f"a{number}": ["x", "y"] for number in range(10)},
    }
    bodies.check_shape(json.dumps([item] * 10_000).encode())
