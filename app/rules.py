"""What a valid rating, edge, item or dismissal is, whether it comes by HTTP or from a file."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.arrays import Scale
from app.errors import InvalidInputError

ID_LENGTH_LIMIT = 256
TITLE_LENGTH_LIMIT = 1000
CATEGORY_COUNT_LIMIT = 50
CLOCK_SKEW_SECONDS = 300
CATEGORY_SEPARATOR = "|"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND


def now_microseconds() -> int:
    return time.time_ns() // 1000


def off_scale_message(rating: float, scale: Scale) -> str:
    return f"{rating:.15g} is off the rating scale, {scale.low:g} to {scale.high:g}"


def refuse_off_scale(
    rows: Sequence[Mapping[str, Any]], scale: Scale, field: str = ""
) -> InvalidInputError | None:
    for position, row in enumerate(rows):
        if not scale.low <= row["rating"] <= scale.high:
            message = off_scale_message(row["rating"], scale)
            return InvalidInputError(f"{field}[{position}].rating: {message}")
    return None


def _whole_number_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _plausible_time(moment: datetime) -> datetime:
    microseconds = to_microseconds(moment)
    if microseconds > now_microseconds() + CLOCK_SKEW_SECONDS * 1_000_000:
        raise PydanticCustomError("timestamp_in_future", "The timestamp is in the future")
    if moment.year < 1900:
        raise PydanticCustomError("timestamp_too_old", "The timestamp is before 1900")
    return moment


# Postgres cannot store NUL in text.
Name = Annotated[str, Field(min_length=1, max_length=ID_LENGTH_LIMIT, pattern=r"^[^\x00]*$")]
Id = Annotated[Name, BeforeValidator(_whole_number_as_text, json_schema_input_type=Name | int)]
Title = Annotated[str, Field(max_length=TITLE_LENGTH_LIMIT, pattern=r"^[^\x00]*$")]
# Files separate categories with a bar, so one that held a bar could not be exported.
Category = Annotated[str, Field(min_length=1, max_length=ID_LENGTH_LIMIT, pattern=r"^[^\x00|]*$")]
Stars = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Weight = Annotated[float, Field(strict=True, gt=0, le=1, allow_inf_nan=False)]
Timestamp = Annotated[
    datetime,
    BeforeValidator(lambda value: value, json_schema_input_type=datetime | float),
    AfterValidator(_plausible_time),
    Field(description="ISO 8601 (UTC if no zone is given), or epoch seconds or milliseconds."),
]

_NO_OTHER_FIELDS = ConfigDict(extra="forbid")


@with_config(_NO_OTHER_FIELDS)
class Pair(TypedDict):
    user_id: Id
    item_id: Id


@with_config(_NO_OTHER_FIELDS)
class Rating(Pair):
    rating: Stars
    timestamp: NotRequired[Timestamp | None]


@with_config(_NO_OTHER_FIELDS)
class Edge(TypedDict):
    truster_id: Id
    trustee_id: Id
    weight: NotRequired[Weight]


@with_config(_NO_OTHER_FIELDS)
class Item(TypedDict):
    item_id: Id
    title: NotRequired[Title | None]
    categories: NotRequired[Annotated[list[Category], Field(max_length=CATEGORY_COUNT_LIMIT)]]
    available: NotRequired[Annotated[bool, Field(strict=True)]]


def _no_self_trust(edge: Edge) -> Edge:
    if edge["truster_id"] == edge["trustee_id"]:
        raise PydanticCustomError("self_trust", "trustee_id must differ from truster_id")
    return edge


EdgeToAnother = Annotated[Edge, AfterValidator(_no_self_trust)]
