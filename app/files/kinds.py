"""The three kinds of file, and what people call their columns."""

import re
from itertools import product
from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    # For each column, its spellings in tiers. A header in an earlier tier beats one in a later.
    spellings: dict[str, tuple[set[str], ...]]
    key: tuple[str, ...]
    required: tuple[str, ...]
    standard: tuple[str, ...]  # the order without a header
    number: str | None  # the column that tells data from words

    def tier(self, column: str, header: str) -> int | None:
        plain = plain_name(header)
        return next((at for at, some in enumerate(self.spellings[column]) if plain in some), None)

    def columns_for(self, header: str) -> list[str]:
        return [column for column in self.spellings if self.tier(column, header) is not None]


def plain_name(header: str) -> str:
    """Without case, punctuation, a unit in brackets, or a type as in `user_id:token`."""
    return re.sub(r"(?<=.)[(\[].*|:(token|float).*|[\W_]", "", header[:200].casefold())


def _names(*parts: str) -> set[str]:
    """Every way to join one word of each part. A dash is the empty word."""
    return {"".join(words).replace("-", "") for words in product(*map(str.split, parts))}


_PEOPLE = "user customer member reviewer rater reader account profile person"
_THINGS = "item movie film book product article song track game anime recipe business video show"
_USER = (_names(_PEOPLE, "id") | {"uid"}, _names(_PEOPLE) | {"username"})
_ITEM_IDS = _names(_THINGS, "id") | {"iid"}
_ITEM_CODES = _names("isbn isbn10 isbn13 asin sku")
_TIMES = _names(
    "- rating review rated unixreview unix event", "time date datetime timestamp"
) | _names("rated reviewed created updated modified", "- at on")
_TRUSTERS = "truster trustor follower source src from fromnode fromuser sourceuser"
_TRUSTEES = (
    "trustee trusted trusts followee followed following follows friend target dst to tonode touser "
    "targetuser trusteduser followeduser"
)

RATINGS = Kind(
    "ratings",
    {
        "user_id": _USER,
        "item_id": (_ITEM_IDS, _names(_THINGS) | _ITEM_CODES),
        "rating": (
            _names(f"- user review star {_THINGS}", "rating ratings stars score", "- value"),
            _names("overall value rate grade vote"),
        ),
        "timestamp": (_names("timestamp", "- ms utc"), _TIMES | _names("ts epoch when")),
    },
    key=("user_id", "item_id"),
    required=("user_id", "item_id", "rating"),
    standard=("user_id", "item_id", "rating", "timestamp"),
    number="rating",
)
TRUST = Kind(
    "trust",
    {
        # A plain `user_id` is whichever end the other header leaves open.
        "truster_id": (_names(_TRUSTERS, "- id userid"), *_USER),
        "trustee_id": (_names(_TRUSTEES, "- id userid"), *_USER),
        "weight": (
            _names("- trust", "weight"),
            _names("- trust", "value strength score level") | {"trust"},
        ),
    },
    key=("truster_id", "trustee_id"),
    required=("truster_id", "trustee_id"),
    standard=("truster_id", "trustee_id", "weight"),
    number="weight",
)
ITEMS = Kind(
    "items",
    {
        "item_id": (_ITEM_IDS, _ITEM_CODES | {"id"}, _names(_THINGS)),
        "title": (_names(f"- {_THINGS}", "title"), _names(f"- {_THINGS}", "name")),
        "categories": (
            _names(f"- {_THINGS}", "categories category genres genre", "- name names"),
            _names("tags labels"),
        ),
        "available": (_names("- is", "available"), _names("- is", "instock active")),
    },
    key=("item_id",),
    required=("item_id",),
    standard=("item_id", "title", "categories"),
    number=None,
)
KINDS = {kind.name: kind for kind in (RATINGS, TRUST, ITEMS)}
