"""The data that the dashboard's tests look at."""

from app.synthetic import generate

SCRIPT_TITLE = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"
ODD_ITEM = "a/b?c#d &é"
ODD_USER = "<b>ann</b>/../%2F"
DOTS = (".", "..")
LONG_ID = "W" * 256
LONG_WORD = "w" * 64
LONG_TITLE = "Unbroken" * 100

_DATA = generate(rating_count=3000, user_count=120, item_count=90, edge_count=500)
RATINGS = [
    {"user_id": f"user-{user}", "item_id": f"film-{item}", "rating": rating}
    for user, item, rating in zip(*(part.tolist() for part in _DATA.ratings), strict=True)
]
RATINGS += [
    {"user_id": ODD_USER, "item_id": ODD_ITEM, "rating": 5},
    {"user_id": ODD_USER, "item_id": "long", "rating": 2},
    *({"user_id": f"user-{user}", "item_id": ODD_ITEM, "rating": 5} for user in range(100)),
    {"user_id": LONG_ID, "item_id": LONG_ID, "rating": 3},
    *({"user_id": dots, "item_id": f"film-{n}", "rating": 5} for dots in DOTS for n in range(5)),
    *({"user_id": f"user-{n}", "item_id": dots, "rating": 5} for dots in DOTS for n in range(9)),
]
EDGES = [
    {"truster_id": f"user-{truster}", "trustee_id": f"user-{trustee}"}
    for truster, trustee, _ in zip(*(part.tolist() for part in _DATA.trust), strict=True)
]
EDGES += [
    {"truster_id": ODD_USER, "trustee_id": "user-3", "weight": 0.5},
    {"truster_id": LONG_ID, "trustee_id": ODD_USER},
]
ITEMS = [{"item_id": f"film-{item}", "title": f"Film {item}"} for item in range(90)]
ITEMS += [
    {
        "item_id": ODD_ITEM,
        "title": SCRIPT_TITLE,
        "categories": ["<i>Drama</i>"],
        "description": f"About {SCRIPT_TITLE}",
        "created_at": "2001-02-03T12:00:00Z",
        "attributes": {"tags": ["<u>", "b"], "year": 2001, "sold": False},
    },
    {
        "item_id": "long",
        "title": LONG_TITLE,
        "description": LONG_TITLE,
        "attributes": {LONG_WORD: LONG_TITLE},
    },
    {"item_id": "unrated", "title": "L’Été à Москва"},
    *({"item_id": item_id} for item_id in (LONG_ID, *DOTS)),
]
EVENTS = [
    {
        "user_id": ODD_USER,
        "item_id": item_id,
        "type": type_,
        "timestamp": f"2020-01-0{day}T12:00:00Z",
    }
    for day, (item_id, type_) in enumerate(
        [(ODD_ITEM, "view"), (ODD_ITEM, "view"), ("long", LONG_WORD), ("long", "view")], 1
    )
]
BLOCKS = [{"user_id": ODD_USER, "blocked_id": "user-9"}]


def fill(server):
    for path, rows in (
        ("/ratings", RATINGS),
        ("/trust", EDGES),
        ("/items", ITEMS),
        ("/events", EVENTS),
        ("/blocks", BLOCKS),
    ):
        server.post(path, rows)
