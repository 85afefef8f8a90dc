"""What the old release and today's are both asked."""

from urllib.parse import quote

USERS = [*(f"u{number}" for number in range(45)), "a/b c", "007", "Zoë"]
ITEMS = [*(f"i{number}" for number in range(58)), "1000", "x/y"]
CAMPS = ITEMS[::2], ITEMS[1::2]
ERASED = "erased-person"


def stored_rows(server):
    paths = [
        f"/users/{quote(user, safe='')}/{kind}"
        for user in [*USERS, "newcomer", ERASED]
        for kind in ("ratings", "trust", "dismissals")
    ]
    paths += [f"/items/{quote(item, safe='')}" for item in [*ITEMS, "new"]]
    answers = {path: server.admin.get(path) for path in paths}
    return {path: answer.json() if answer.is_success else None for path, answer in answers.items()}


def predictions(server):
    users = [*USERS[:8], *USERS[-3:], "newcomer", ERASED, "stranger"]
    items = [*ITEMS[:10], *ITEMS[-2:], "new", "unheard-of"]
    pairs = [{"user_id": user, "item_id": item} for user in users for item in items]
    return server.post("/predictions", {"pairs": pairs})
