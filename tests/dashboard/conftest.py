import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.community import fill
from tests.support.needs import require
from tests.support.service import ADMIN_KEY, Site

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
PATIENCE_MILLISECONDS = 30_000


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A trained community. Tests leave its data as they found it."""
    with Site(tmp_path_factory.mktemp("dashboard")) as site:
        server = site.serve()
        fill(server)
        server.train("svd")
        yield server


@pytest.fixture
def empty_server(tmp_path):
    with Site(tmp_path, rating_min=0, rating_max=10) as site:
        yield site.serve("--no-trainer")


# Playwright runs an event loop in this thread, which must be gone before other tests start one.
@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "Chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a policy violation or a request to another host.

    A test that makes requests fail on purpose sets `page.expects_failures`.
    """
    context = browser.new_context(reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    page = context.new_page()
    page.expects_failures = False
    faults = []

    def check_message(message):
        excused = page.expects_failures and message.text.startswith("Failed to load resource")
        if message.type == "error" and not excused:
            faults.append(message.text)

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme != "data" and address.hostname != "127.0.0.1":
            faults.append(request.url)

    page.on("console", check_message)  # Chromium logs each policy violation as an error
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", check_request)
    yield page
    seen = list(faults)
    context.close()
    assert not seen


@pytest.fixture
def visit(page):
    def sign_in_and_open(server, view="overview"):
        page.goto(f"{server.url}/dashboard#key={ADMIN_KEY}")
        page.get_by_role("navigation").wait_for()
        page.goto(f"{server.url}/dashboard#/{view}")

    return sign_in_and_open
