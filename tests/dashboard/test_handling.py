"""The training form, the stars, narrow screens and getting about."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import card, expect_loaded, go, open_job_form, press
from tests.dashboard.community import DOTS, LONG_ID, LONG_WORD, ODD_ITEM, ODD_USER
from tests.dashboard.reports import answer_with, report_of

# What sticks out of the screen or of its card, or can be reached only by scrolling sideways.
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(
        ".card, .tile, .tile *, .scroller, .heading, .stacking td")]
    .filter((part) => part.clientWidth && part.scrollWidth > part.clientWidth + 1)
    .map((part) => part.outerHTML.slice(0, 200))"""
BROKEN_FIGURES = """() => [...document.querySelectorAll(".tile strong")]
    .filter((one) => one.offsetHeight > 2 * parseFloat(getComputedStyle(one).fontSize))
    .map((one) => one.textContent)"""


def overview_with(page, **figures):
    page.route(
        "**/insight/overview", lambda route: route.fulfill(json=route.fetch().json() | figures)
    )


def test_a_mistake_in_the_form_is_in_view_after_enter(page, server, visit):
    page.expects_failures = True
    page.set_viewport_size({"width": 320, "height": 560})
    visit(server, "models")
    form = open_job_form(page, "svd")
    form.locator("[name=rank]").fill("0")
    form.locator("[name=item_bias_penalty]").press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("rank")
    expect(form.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(form.locator("[name=rank]")).to_be_focused()
    expect(form.locator("[name=rank]")).to_be_in_viewport()


def test_the_form_sends_once_and_only_what_takes_effect(page, server, visit):
    sent = []
    page.route("**/train", lambda r: sent.append(r) if r.request.post_data else r.fallback())
    visit(server, "models")
    form = open_job_form(page, "bpmf")
    expect(form.locator("[name=noise_discount]")).to_be_visible()
    form.locator("[name=noise_precision]").fill("2")
    expect(form.locator("[name=noise_discount]")).to_be_hidden()
    form.get_by_label("Model", exact=True).select_option("cpmf")
    expect(form.locator("[name=momentum]")).to_be_visible()

    form.get_by_label("Model", exact=True).select_option("svd")
    expect(form.locator("[name=momentum]")).to_be_hidden()
    form.locator("[name=tolerance]").fill("0.1")
    form.locator("[name=solver]").select_option("sgd")
    expect(form.locator("[name=tolerance]")).to_be_hidden()
    form.locator("[name=momentum]").fill("0.5")
    form.get_by_role("button", name="Start training").dblclick()
    form.locator("[name=momentum]").press("Enter")
    sent[0].fulfill(status=202, json={})
    expect(form).to_have_count(0)
    assert [route.request.post_data_json["params"] for route in sent] == [
        {"solver": "sgd", "momentum": "0.5"}
    ]


def test_the_form_closes_in_every_usual_way(page, server, visit):
    visit(server, "models")
    opener = page.get_by_role("button", name="Train a model")
    for close in (
        lambda: press(page, "Close"),
        lambda: press(page, "Cancel"),
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(5, 5),
    ):
        opener.dblclick()
        expect(page.get_by_label("Model", exact=True)).to_be_focused()
        close()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(opener).to_be_focused()

    page.expects_failures = True
    page.route("**/models/kinds", lambda route: route.abort())
    opener.click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    press(page, "Close")
    expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.parametrize("width", [320, 768, 1024])
def test_every_view_fits(page, server, visit, width):
    failed = {"job_id": 99, "status": "failed", "error": f"Cannot write /{LONG_ID}"}
    jobs = [server.get("/train")["jobs"][0] | failed | {"params": {"item_bias_penalty": 0.123}}]
    page.route("**/train", lambda route: route.fulfill(json={"jobs": jobs}))
    overview_with(page, ratings=123_456_789)
    outcomes = {LONG_WORD: [9, 999_999], "like": [1_000_000, 1_234_567]}
    answer_with(
        page,
        [
            report_of([5_000_000] * 2, ("a", LONG_ID), LONG_ID, **outcomes),
            report_of([9, 9], name=LONG_WORD),
        ],
    )
    page.set_viewport_size({"width": width, "height": 700})
    visit(server)
    for view in (
        *(
            "overview",
            "models",
            "experiments",
            f"try?act={LONG_WORD}&novelty=1",
            "users?q=W",
            "items?q=unbroken",
            "try?item=unbroken&user=W",
        ),
        *(f"users?{urlencode({'id': id_})}" for id_ in (ODD_USER, LONG_ID)),
        *(f"items?id={id_}" for id_ in ("long", LONG_ID)),
    ):
        page.goto(f"{server.url}/dashboard#/{view}")
        expect_loaded(page)
        assert page.evaluate(OVERFLOWING) == page.evaluate(BROKEN_FIGURES) == [], view


def test_half_stars_suit_a_finger_and_a_double_click_rates_once(page, server, visit):
    halves = [{"low": half / 2, "high": half / 2, "count": 1} for half in range(1, 11)]
    overview_with(page, rating_histogram=halves)
    page.set_viewport_size({"width": 320, "height": 700})
    visit(server, "try")
    half = card(page, "Pick a few items").get_by_role("button", name="Rate 3.5").first
    box = half.bounding_box()
    assert box["width"] >= 24
    assert box["height"] >= 44
    half.dblclick()
    expect(half).to_have_attribute("aria-pressed", "true")
    expect_loaded(page)
    assert page.evaluate(OVERFLOWING) == []

    card(page, "Your list").get_by_role("button", name="Rate 4", exact=True).first.dblclick(
        delay=100
    )
    expect(page.locator(".chips .stars")).to_have_text(["3.5", "4"])


def test_back_returns_to_a_view_as_it_was_left(page, server, visit):
    page.set_viewport_size({"width": 1200, "height": 500})
    visit(server, "items")
    page.get_by_role("searchbox").fill("film")
    expect(page.get_by_role("link", name="window.ran")).to_have_count(0)
    last = page.get_by_role("row").last.get_by_role("link")
    last.scroll_into_view_if_needed()
    title, top = last.inner_text(), page.evaluate("scrollY")
    assert top > 0
    last.click()
    expect(page).to_have_title(f"{title} · Items · Tastemaker")
    page.get_by_label("Order of the ratings").select_option("lowest")
    press(page, "Next")
    expect(card(page, "Ratings")).to_contain_text("11–20")
    rater = card(page, "Ratings").get_by_role("link").first
    user_id = rater.inner_text()
    rater.click()
    expect(page).to_have_title(f"{user_id} · Users · Tastemaker")

    page.go_back()
    expect(page.get_by_label("Order of the ratings")).to_have_value("lowest")
    expect(rater).to_have_text(user_id)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("film")
    expect(last).to_be_focused()
    assert page.evaluate("scrollY") == top


def test_the_focus_stays_where_the_action_was(page, server, visit):
    visit(server, "try")
    listed = card(page, "Your list").locator("ol > li")
    for _ in range(2):
        title = listed.nth(2).get_by_role("link").inner_text()
        listed.nth(2).get_by_role("button", name="Rate 5").press("Enter")
        expect(listed.get_by_role("link", name=title, exact=True)).to_have_count(0)
        expect(listed.nth(2).locator(":focus")).to_have_count(1)
    page.locator(".chips button").first.press("Enter")
    expect(page.locator(".chips button")).to_be_focused()
    page.get_by_role("button", name="Start over").press("Enter")
    expect(card(page, "Your list")).to_be_focused()

    page.goto(f"{server.url}/dashboard#/items?{urlencode({'id': ODD_ITEM, 'page': 10})}")
    page.get_by_role("button", name="Next").press("Enter")
    expect(card(page, "Ratings")).to_contain_text("101 of 101")
    expect(page.get_by_role("button", name="Next")).to_be_focused()


def test_ids_that_a_browser_takes_for_folders(page, server, visit):
    visit(server, "users")
    for view, similar in (("Users", "Whom to follow"), ("Items", "Similar items")):
        for id_ in DOTS:
            go(page, view)
            page.get_by_label(f"Search {view.lower()}").fill(id_)
            page.get_by_role("link", name=id_, exact=True).click()
            expect(page.get_by_role("heading", level=1)).to_have_text(id_)
            expect(card(page, similar).get_by_role("link").first).to_be_visible()
