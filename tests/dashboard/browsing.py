"""Finding things on a page as a person would."""

from playwright.sync_api import expect


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def figure(page, label):
    return page.get_by_role("group", name=label, exact=True).locator("strong")


def titles(listing):
    return [item["title"] or item["item_id"] for item in listing["items"]]


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()


def expect_status(page, label):
    expect(page.get_by_role("status", name="Status", exact=True)).to_have_text(label)


def expect_loaded(page):
    page.locator("main .card").first.wait_for()
    expect(page.locator(".skeleton, [aria-busy=true]")).to_have_count(0)


def open_job_form(page, model):
    press(page, "Train a model")
    page.get_by_label("Model", exact=True).select_option(model)
    page.get_by_role("dialog").locator("summary").click()
    return page.get_by_role("dialog")
