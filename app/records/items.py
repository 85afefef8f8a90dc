"""An item's entry in the catalogue. A field that is left out keeps its value."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    with_config,
)
from pydantic_core import PydanticCustomError, from_json

from app.data.changes import Kind
from app.records.spec import ITEM_ID, Column, Record, Values
from app.rules import CATEGORY_SEPARATOR, ID_LENGTH_LIMIT, NO_NUL, Id, Timestamp, to_microseconds

TITLE_LENGTH_LIMIT = 1000
DESCRIPTION_LENGTH_LIMIT = 10_000
CATEGORY_COUNT_LIMIT = 50
ATTRIBUTE_COUNT_LIMIT = 50
ATTRIBUTE_NAME_LIMIT = 64
ATTRIBUTE_TEXT_LIMIT = 1000
ATTRIBUTE_LIST_LIMIT = 100
EXACT_INTEGER_LIMIT = 2**53  # filters compare numbers as doubles
FILTER_FIELDS = ("categories", "created_at")  # which share one namespace with attributes


def _not_reserved(name: str) -> str:
    if name in FILTER_FIELDS or name.startswith("$"):
        reserved = " or ".join(FILTER_FIELDS)
        message = f"An attribute's name cannot start with $, or be {reserved}"
        raise PydanticCustomError("attribute_name", message)
    return name


def _one_complaint(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    """A union would otherwise complain once for each of its members."""
    try:
        return validate(value)
    except ValidationError:
        raise PydanticCustomError(
            "attribute_value",
            f"An attribute is a text of at most {ATTRIBUTE_TEXT_LIMIT} characters without NUL, "
            f"a list of at most {ATTRIBUTE_LIST_LIMIT} such texts, a boolean, or a number "
            "between -2^53 and 2^53",
        ) from None


def _few_attributes(given: object) -> object:
    """Runs before any attribute is looked at, so that the refusal is quick."""
    if isinstance(given, dict) and len(given) > ATTRIBUTE_COUNT_LIMIT:
        message = f"At most {ATTRIBUTE_COUNT_LIMIT} attributes, not {len(given)}"
        raise PydanticCustomError("too_long", message)
    return given


Title = Annotated[str, Field(max_length=TITLE_LENGTH_LIMIT, pattern=NO_NUL)]
Description = Annotated[str, Field(max_length=DESCRIPTION_LENGTH_LIMIT, pattern=NO_NUL)]
# Files separate categories with a bar, so one that held a bar could not be exported.
Category = Annotated[str, Field(min_length=1, max_length=ID_LENGTH_LIMIT, pattern=r"^[^\x00|]*$")]
Categories = Annotated[list[Category], Field(max_length=CATEGORY_COUNT_LIMIT, fail_fast=True)]
AttributeName = Annotated[
    str,
    Field(min_length=1, max_length=ATTRIBUTE_NAME_LIMIT, pattern=NO_NUL),
    AfterValidator(_not_reserved),
]
_Text = Annotated[str, Field(max_length=ATTRIBUTE_TEXT_LIMIT, pattern=NO_NUL)]
AttributeValue = Annotated[
    StrictBool
    | Annotated[StrictInt, Field(gt=-EXACT_INTEGER_LIMIT, lt=EXACT_INTEGER_LIMIT)]
    | Annotated[StrictFloat, Field(gt=-EXACT_INTEGER_LIMIT, lt=EXACT_INTEGER_LIMIT)]
    | _Text
    | Annotated[list[_Text], Field(max_length=ATTRIBUTE_LIST_LIMIT, fail_fast=True)],
    WrapValidator(_one_complaint),
]
Attributes = Annotated[
    dict[AttributeName, AttributeValue],
    Field(max_length=ATTRIBUTE_COUNT_LIMIT),
    BeforeValidator(_few_attributes),
]


@with_config(extra="forbid")
class Item(TypedDict):
    item_id: Id
    title: NotRequired[Title | None]
    categories: NotRequired[Categories]
    available: NotRequired[StrictBool]
    description: NotRequired[Description | None]
    created_at: NotRequired[Timestamp | None]
    attributes: NotRequired[Attributes]


class StoredItem(TypedDict):
    item_id: str
    title: str | None
    categories: list[str]
    available: bool
    description: str | None
    created_at: datetime
    attributes: dict[str, bool | int | float | str | list[str]]


def split_categories(joined: str) -> list[str]:
    return joined.split(CATEGORY_SEPARATOR) if joined else []


def attributes_text(attributes: Mapping[str, Any]) -> str:
    """Canonical, so that equal attributes are equal text."""
    return json.dumps(attributes, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def undescribed(now: int) -> Values:
    """The values of an item about which nothing has been said."""
    return (None, "", True, None, None, now, "{}")


def _merge(row: Item, stored: Values | None, now: int) -> Values:
    title, categories, available, description, created_at, described_at, attributes = (
        stored or undescribed(now)
    )
    if "categories" in row:
        categories = CATEGORY_SEPARATOR.join(dict.fromkeys(row["categories"]))
    if "created_at" in row:
        created_at = row["created_at"] and to_microseconds(row["created_at"])
    return (
        row.get("title", title) or None,
        categories,
        row.get("available", bool(available)),
        row.get("description", description) or None,
        created_at,
        described_at,
        attributes_text(row["attributes"]) if "attributes" in row else attributes,
    )


def _logged(values: Values) -> dict[str, Any]:
    title, categories, available, description, created_at, described_at, attributes = values
    return {
        "title": title,
        "categories": split_categories(categories),
        "available": bool(available),
        "description": description,
        "created_at": created_at,
        "described_at": described_at,
        "attributes": from_json(attributes),
    }


ITEMS = Record(
    name="items",
    summary="Describes items. A field that is left out keeps its value.",
    example={
        "item_id": "7",
        "title": "Salt and Tide",
        "categories": ["Drama"],
        "attributes": {"year": 1998},
    },
    kind=Kind.ITEM,
    row=Item,
    stored=StoredItem,
    key=(ITEM_ID,),
    values=(
        Column("title", nullable=True),
        Column("categories"),  # distinct names, joined by bars
        Column("available", bool),
        Column("description", nullable=True),
        Column("created_at", int, nullable=True, is_time=True),  # only if the site gave one
        Column("described_at", int, is_time=True),  # the first time
        Column("attributes"),
    ),
    merge=_merge,
    logged=_logged,
)
