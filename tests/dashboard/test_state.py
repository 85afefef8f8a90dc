"""One open page through a site's troubles, on Postgres, with two workers, under a path prefix."""

import signal
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

from app.settings import Settings
from app.store.jobs import queue_job
from tests.dashboard.browsing import card, expect_loaded, expect_status, figure, go, press
from tests.dashboard.community import RATINGS, fill
from tests.support.proxy import behind_a_prefix
from tests.support.service import Server, Site
from tests.support.trainer import Trainer

OPTIONS = ("--workers", 2, "--no-trainer")
# Shortens the pauses between polls, which would be most of the test's time.
IMPATIENT = """{
    const wait = setTimeout;
    setTimeout = (call, ms, ...rest) => wait(call, ms >= 1000 && ms <= 2000 ? 500 : ms, ...rest);
}"""


@pytest.fixture
def deployment(postgres, tmp_path):
    url = postgres.new_database()
    with Site(tmp_path, database_url=url) as site:
        server = site.serve(*OPTIONS)
        fill(server)
        settings = Settings(_env_file=None, data_dir=site.data_dir, database_url=url)
        with site.open_database() as database, behind_a_prefix(server, tmp_path) as address:
            yield SimpleNamespace(
                site=site, server=server, url=address, trainer=Trainer(database, settings)
            )


@contextmanager
def frozen(server):
    workers = psutil.Process(server.process.pid).children(recursive=True)
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGCONT)


def banner(page, text):
    return page.locator(".banner", has_text=text)


def test_the_page_tells_the_truth_throughout(page, visit, deployment, postgres):
    page.add_init_script(IMPATIENT)
    visit(deployment, "users?id=user-1")
    expect_loaded(page)
    see_the_first_model_arrive(page, deployment.trainer)
    see_a_write(page, deployment.server)
    see_a_model_held_back(page, deployment.trainer)
    page.expects_failures = True
    see_a_freeze(page, deployment.server)
    see_the_database_go_and_return(page, postgres)
    see_a_restore_without_artifacts(page, deployment.site, deployment.server)

    page.get_by_role("link", name="API docs").click()
    page.get_by_text("/health/live", exact=True).click()
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text("alive")


def see_the_first_model_arrive(page, trainer):
    expect(card(page, "Recommendations")).to_contain_text("No model")
    queue_job(trainer.database, "svd", {}, automatic=True)
    job = trainer.claim()
    expect(banner(page, "The first model is being trained")).to_be_visible()
    trainer.run(job)
    expect(page.get_by_text("Version 1 is trained.")).to_be_visible()
    expect(card(page, "Recommendations")).to_contain_text("Model 1")
    expect(page.locator(".banner")).to_have_count(0)


def see_a_write(page, server):
    before = sum(row["user_id"] == "user-1" for row in RATINGS)
    expect(figure(page, "Ratings")).to_have_text(str(before))
    server.post("/ratings", {"user_id": "user-1", "item_id": "novelty", "rating": 4})
    expect(figure(page, "Ratings")).to_have_text(str(before + 1))
    expect(card(page, "Ratings").get_by_role("link").first).to_have_text("novelty")


def see_a_model_held_back(page, trainer):
    trainer.train("uniform", {}, automatic=True)
    expect_status(page, "Model held back")
    go(page, "Overview")
    expect(banner(page, "Version 2 was held back")).to_contain_text(trainer.models()[0].refusal)
    expect(card(page, "Active model")).to_contain_text("Version 1")


def see_a_freeze(page, server):
    with frozen(server):
        expect_status(page, "Not answering")
        expect(banner(page, "may be out of date")).to_be_visible()


def see_the_database_go_and_return(page, postgres):
    postgres.stop()
    try:
        expect_status(page, "Database is down")
        go(page, "Items")
        page.get_by_role("link", name="Film 1", exact=False).first.click()
        expect(card(page, "Similar items").get_by_role("link").first).to_be_visible()
        expect(card(page, "Ratings").get_by_role("alert")).to_contain_text("database")
    finally:
        postgres.start()
    expect(card(page, "Ratings").get_by_role("table")).to_be_visible()
    expect(banner(page, "database is down")).to_have_count(0)


def see_a_restore_without_artifacts(page, site, server):
    server.stop()
    expect_status(page, "Not answering")
    go(page, "Users")
    expect(page.get_by_role("alert")).to_be_visible()
    for artifact in site.artifacts():
        artifact.unlink()
    Server(site.start("serve", "--port", server.port, *OPTIONS), server.port).wait_until_ready()

    expect(page.get_by_role("link", name="user-").first).to_be_visible()
    expect_status(page, "Model not serving")
    go(page, "Overview")
    expect(card(page, "Active model")).to_contain_text("No model serves")
    expect(page.get_by_role("group", name="Requests/s")).to_contain_text("0 since the start")
    go(page, "Models")
    expect(card(page, "Versions").get_by_role("row", name="svd")).to_contain_text("Not serving")
    expect(banner(page, "Version 1 could not be loaded")).to_be_visible()
