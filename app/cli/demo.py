"""`tastemaker demo`."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import chdir, closing, suppress
from itertools import product
from typing import Any

import click
from numpy.typing import NDArray

from app.children import until_terminated
from app.cli.serve import check_port, run_service
from app.cli.train import train_and_describe
from app.keys import Keyring
from app.records import EVENTS, ITEMS, RATINGS, TRUST
from app.rules import from_microseconds, now_microseconds
from app.settings import PREFIX, load_settings
from app.store.database import Database
from app.store.schema import open_database
from app.store.writes import Upsert, commit_writes
from app.synthetic import EVENT_TYPES, generate, generate_events

USER_COUNT, RATING_COUNT, EVENT_COUNT, EDGE_COUNT = 800, 15_000, 20_000, 5000
CATEGORIES = (
    "Adventure Animation Comedy Crime Documentary Drama Fantasy History Horror Music Mystery "
    "Romance"
)
_FIRST_WORDS = (
    "Amber Broken Copper Distant Electric Frozen Golden Hidden Iron Last Midnight Northern "
    "Paper Quiet Restless Silver Twelfth Velvet Wandering Winter"
)
_LAST_WORDS = (
    "Archive Bridge Carnival Compass Desert Engine Garden Harbour Island Journey Kingdom Lantern "
    "Letter Meadow Mirror Orchard Parade River Signal Station Summit Tide Valley Voyage Window"
)


@click.command()
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
def demo(port: int) -> None:
    """Try it on a synthetic community, in a temporary folder."""
    check_port("127.0.0.1", port)
    # Neither the environment nor a .env file may point the demo at real data.
    for name in [name for name in os.environ if name.upper().startswith(PREFIX)]:
        del os.environ[name]
    with (
        until_terminated(),
        tempfile.TemporaryDirectory(prefix="tastemaker-demo-") as folder,
        chdir(folder),
    ):
        os.environ |= {f"{PREFIX}DATA_DIR": folder, f"{PREFIX}LOG_LEVEL": "warning"}
        settings = load_settings()
        click.echo("Training on a synthetic community. A first run also compiles, once.")
        with closing(open_database(settings)) as database:
            fill_database(database)
            click.echo(train_and_describe(database, None, {}))
        keyring = Keyring(settings)
        welcome = (port, keyring.keys("api")[0], keyring.keys("admin")[0])
        threading.Thread(target=_welcome, args=welcome, daemon=True).start()
        run_service("127.0.0.1", port, workers=1, trainer=True)


def fill_database(database: Database) -> None:
    titles = [f"The {a} {b}" for a, b in product(_FIRST_WORDS.split(), _LAST_WORDS.split())]
    categories, now = CATEGORIES.split(), now_microseconds()
    data = generate(RATING_COUNT, USER_COUNT, len(titles), EDGE_COUNT, until=now)
    ratings = [
        _action(user, item, moment) | {"rating": rating}
        for user, item, rating, moment in _rows(*data.ratings, data.rated.times)
    ]
    events = [
        _action(user, item, moment) | {"type": EVENT_TYPES[kind]}
        for day in generate_events(EVENT_COUNT, USER_COUNT, len(titles), now)
        for user, item, kind, moment in _rows(*day)
    ]
    edges = [
        {"truster_id": f"user-{truster}", "trustee_id": f"user-{trustee}"}
        for truster, trustee, _ in _rows(*data.trust)
    ]
    items = [
        {
            "item_id": f"film-{item}",
            "title": titles[item],
            "categories": [categories[group], "Synthetic"],
            "attributes": {"year": 1980 + item * 45 // len(titles), "minutes": 80 + item * 7 % 71},
        }
        for item, group, _ in _rows(*data.categories)
    ]
    tables = ((RATINGS, ratings), (EVENTS, events), (TRUST, edges), (ITEMS, items))
    commit_writes(database, [Upsert(record, rows) for record, rows in tables])


def _rows(*columns: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in columns), strict=True)


def _action(user: int, item: int, moment: int) -> dict[str, Any]:
    ids = {"user_id": f"user-{user}", "item_id": f"film-{item}"}
    return ids | {"timestamp": from_microseconds(moment)}


def _welcome(port: int, api_key: str, admin_key: str) -> None:
    while True:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            break
        time.sleep(0.1)
    url = f"http://127.0.0.1:{port}"
    click.echo(
        f"\nAsk for a list:\n"
        f"  curl -H 'Authorization: Bearer {api_key}' "
        f"'{url}/users/user-1/recommendations?n=3&explain=true'\n\n"
        f"Send an event, which changes the next list:\n"
        f"  curl -H 'Authorization: Bearer {api_key}' -H 'Content-Type: application/json' "
        f"""{url}/events -d '{{"user_id": "user-1", "item_id": "film-7", "type": "view"}}'\n\n"""
        f"Dashboard: {url}/dashboard#key={admin_key}\n"
        f"API docs:  {url}/docs\n\n"
        "All of this data is synthetic. Ctrl-C stops the demo and deletes it."
    )
