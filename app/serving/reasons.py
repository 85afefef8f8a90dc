"""Reasons by outside ids, and in words."""

from app.data.live import LiveCommunity
from app.recommend import explain
from app.serving.answers import NamedItem, Reason

_PHRASES = {
    "own_ratings": "You liked {}",
    "recent_actions": "Your latest picks include {}",
    "goes_together": "People who picked {} also picked this",
    "trust_network": "It is liked in your trust network",
    "trending": "It is trending",
    "popularity": "It is popular",
    "predicted_rating": "You are likely to rate it well",
    "categories": "It is in a category that you like",
    "content": "It is described like items that you liked",
    "repeat": "You have picked it before",
    "similar_item": "It is similar to {}",
}


def worded(live: LiveCommunity, found: explain.Reason, name_users: bool) -> Reason:
    kind, weight, rows, people, has_events, users = found
    reason: Reason = {"kind": kind, "text": "", "weight": round(weight * 1e4) / 1e4}
    if people:
        who = "person" if people == 1 else "people"
        reason["text"] = f"{people} {who} you trust {'picked' if has_events else 'liked'} it"
        reason["count"] = people
        if name_users and users:
            reason["users"] = [live.users[row] for row in users]
    elif rows:
        items: list[NamedItem] = [
            {"item_id": item_id, "title": title} for item_id, title, _ in map(live.label, rows)
        ]
        titles = "; ".join([item["title"] or item["item_id"] for item in items])
        reason["text"], reason["items"] = _PHRASES[kind].format(titles), items
    else:
        reason["text"] = _PHRASES[kind]
    return reason
