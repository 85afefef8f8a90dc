"""A site with events alone, and an experiment on it."""

import json
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from app.rules import from_microseconds, now_microseconds
from app.settings import Settings
from app.synthetic import EVENT_TYPES, generate_events
from tests.dashboard.browsing import card, expect_loaded, figure, go, press, titles
from tests.support.service import Site, eventually
from tests.support.trainer import Trainer

EVENTS = [
    {
        "user_id": f"user-{user}",
        "item_id": f"item-{item}",
        "type": EVENT_TYPES[kind],
        "timestamp": from_microseconds(moment).isoformat(),
    }
    for day in generate_events(10_000, 800, 120, now_microseconds())
    for user, item, kind, moment in zip(*(column.tolist() for column in day), strict=True)
]
ITEMS = [
    {"item_id": f"item-{n}", "categories": [f"Shelf {n % 4}"], "attributes": {"price": n}}
    for n in range(120)
]
[(REGULAR, _)] = Counter(row["user_id"] for row in EVENTS).most_common(1)
UNMEASURED = re.compile("null|undefined|NaN|RMSE|[Mm]ean|[Pp]redicted")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("shop")) as site:
        server = site.serve("--no-trainer")
        server.post("/events", EVENTS)
        server.post("/items", ITEMS)
        with site.open_database() as database:
            Trainer(database, Settings(_env_file=None, data_dir=site.data_dir)).train("svd", {})
        eventually(server.version)
        yield server


def test_every_view_speaks_of_events_and_not_of_ratings(page, shop, visit):
    visit(shop)
    by_type = Counter(row["type"] for row in EVENTS).most_common()
    expect(figure(page, "Events")).to_have_text(f"{len(EVENTS):,}")
    expect(card(page, "Events by type").get_by_role("listitem")).to_contain_text(
        [f"{name}{count:,}" for name, count in by_type]
    )
    for view in (
        "overview",
        "users",
        f"users?id={REGULAR}",
        "items",
        "items?id=item-1",
        "try",
        "models",
    ):
        page.goto(f"{shop.url}/dashboard#/{view}")
        expect_loaded(page)
        shown = page.locator("main").evaluate(
            "main => { main.querySelectorAll('[hidden]').forEach((one) => one.remove());"
            " return main.innerText }"
        )
        assert not UNMEASURED.search(shown), view
        assert page.locator(".icon-star, .notice-alert").count() == 0, view

    metrics = shop.get("/models")["models"][0]["metrics"]
    versions, scores = card(page, "Versions"), card(page, "Lists against baselines")
    expect(versions.get_by_role("columnheader", name="vs trending")).to_be_visible()
    expect(versions).to_contain_text(f"{metrics['trending_ndcg']:.4f}")
    for title, moment in (("All lists", ""), ("At the start of a visit", "visit_")):
        keys = (f"{moment}ndcg", f"trending_{moment}ndcg")
        expect(card(scores, title).get_by_role("listitem")).to_contain_text(
            [f"{metrics[key]:.4f} ± {metrics[f'{key}_error']:.4f}" for key in keys]
        )


def test_a_users_events_come_newest_first_and_by_type(page, shop, visit):
    own = [row for row in reversed(EVENTS) if row["user_id"] == REGULAR]
    visit(shop, f"users?id={REGULAR}")
    events = card(page, "Events")
    press(events, "Next")
    expect(events).to_contain_text(f"11–20 of {len(own)}")
    expect(events.get_by_role("link")).to_have_text([row["item_id"] for row in own[10:20]])
    page.get_by_label("Type of event").select_option("cart")
    carts = [row["item_id"] for row in own if row["type"] == "cart"]
    expect(events.get_by_role("link")).to_have_text(carts[:10])
    page.reload()
    expect(events.get_by_role("link")).to_have_text(carts[:10])


def test_trying_events_filters_and_orders(page, shop, visit):
    def expect_list(**more):
        asked.update(more)
        wanted = titles(shop.post("/recommendations", asked))
        assert wanted not in seen
        seen.append(wanted)
        expect(card(page, "Your list").get_by_role("link")).to_have_text(wanted)

    asked, seen = {}, []
    visit(shop, "try")
    expect_list()
    page.get_by_label("What to send").select_option("purchase")
    press(card(page, "Your list"), f"purchase: {seen[0][0]}")
    expect_list(events=[{"item_id": seen[0][0], "type": "purchase"}])
    expect(page.locator(".chips li")).to_have_text(f"{seen[0][0]}purchase")
    page.get_by_label("Order").select_option("newest")
    expect_list(order="newest")
    page.get_by_text("Filters and options").click()
    page.get_by_label("Category").fill("Shelf 1 | Shelf 2")
    page.keyboard.press("Enter")
    expect_list(category=["Shelf 1", "Shelf 2"])

    page.expects_failures = True
    page.get_by_label("Filter").fill('{"prize": 3}')
    page.keyboard.press("Enter")
    expect(card(page, "Your list").get_by_role("alert")).to_contain_text("prize")
    cheap = {"price": {"$lt": 12}}
    page.get_by_label("Filter").fill(json.dumps(cheap))
    page.keyboard.press("Enter")
    expect_list(filter=cheap)
    page.get_by_label("Diversity").fill("0.5")
    page.get_by_label("Repeat items").check()
    go(page, "Items")
    with page.expect_request("**/recommendations") as sent:
        page.go_back()
    rest = {"ratings": [], "trusts": [], "explain": True, "diversity": 0.5, "repeats": True}
    assert sent.value.post_data_json == asked | rest | {"filter": json.dumps(cheap)}


def test_an_experiment_from_start_to_end(page, shop, visit):
    page.expects_failures = True
    name = "<b>a/b?</b>"
    visit(shop, "experiments")
    press(page, "Start an experiment")
    form = page.get_by_role("dialog")
    form.get_by_label("Name of the experiment").fill(name)
    press(form, "Add a variant")
    expect(form.get_by_label("Share").first).to_have_value("33.3")
    press(form.get_by_role("group", name="Variant 3"), "Remove")
    rival = form.get_by_role("group", name="Variant 2")
    rival.get_by_label("Share").fill("40")
    press(form, "Start")
    expect(form.get_by_role("alert")).to_contain_text("100%, not 90%")
    rival.get_by_label("Share").fill("50")
    rival.get_by_text("Filters and options").click()
    rival.get_by_label("Filter").fill('{"prize": 3}')
    press(form, "Start")
    expect(form.get_by_role("alert")).to_contain_text("prize")
    rival.get_by_label("Filter").fill("")
    rival.get_by_label("Novelty").fill("0.25")
    form.get_by_role("button", name="Start", exact=True).dblclick()
    expect(card(page, "Conclusion")).to_contain_text("No users yet")
    expect(page.get_by_role("button", name="Start an experiment")).to_have_count(0)

    page.goto(f"{shop.url}/dashboard#/users?id={REGULAR}")
    expect(card(page, "Recommendations")).to_contain_text(re.compile("variant (trending|personal)"))
    [started] = shop.get("/experiments")["experiments"]
    assert [
        (one["name"], one["share"], one["options"], one["users"]) for one in started["variants"]
    ] == [
        ("trending", 0.5, {"order": "trending"}, 0),  # a look at a user enrols no one
        ("personal", 0.5, {"novelty": 0.25}, 0),
    ]

    acts = []
    for number in range(100):
        listing = shop.post("/recommendations", {"user_id": f"guest-{number}"})
        buys = listing["experiment"]["variant"] == "personal" or number % 4 == 0
        types = ["view"] * (number % 2) + ["purchase"] * buys
        acts += [{"user_id": f"guest-{number}", "item_id": "gift", "type": one} for one in types]
    shop.post("/events", acts)
    go(page, "Experiments")
    expect(card(page, "Conclusion")).to_contain_text("“personal” does better than “trending”")
    expect(card(page, "purchase")).to_contain_text("Better")
    expect(card(page, "view")).to_contain_text("Undecided")
    expect(card(page, "Outcomes")).to_contain_text("No one has had: like, cart")

    press(page, "End it")
    press(page, "Cancel")
    assert shop.get("/experiments")["experiments"][0]["status"] == "running"
    press(page, "End it")
    press(page, "End the experiment")
    expect(page.get_by_role("heading", name=name)).to_contain_text("Ended")
    expect(page.get_by_role("button", name="Start an experiment")).to_be_visible()
    assert "experiment" not in shop.post("/recommendations", {"user_id": "guest-1"})
    shop.delete("/items/gift")
