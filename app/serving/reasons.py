"""Reasons in words."""

from collections.abc import Sequence

from app.serving.answers import NamedItem

_PHRASES = {
    "own_ratings": "It fits what you have rated",
    "trust_network": "It is picked by people in your trust network",
    "recent_actions": "It follows on from what you did lately",
    "trending": "It is trending",
    "popularity": "It is popular",
    "predicted_rating": "You are likely to rate it well",
    "categories": "It is in categories that you like",
}


def phrase(kind: str, liked: Sequence[NamedItem], trusted_count: int) -> str:
    if trusted_count:
        people = "person" if trusted_count == 1 else "people"
        return f"{trusted_count} {people} you trust liked it"
    if liked:
        return "You liked " + "; ".join(item["title"] or item["item_id"] for item in liked)
    return _PHRASES[kind]
