"""Each kind of record as a file, and what people call its columns."""

import re
from itertools import product
from typing import NamedTuple

from app import records


class Kind(NamedTuple):
    record: records.Record
    # For each column, its spellings in tiers. A header in an earlier tier beats one in a later.
    spellings: dict[str, tuple[set[str], ...]]
    required: tuple[str, ...]
    standard: tuple[str, ...]  # the order without a header
    number: str | None = None  # the column that tells data from words
    # A column that is left out may change a row's meaning if it varies and has such a name,
    telling_names: frozenset[str] = frozenset()
    telling_cells: str | None = None  # or if a cell matches this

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


def _telling(words: str) -> frozenset[str]:
    return frozenset(_names("- is", f"deleted removed {words}", "- at"))


_PEOPLE = "user customer member reviewer rater reader account profile person visitor"
_THINGS = "item movie film book product article song track game anime recipe business video show"
_USER = (_names(_PEOPLE, "id") | {"uid"}, _names(_PEOPLE) | {"username"})
_ITEM_IDS = _names(_THINGS, "id") | {"iid"}
_ITEM_CODES = _names("isbn isbn10 isbn13 asin sku")
_PAIR = {"user_id": _USER, "item_id": (_ITEM_IDS, _names(_THINGS) | _ITEM_CODES)}
_TIMES = (
    _names("timestamp", "- ms utc"),
    _names("unixreview unix", "time timestamp"),
    _names("- rating review rated event order", "time date datetime timestamp")
    | _names("rated reviewed created updated modified occurred", "- at on")
    | _names("ts epoch when"),
)
_SOURCES = "source src from fromnode fromuser sourceuser"
_TARGETS = "target dst to tonode touser targetuser"
_TRUSTEES = "trustee trusted trusts followee followed following follows friend"
_EDGE_WORDS = "sign polarity rating vote label type kind relation relationship status state active"

RATINGS = Kind(
    records.RATINGS,
    {
        **_PAIR,
        "rating": (
            _names(f"- user review star {_THINGS}", "rating ratings stars score", "- value"),
            _names("overall"),
            _names("value rate grade vote"),
        ),
        "timestamp": _TIMES,
    },
    required=("user_id", "item_id", "rating"),
    standard=("user_id", "item_id", "rating", "timestamp"),
    number="rating",
    telling_names=_telling("scale outof maxrating aspect criterion"),
)
EVENTS = Kind(
    records.EVENTS,
    {
        **_PAIR,
        "type": (
            _names("event action behavior behaviour interaction activity feedback", "type name"),
            _names("type event action behavior behaviour interaction activity"),
        ),
        "timestamp": _TIMES,
    },
    required=("user_id", "item_id", "type"),
    standard=("user_id", "item_id", "type", "timestamp"),
    telling_names=_telling(
        "label click clicked liked purchased bought cancelled refunded returned"
    ),
)
TRUST = Kind(
    records.TRUST,
    {
        # A plain `user_id` is whichever end the other header leaves open.
        "truster_id": (_names(f"truster trustor follower {_SOURCES}", "- id userid"), *_USER),
        "trustee_id": (_names(f"{_TRUSTEES} {_TARGETS}", "- id user userid"), *_USER),
        "weight": (
            _names("- trust", "weight"),
            _names("- trust", "value strength score level") | {"trust"},
        ),
    },
    required=("truster_id", "trustee_id"),
    standard=("truster_id", "trustee_id", "weight"),
    number="weight",
    telling_names=_telling(f"{_EDGE_WORDS} accepted approved pending blocked muted distrust"),
    telling_cells=r"[-−][\d.,]*[1-9][\d.,]*|distrusts?|block(s|ed)?|muted?|foe|enemy|negative"
    "|unfollow(ed)?|pending|rejected|declined",
)
BLOCKS = Kind(
    records.BLOCKS,
    {
        "user_id": (_names(f"blocker {_SOURCES}", "- id userid"), *_USER),
        "blocked_id": (_names(f"blocked blockee muted {_TARGETS}", "- id user userid"),),
    },
    required=("user_id", "blocked_id"),
    standard=("user_id", "blocked_id"),
    telling_names=_telling(f"{_EDGE_WORDS} weight trust value score"),
    telling_cells="trusts?|follow(s|ing)?|friend|unblock(ed)?",
)
DISMISSALS = Kind(
    records.DISMISSALS,
    {**_PAIR},
    required=("user_id", "item_id"),
    standard=("user_id", "item_id"),
    telling_names=_telling("rating label liked dismissed hidden type event eventtype action"),
)
ITEMS = Kind(
    records.ITEMS,
    {
        "item_id": (_ITEM_IDS, _ITEM_CODES | {"id"}, _names(_THINGS)),
        "title": (_names(f"- {_THINGS}", "title"), _names(f"- {_THINGS}", "name")),
        "categories": (
            _names(f"- {_THINGS}", "categories category genres genre", "- name names"),
            _names("tags labels"),
        ),
        "available": (_names("- is", "available"), _names("- is", "instock active")),
        "description": (_names(f"- {_THINGS}", "description"),),
        "created_at": (_names("createdat"), _names("created createdon addedat dateadded")),
        "described_at": (_names("describedat"),),
        "attributes": (_names("attributes"),),
    },
    required=("item_id",),
    standard=("item_id", "title", "categories"),
)
KINDS = {kind.record.name: kind for kind in (RATINGS, EVENTS, TRUST, BLOCKS, DISMISSALS, ITEMS)}


def kind_of_one_type(kind: Kind) -> Kind:
    """For a file of events whose type is given once for all."""
    return kind._replace(required=kind.required[:2], standard=(*kind.required[:2], "timestamp"))
