"""What requests may hold, and its limits."""

from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

from app.rules import Name

BATCH_LIMIT = 10_000
LIST_LIMIT = 1000
INTEGER_LIMIT = 2**31 - 1

PathId = Annotated[
    Name,
    Path(description="Percent-encoded."),
    BeforeValidator(lambda id_: unquote(id_, errors="strict")),
]
PathNumber = Annotated[int, Path(ge=0, le=INTEGER_LIMIT)]


def within_limit(rows: Any) -> Any:
    """Runs before any row is looked at, so that the refusal is quick."""
    if isinstance(rows, list) and len(rows) > BATCH_LIMIT:
        raise PydanticCustomError("too_long", f"At most {BATCH_LIMIT} rows, not {len(rows)}")
    return rows


def _as_rows(body: Any) -> Any:
    return [body] if isinstance(body, dict) else within_limit(body)


MANY = Field(max_length=BATCH_LIMIT, fail_fast=True)


def one_or_many(row: Any) -> BeforeValidator:
    return BeforeValidator(_as_rows, json_schema_input_type=row | Annotated[list[row], MANY])


class Read(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    min_revision: int = Field(0, ge=0, description="Show at least the write with this revision.")


class SimilarQuery(Read):
    n: int = Field(10, ge=1, le=LIST_LIMIT)


class PageQuery(Read):
    n: int = Field(1000, ge=1, le=BATCH_LIMIT)
    cursor: str | None = Field(None, max_length=2000, description="The last `next_cursor`.")


class TrainRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"model": "svd", "params": {"rank": 32}}]}
    )

    model: str | None = Field(None, description="See `GET /models/kinds`. Omit it for the default.")
    params: dict[str, Any] | None = None
