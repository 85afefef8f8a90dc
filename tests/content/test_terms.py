"""What is read from an item's title, description, categories and attributes."""

import pytest

from app.data.details import pack_details
from app.data.terms import BUCKETS, TERM_LIMIT, Descriptions, read_terms


def terms(title="", categories=(), **details):
    codes = read_terms([(title, pack_details(details), categories)]).codes
    return set((codes % BUCKETS).tolist())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Straße: 2", "STRASSE 2"),
        ("ＰＳ４", "ps4"),
        ("Amélie", "Ame\u0301lie!"),
        ("三体。", "三体"),
    ],
)
def test_case_width_and_punctuation_make_no_difference(one, other):
    assert terms(one) == terms(other) != set()


def test_a_word_is_found_inside_unspaced_text_and_across_fields():
    assert terms(description="黑暗森林") < terms(description="三体之黑暗森林是续集")
    assert terms(description="lantern") < terms("Old lantern")


def test_attributes_are_told_apart_by_name_and_near_numbers_meet():
    assert not terms(attributes={"colour": "red"}) & terms(attributes={"wine": "red"})
    assert terms(attributes={"tags": ["a"]}) < terms(attributes={"tags": ["b", "a"]})
    assert terms(attributes={"price": 19.5}) & terms(attributes={"price": 21})
    assert not terms(attributes={"price": 19.5}) & terms(attributes={"price": 900})


def test_the_largest_item_is_cut_short_and_leaves_its_neighbours_whole():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 10_000)))
    huge = pack_details({"description": text, "attributes": {"a": list(text[:100]), "b": "ﷺ"}})
    found = Descriptions(["", text[:1000], "?!", "tent 🏕"], ["", huge, "", ""], [[]] * 4).terms
    assert found.starts[:4].tolist() == [0, 0, TERM_LIMIT, TERM_LIMIT]
    assert set((found.codes[TERM_LIMIT:] % BUCKETS).tolist()) == terms("tent 🏕")
