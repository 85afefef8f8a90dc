"""Each view, in Chromium, against a real service."""

import re
from collections import Counter
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import card, figure, open_job_form, press, titles
from tests.dashboard.community import (
    EDGES,
    EVENTS,
    ITEMS,
    ODD_ITEM,
    ODD_USER,
    RATINGS,
    SCRIPT_TITLE,
)
from tests.support.service import ADMIN_KEY, API_KEY, COLD_START_SECONDS, eventually

ITEM_VIEW = f"items?{urlencode({'id': ODD_ITEM})}"


def start_job(page, model, **params):
    open_job_form(page, model)
    for name, value in params.items():
        page.locator(f"[name={name}]").fill(str(value))
    press(page, "Start training")


def test_only_the_admin_key_opens_it(page, server):
    page.expects_failures = True
    page.goto(f"{server.url}/dashboard#/users")
    for key, refusal in (("wrong", "not valid"), ("ключ", "not valid"), (API_KEY, "not the admin")):
        page.get_by_label("Admin key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
        expect(page.get_by_role("navigation")).to_have_count(0)
    page.get_by_label("Admin key").fill(ADMIN_KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Users")

    press(page, "Sign out")
    expect(page.get_by_label("Admin key")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_key_in_the_address_is_kept_in_the_tab_alone(page, server):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(f"{server.url}/dashboard#key={ADMIN_KEY}")
    page.get_by_role("link", name="Items").click()
    page.go_back()
    assert page.url == f"{server.url}/dashboard"
    page.reload()
    expect(figure(page, "Ratings")).to_be_visible()
    assert ADMIN_KEY not in str([urls, page.context.storage_state()])

    page.expects_failures = True
    page.evaluate("sessionStorage.adminKey = 'since-replaced'")
    expect(page.get_by_label("Admin key")).to_be_visible()


def test_overview(page, server, visit):
    visit(server)
    users = {row["user_id"] for row in RATINGS} | {id_ for e in EDGES for id_ in [*e.values()][:2]}
    counts = {
        "Users": users,
        "Items": ITEMS,
        "Ratings": RATINGS,
        "Trust edges": EDGES,
        "Events": EVENTS,
    }
    for label, rows in counts.items():
        expect(figure(page, label)).to_have_text(f"{len(rows):,}")
    expect(page.get_by_role("group", name="Trust edges")).to_contain_text("1 block")
    given = sorted(Counter(row["rating"] for row in RATINGS).items())
    bars = "; ".join(f"{rating:g}: {count:,}" for rating, count in given)
    chart = card(page, "Ratings by value").get_by_role("img")
    expect(chart).to_have_accessible_name(f"Ratings. {bars}")
    active = next(model for model in server.get("/models")["models"] if model["active"])
    expect(card(page, "Active model")).to_contain_text(f"{active['metrics']['rmse']:.4f}")
    expect(card(page, "Active model")).to_contain_text(re.compile(r"Age\d.*Writes since\d"))

    expect(figure(page, "Requests/s")).to_have_text("0.0")  # its own polls do not count
    for _ in range(20):
        server.listed("user-1")
    expect(figure(page, "Requests/s")).not_to_have_text("0.0")
    expect(figure(page, "Median latency")).to_have_text(re.compile(r"[\d.]+ ms"))


def test_training_and_rolling_back(page, server, visit):
    page.expects_failures = True
    [old, *_] = server.get("/models")["models"]
    visit(server, "models")
    row = card(page, "Versions").get_by_role("row", name=f"Version {old['version']}")
    for name in ("rmse", "mean_rmse", "ndcg", "most_liked_ndcg"):
        expect(row).to_contain_text(f"{old['metrics'][name]:.4f}")
    curve = card(page, "Learning curve").get_by_role("img")
    expect(curve).to_have_accessible_name(re.compile(f"{old['curve'][-1]['validation_rmse']:.4f}"))
    errors = card(page, "Error by history").get_by_role("img")
    expect(errors).to_have_accessible_name(re.compile(r"RMSE\. .*5–19: \d"))

    start_job(page, "svd", rank=0)
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("rank")
    page.locator("[name=rank]").fill("3")
    press(page, "Start training")
    newest = card(page, "Versions").get_by_role("row", name="rank=3")
    expect(newest).to_contain_text("Active", timeout=1000 * COLD_START_SECONDS)
    expect(card(page, "Recent jobs").get_by_role("row", name="rank=3")).to_contain_text("Succeeded")

    press(page, f"Roll back: version {old['version']}")
    expect(row).to_contain_text("Active")
    expect(row.get_by_role("button")).to_be_focused()
    assert server.get("/health/ready")["model_version"] == old["version"]
    press(page, "Resume it")
    expect(page.get_by_text("Automatic training waits")).to_have_count(0)
    assert not any(model["pinned"] for model in server.get("/models")["models"])
    newest.get_by_role("button", name="Activate").click()
    expect(newest).to_contain_text("Active")


def test_watching_and_cancelling_a_job(page, server, visit):
    visit(server, "models")
    start_job(page, "svd", rank=256, epochs=5000, tolerance=0)
    job = page.get_by_role("region", name=re.compile(r"Job \d+: svd"))
    expect(job).to_contain_text(re.compile(r"\d+%"))
    job.get_by_role("button", name="Cancel").click()
    expect(card(page, "Recent jobs")).to_contain_text("Cancelled")
    expect(job).to_have_count(0)
    assert server.get("/train")["jobs"][0]["status"] == "cancelled"


def test_a_user(page, server, visit):
    visit(server, "users")
    page.get_by_role("searchbox").fill("ANN")
    page.get_by_role("link", name=ODD_USER).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(ODD_USER)
    expect(card(page, "Ratings").get_by_role("row", name=SCRIPT_TITLE)).to_contain_text("5")
    expect(card(page, "Events").get_by_role("row", name=SCRIPT_TITLE)).to_have_count(2)
    expect(card(page, "People they block").get_by_role("link")).to_have_text(["user-9"])

    asked = {"user_id": ODD_USER, "explain": True}
    listing = server.post("/recommendations", asked)
    rows = card(page, "Recommendations").locator("ol > li")
    expect(rows.get_by_role("link")).to_have_text(titles(listing))
    first = listing["items"][0]
    low, high = server.predicted(ODD_USER, first["item_id"])["interval"]
    expect(rows.first).to_contain_text(f"{first['predicted_rating']:.1f}{low:.1f} to {high:.1f}")
    reasons = [reason["text"] for item in listing["items"] for reason in item["reasons"]]
    assert reasons
    expect(rows.locator("li")).to_have_text(reasons)

    page.get_by_label("Order of the list").select_option("predicted_rating")
    by_rating = server.post("/recommendations", asked | {"order": "predicted_rating"})
    expect(rows.get_by_role("link")).to_have_text(titles(by_rating))
    card(page, "People they trust").get_by_role("link", name="user-3").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("user-3")


def test_an_item_whose_title_is_a_script(page, server, visit):
    visit(server, "items")
    page.get_by_role("link", name=SCRIPT_TITLE).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(SCRIPT_TITLE)
    expect(page.get_by_text("<i>Drama</i>")).to_be_visible()
    expect(card(page, "Details")).to_contain_text(f"About {SCRIPT_TITLE}")
    expect(card(page, "Details").locator("dl > div")).to_have_text(
        ["CreatedFeb 3, 2001", "soldfalse", "tags<u>, b", "year2001"]
    )
    similar = server.get("/items/a%2Fb%3Fc%23d%20%26%C3%A9/similar", n=15)
    assert similar["items"]
    expect(card(page, "Similar items").get_by_role("link")).to_have_text(titles(similar))

    press(page, "Next")
    expect(card(page, "Ratings")).to_contain_text("11–20 of 101")
    expect(page.get_by_role("button", name="Next")).to_be_focused()
    assert page.locator("main script, main img").count() == 0
    assert page.evaluate("window.ran") is None


def test_trying_it_changes_the_list_and_stores_nothing(page, server, visit):
    def stored_revision():
        return re.search(r"^tastemaker_revision .*", server.admin.get("/metrics").text, re.M)[0]

    def expect_list(**said):
        wanted = titles(server.post("/recommendations", said))
        expect(card(page, "Your list").get_by_role("link")).to_have_text(wanted)
        return wanted

    before = stored_revision()
    visit(server, "try")
    for_a_stranger = expect_list()
    page.get_by_label("Search items").fill("window.ran")
    finds = card(page, "Pick a few items").get_by_role("listitem")
    expect(finds).to_have_count(1)
    press(finds, "Rate 4")
    ratings = [{"item_id": ODD_ITEM, "rating": 4}]
    assert expect_list(ratings=ratings) != for_a_stranger

    page.get_by_label("Search users").fill("user-7")
    with page.expect_request("**/recommendations") as sent:
        press(page, "Follow user-7")
    assert sent.value.post_data_json["trusts"] == ["user-7"]
    expect_list(ratings=ratings, trusts=["user-7"])
    press(page, "Start over")
    expect_list()
    assert stored_revision() == before
    assert page.evaluate("window.ran") is None


def test_an_empty_install_says_what_to_do_and_follows_along(page, empty_server, visit):
    visit(empty_server, "users")
    expect(page.get_by_text("No users yet")).to_be_visible()
    page.get_by_role("link", name="Try it").click()
    expect(page.get_by_text("Nothing to recommend")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("tastemaker import ratings")).to_be_visible()
    empty_server.post("/ratings", {"user_id": "..", "item_id": "only", "rating": 7})
    expect(figure(page, "Ratings")).to_have_text("1")

    page.get_by_role("link", name="Try it").click()
    expect(card(page, "Pick a few items").get_by_role("button")).to_have_text(
        [str(rating) for rating in range(11)]
    )
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text("No model yet")).to_be_visible()
    start_job(page, "svd")
    expect(page.get_by_text("No trainer is running")).to_be_visible()

    page.expects_failures = True
    empty_server.stop()
    expect(page.get_by_text("Not answering")).to_be_visible()


def test_loading_failing_and_trying_again(page, server, visit):
    page.expects_failures = True
    held = []
    page.route("**/metrics", lambda route: route.abort())  # or it would try again by itself
    page.route("**/insight/item?*", lambda route: held.append(route), times=1)
    visit(server, "items?id=film-1")
    eventually(lambda: page.get_by_role("status", name="Loading").is_visible() and held)
    held[0].fulfill(status=503, json={"detail": "The database is busy."})
    expect(page.get_by_role("alert")).to_contain_text("The database is busy.")
    press(page, "Try again")
    expect(page.get_by_role("heading", level=1)).to_have_text("Film 1")

    page.goto(f"{server.url}/dashboard#/users?id=nobody")
    expect(page.get_by_text("There is no such user.")).to_be_visible()


def test_the_keyboard_reaches_a_rating(page, server, visit):
    def tab_to(target):
        for _ in range(17):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail("Tab never got there")

    visit(server)
    page.reload()
    tab_to(page.get_by_role("link", name="Try it"))
    first, star = map(card(page, "Pick a few items").get_by_role("button").nth, (0, 1))
    star.wait_for()
    tab_to(first)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(star).to_have_attribute("aria-pressed", "true")
    expect(star).to_be_focused()


def test_the_theme_follows_the_system_until_one_is_chosen(page, server, visit):
    page.emulate_media(color_scheme="dark")
    visit(server, ITEM_VIEW)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    press(page, "Light or dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_the_docs_page_says_where_to_get_a_key_that_works(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_role("complementary")).to_contain_text("tastemaker keys show admin")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_role("textbox").first.fill(ADMIN_KEY)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close").first.click()
    page.get_by_text("/insight/scale", exact=True).click()
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"high": 5')
