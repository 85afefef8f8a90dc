"""What requests may hold, and its limits."""

from typing import Annotated, Any, Literal, NotRequired
from urllib.parse import unquote

from fastapi import Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, with_config
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.rules import Id, Name, Pair, Stars, Timestamp, Weight
from app.serving.paging import DEPTH_LIMIT

BATCH_LIMIT = 10_000
LIST_LIMIT = 1000
INTEGER_LIMIT = 2**31 - 1

PathId = Annotated[
    Name,
    Path(description="Percent-encoded."),
    BeforeValidator(lambda id_: unquote(id_, errors="strict")),
]
PathNumber = Annotated[int, Path(ge=0, le=INTEGER_LIMIT)]


def _within_limit(rows: Any) -> Any:
    """Runs before any row is looked at, so that the refusal is quick."""
    if isinstance(rows, list) and len(rows) > BATCH_LIMIT:
        raise PydanticCustomError("too_long", f"At most {BATCH_LIMIT} rows, not {len(rows)}")
    return rows


def _as_rows(body: Any) -> Any:
    return [body] if isinstance(body, dict) else _within_limit(body)


MANY = Field(max_length=BATCH_LIMIT, fail_fast=True)


def one_or_many(row: Any) -> BeforeValidator:
    return BeforeValidator(_as_rows, json_schema_input_type=row | Annotated[list[row], MANY])


class Read(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    min_revision: int = Field(0, ge=0, description="Show at least the write with this revision.")


class SimilarQuery(Read):
    n: int = Field(10, ge=1, le=LIST_LIMIT)


class ListQuery(SimilarQuery):
    category: list[Name] = Field([], max_length=100, description="Only items in any of these.")
    exclude: list[str] = Field(
        [], max_length=BATCH_LIMIT, description="Item ids to leave out. Repeat it, or use commas."
    )
    explain: bool = Field(False, description="Give the reasons for each item.")
    order: Literal["best", "predicted_rating"] = "best"
    novelty: float = Field(0, ge=0, le=1, description="Higher favours less popular items.")
    cursor: str | None = Field(
        None, max_length=6 * DEPTH_LIMIT, description="The `next_cursor` of the page before."
    )


@with_config(ConfigDict(extra="forbid"))
class VisitorRating(TypedDict):
    item_id: Id
    rating: Stars
    timestamp: NotRequired[Timestamp | None]


@with_config(ConfigDict(extra="forbid"))
class VisitorTrust(TypedDict):
    trustee_id: Id
    weight: NotRequired[Weight]


_TrustOrId = Annotated[
    VisitorTrust,
    BeforeValidator(
        lambda given: given if isinstance(given, dict) else {"trustee_id": given},
        json_schema_input_type=VisitorTrust | Id,
    ),
]


def _as_names(given: Any) -> Any:
    return [] if given is None else [given] if isinstance(given, str) else given


class ListRequest(ListQuery):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"ratings": [{"item_id": "7", "rating": 4}], "trusts": ["42"], "n": 5}]
        },
    )

    user_id: Id | None = Field(None, description="A stored user to start from.")
    category: Annotated[
        list[Name],
        BeforeValidator(_as_names, json_schema_input_type=Name | list[Name] | None),
        Field(max_length=100),
    ] = []
    exclude: Annotated[list[Id], MANY] = []
    candidates: Annotated[list[Id], MANY] | None = Field(None, description="Rank only these.")
    ratings: Annotated[list[VisitorRating], MANY] = Field([], description="Used, not stored.")
    trusts: Annotated[list[_TrustOrId], MANY] = Field([], description="Used, not stored.")


class PairQuery(Read):
    user_id: Name
    item_id: Name


class PairsRequest(Read):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"pairs": [{"user_id": "42", "item_id": "7"}]}]},
    )

    pairs: Annotated[list[Pair], MANY, BeforeValidator(_within_limit)]


class PageQuery(Read):
    n: int = Field(1000, ge=1, le=BATCH_LIMIT)
    cursor: str | None = Field(None, max_length=2000, description="The last `next_cursor`.")


class TrainRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"model": "svd", "params": {"rank": 32}}]}
    )

    model: str | None = Field(None, description="See `GET /models/kinds`. Omit it for the default.")
    params: dict[str, Any] | None = None
