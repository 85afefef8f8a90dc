"""What the engine answers with. The API sends these as they are."""

from typing import Annotated, NotRequired, TypedDict

from pydantic import Field

ModelVersion = Annotated[int | None, Field(description="Null until a model has been trained.")]
Interval = Annotated[
    list[float], Field(min_length=2, max_length=2, description="Holds 90% of real ratings.")
]


class NamedItem(TypedDict):
    item_id: str
    title: str | None


class Reason(TypedDict):
    kind: str
    text: str
    weight: Annotated[float, Field(description="How far this raised the score.")]
    items: NotRequired[Annotated[list[NamedItem], Field(description="The items that it names.")]]
    count: NotRequired[Annotated[int, Field(description="Trusted people who liked the item.")]]
    users: NotRequired[Annotated[list[str], Field(description="Only if the operator allows it.")]]


class ListedItem(NamedItem):
    score: Annotated[float, Field(description="Orders this list, and means nothing outside it.")]
    predicted_rating: Annotated[float | None, Field(description="Null on a site without ratings.")]
    reasons: NotRequired[list[Reason]]


class Assignment(TypedDict):
    name: str
    variant: str


class Listing(TypedDict):
    user_id: str | None
    model_version: ModelVersion
    strategy: str
    items: list[ListedItem]
    next_cursor: Annotated[str | None, Field(description="Send as `cursor` for the next page.")]
    experiment: NotRequired[Assignment]


class Prediction(TypedDict):
    user_id: str | None
    item_id: str
    predicted_rating: float
    interval: Interval
    basis: str
    rating: NotRequired[Annotated[float, Field(description="What the user gave it, if anything.")]]


class ScoredUser(TypedDict):
    user_id: str
    score: float
