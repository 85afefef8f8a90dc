"""The records that have no time: trust and blocks between users, and dismissals of items."""

from typing import Annotated, NotRequired, TypedDict

from pydantic import AfterValidator, with_config
from pydantic_core import PydanticCustomError

from app.data.changes import Kind
from app.records.spec import ITEM_ID, USER_ID, Column, Record, Row
from app.rules import Id, Pair, Weight


@with_config(extra="forbid")
class Edge(TypedDict):
    truster_id: Id
    trustee_id: Id
    weight: NotRequired[Weight]


@with_config(extra="forbid")
class Block(TypedDict):
    user_id: Id
    blocked_id: Id


class StoredEdge(TypedDict):
    trustee_id: str
    weight: float


class StoredBlock(TypedDict):
    blocked_id: str


class StoredDismissal(TypedDict):
    item_id: str


def _two_people(first: str, second: str, error_type: str) -> AfterValidator:
    def check(row: Row) -> Row:
        if row[first] == row[second]:
            raise PydanticCustomError(error_type, f"{second} must differ from {first}")
        return row

    return AfterValidator(check)


TRUST = Record(
    name="trust",
    summary="Stores that one user trusts or follows another.",
    example={"truster_id": "42", "trustee_id": "43", "weight": 1},
    kind=Kind.TRUST,
    row=Annotated[Edge, _two_people("truster_id", "trustee_id", "self_trust")],
    stored=StoredEdge,
    key=(Column("truster_id", refers="user"), Column("trustee_id", refers="user")),
    values=(Column("weight", float),),
    merge=lambda row, _stored, _now: (row.get("weight", 1.0),),
    logged=lambda values: values[0],
)
BLOCKS = Record(
    name="blocks",
    summary="Stores that one user blocks another. It outranks a trust edge between the two.",
    example={"user_id": "42", "blocked_id": "44"},
    kind=Kind.BLOCK,
    row=Annotated[Block, _two_people("user_id", "blocked_id", "self_block")],
    stored=StoredBlock,
    key=(USER_ID, Column("blocked_id", refers="user")),
)
DISMISSALS = Record(
    name="dismissals",
    summary="Keeps an item that was seen or is unwanted out of a user's lists.",
    example={"user_id": "42", "item_id": "8"},
    kind=Kind.DISMISSAL,
    row=Pair,
    stored=StoredDismissal,
    key=(USER_ID, ITEM_ID),
)
