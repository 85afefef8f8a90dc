"""What requests for lists and predictions may hold."""

import json
from collections.abc import Sequence
from operator import itemgetter
from typing import Annotated, Any, Literal, NotRequired, Self, TypedDict

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator, with_config
from pydantic_core import PydanticCustomError

from app.api.schemas import BATCH_LIMIT, LIST_LIMIT, MANY, Read, within_limit
from app.arrays import Scale
from app.data.changes import Change, Kind
from app.data.live import History
from app.records.events import EventType
from app.rules import (
    Id,
    Name,
    Stars,
    Timestamp,
    Weight,
    now_microseconds,
    refuse_off_scale,
    to_microseconds,
)
from app.serving.conditions import parse_filter
from app.serving.options import ListOptions
from app.serving.paging import DEPTH_LIMIT

ROW_LIMIT = 20
CATEGORY_LIMIT = 100

OrderName = Literal["best", "predicted_rating", "trending", "newest", "friends", "onboarding"]


def _as_names(given: Any) -> Any:
    return [] if given is None else [given] if isinstance(given, str) else given


def _as_filter(given: Any) -> str | None:
    """Kept as text, which is the key of the filter's mask."""
    if given is None:
        return None
    try:
        text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        parse_filter(text)
    except (ValueError, RecursionError) as error:
        raise PydanticCustomError("filter", "{cause}", {"cause": str(error)}) from None
    return text


def _filter_of(shape: Any) -> Any:
    return BeforeValidator(_as_filter, json_schema_input_type=shape)


_CATEGORY: Any = Field(
    default_factory=list, max_length=CATEGORY_LIMIT, description="Only items in any of these."
)
_FILTER = Field(
    None,
    description="JSON over `categories`, `created_at` and attributes, with `$eq $ne $in $nin $all"
    ' $gt $gte $lt $lte $exists $and $or`: `{"year": {"$gte": 2000}}`.',
)


class Options(BaseModel):
    """As a URL gives them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    n: int = Field(10, ge=1, le=LIST_LIMIT)
    category: Annotated[list[Name], BeforeValidator(_as_names)] = _CATEGORY
    filter: Annotated[str | None, _filter_of(str | None)] = _FILTER
    exclude: list[str] = Field(
        default_factory=list,
        max_length=BATCH_LIMIT,
        description="Item ids to leave out. Repeat it, or use commas.",
    )
    explain: bool = Field(False, description="Give the reasons for each item.")
    order: OrderName = "best"
    repeats: bool = Field(False, description="Also list items that the user has events with.")
    novelty: float = Field(0, ge=0, le=1, description="Higher favours less popular items.")
    diversity: float = Field(0, ge=0, le=1, description="Higher keeps near-duplicates apart.")
    cursor: str | None = Field(
        None, max_length=6 * DEPTH_LIMIT, description="The `next_cursor` of the page before."
    )

    def for_engine(
        self,
        exclude: Sequence[str],
        name_users: bool,
        candidates: Sequence[str] | None = None,
        similar_to: str | None = None,
    ) -> ListOptions:
        return ListOptions(
            n=self.n,
            categories=self.category,
            filter=self.filter,
            exclude=exclude,
            candidates=candidates,
            similar_to=similar_to,
            order=self.order,
            repeats=self.repeats,
            novelty=self.novelty,
            diversity=self.diversity,
            explain=self.explain,
            name_users=name_users,
            cursor=self.cursor,
        )


class ListQuery(Options, Read):
    pass


class SimilarItemsQuery(ListQuery):
    user_id: Name | None = Field(
        None, description="Leave out what this user has met, and lean to their taste."
    )


class Row(Options):
    """The options as JSON gives them."""

    model_config = ConfigDict(extra="forbid")

    category: Annotated[
        list[Name], BeforeValidator(_as_names, json_schema_input_type=Name | list[Name] | None)
    ] = _CATEGORY
    filter: Annotated[str | None, _filter_of(dict[str, Any] | str | None)] = _FILTER
    exclude: Annotated[list[Id], MANY] = Field(default_factory=list)
    candidates: Annotated[list[Id], MANY] | None = Field(None, description="Rank only these.")
    similar_to: Id | None = Field(None, description="List the items that are like this one.")


@with_config(extra="forbid")
class VisitorRating(TypedDict):
    item_id: Id
    rating: Stars
    timestamp: NotRequired[Timestamp | None]


@with_config(extra="forbid")
class VisitorEvent(TypedDict):
    item_id: Id
    type: EventType
    timestamp: NotRequired[Timestamp | None]


@with_config(extra="forbid")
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


class Visitor(Read):
    """A history that counts for one answer."""

    model_config = ConfigDict(extra="forbid")

    ratings: Annotated[list[VisitorRating], MANY] = Field(
        default_factory=list, description="Used, not stored."
    )
    events: Annotated[list[VisitorEvent], MANY] = Field(
        default_factory=list,
        description="Used, not stored. Without timestamps, the last is the newest.",
    )
    trusts: Annotated[list[_TrustOrId], MANY] = Field(
        default_factory=list, description="Used, not stored."
    )

    def history(self, scale: Scale) -> History | None:
        if refusal := refuse_off_scale(self.ratings, scale, "ratings"):
            raise refusal
        now = now_microseconds()

        def time_of(row: VisitorRating | VisitorEvent, otherwise: int) -> int:
            return otherwise if (given := row.get("timestamp")) is None else to_microseconds(given)

        timed = [
            (time_of(row, now), Kind.RATING, row["item_id"], row["rating"]) for row in self.ratings
        ]
        events = [
            (time_of(row, moment), Kind.EVENT, row["item_id"], row["type"])
            for moment, row in enumerate(self.events, now + 1)
        ]
        changes: list[Change] = [
            (kind, "", item_id, (value, time))
            for time, kind, item_id, value in sorted([*timed, *events], key=itemgetter(0))
        ]
        changes += [
            (Kind.TRUST, "", row["trustee_id"], row.get("weight", 1.0)) for row in self.trusts
        ]
        return changes or None


def _example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class ListRequest(Visitor, Row):
    model_config = _example(ratings=[{"item_id": "7", "rating": 4}], trusts=["42"], n=5)

    user_id: Id | None = Field(None, description="A stored user to start from.")


class PageRequest(Visitor):
    model_config = _example(
        user_id="42", rows=[{"n": 5, "diversity": 0.5}, {"order": "trending"}, {"similar_to": "7"}]
    )

    user_id: Id | None = Field(None, description="A stored user to start from.")
    rows: list[Row] = Field(min_length=1, max_length=ROW_LIMIT, fail_fast=True)


class PairQuery(Read):
    user_id: Name
    item_id: Name


@with_config(extra="forbid")
class AskedPair(TypedDict):
    user_id: NotRequired[Annotated[Id, Field(description="A visitor needs none.")]]
    item_id: Id


class PairsRequest(Visitor):
    model_config = _example(pairs=[{"user_id": "42", "item_id": "7"}])

    pairs: Annotated[list[AskedPair], MANY, BeforeValidator(within_limit)]

    @model_validator(mode="after")
    def _says_whose(self) -> Self:
        user_ids = [pair.get("user_id") for pair in self.pairs]
        if self.ratings or self.events or self.trusts:
            if len(set(user_ids)) > 1:
                raise ValueError("With a visitor's history, all pairs must be of one user")
        elif None in user_ids and not self.model_fields_set & {"ratings", "events", "trusts"}:
            raise ValueError(f"pairs[{user_ids.index(None)}].user_id is required without `ratings`")
        return self
