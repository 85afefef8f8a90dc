"""What is kept of an item besides its title and categories, as one JSON text."""

from collections.abc import Mapping
from typing import Any, TypedDict

from pydantic_core import from_json, to_json


class Details(TypedDict, total=False):
    description: str
    created_at: int  # microseconds, if the site gave it
    described_at: int  # when the item was first posted
    attributes: dict[str, str | float | bool | list[str]]


def pack_details(item: Mapping[str, Any]) -> str:
    given = {name: item[name] for name in Details.__annotations__ if item.get(name) is not None}
    return to_json(given).decode() if given else ""


def unpack_details(text: str) -> Details:
    details: Details = from_json(text or "{}")
    return details
