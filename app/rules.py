"""What a valid id, number or time is, whether it comes by HTTP or from a file."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, with_config
from pydantic_core import PydanticCustomError

from app.arrays import Scale
from app.errors import InvalidInputError

ID_LENGTH_LIMIT = 256
CLOCK_SKEW_SECONDS = 300
# For this long, a write that repeats an earlier one is taken for its retry.
RETRY_SECONDS = 600
CATEGORY_SEPARATOR = "|"
NO_NUL = r"^[^\x00]*$"  # Postgres cannot store it in text

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Ten digits are left to be epoch seconds.
_DATE_DIGITS = re.compile(r"(?!\d{10}$)(19|20)(\d\d){1,6}")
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


def _compact_date(value: object) -> object:
    """As a count since the epoch, "20240131" would be a moment in 1970."""
    if not isinstance(value, str) or not _DATE_DIGITS.fullmatch(value):
        return value
    if len(value) in (8, 14):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{value[:8]}T{value[8:]:0<6}")
    message = "The timestamp looks like a date, but is not a whole one; write it as ISO 8601"
    raise PydanticCustomError("timestamp_unclear", message)


def _plausible_time(moment: datetime) -> datetime:
    microseconds = to_microseconds(moment)
    if microseconds > now_microseconds() + CLOCK_SKEW_SECONDS * 1_000_000:
        raise PydanticCustomError("timestamp_in_future", "The timestamp is in the future")
    if moment.year < 1900:
        raise PydanticCustomError("timestamp_too_old", "The timestamp is before 1900")
    return moment


Name = Annotated[str, Field(min_length=1, max_length=ID_LENGTH_LIMIT, pattern=NO_NUL)]
Id = Annotated[Name, BeforeValidator(_whole_number_as_text, json_schema_input_type=Name | int)]
Stars = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Weight = Annotated[float, Field(strict=True, gt=0, le=1, allow_inf_nan=False)]
Moment = Annotated[
    datetime, BeforeValidator(_compact_date, json_schema_input_type=datetime | float)
]
Timestamp = Annotated[
    Moment,
    AfterValidator(_plausible_time),
    Field(description="ISO 8601 (UTC if no zone is given), or epoch seconds or milliseconds."),
]


@with_config(extra="forbid")
class Pair(TypedDict):
    user_id: Id
    item_id: Id
