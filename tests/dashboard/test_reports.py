"""How reports of experiments and of models are put into words."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.dashboard.browsing import card
from tests.dashboard.reports import answer_with, report_of


def test_what_an_experiments_report_allows_one_to_say(page, server, visit):
    even = [10_000, 10_000]
    said = {
        "Too early to tell": report_of(even, buy=[500, 530]),
        "No clear difference": report_of(even, ended_at=9, buy=[500, 530]),
        "No outcomes yet": report_of(even),
        "“new” does worse than “old”": report_of(even, buy=[1000, 500]),
        "“new” does better than “old”": report_of(even, buy=[0, 500]),
        "The results are mixed": report_of(even, buy=[1000, 500], view=[3000, 6000]),
        "Nothing can be concluded": report_of([10_000, 8000], buy=[500, 800]),
    }
    answer_with(page, [report | {"name": title} for title, report in said.items()])
    visit(server, "experiments")
    conclusion = card(page, "Conclusion")

    def look_at(title):
        page.goto(f"{server.url}/dashboard#/experiments?{urlencode({'id': title})}")
        expect(conclusion.get_by_role("heading")).to_have_text(title)
        return said[title]["variants"][1]["outcomes"].get("buy", {}).get("lift_interval")

    for title in list(said)[:3]:
        look_at(title)
    low, high = look_at("“new” does worse than “old”")
    expect(conclusion).to_contain_text(f"are {-high:.0%} to {-low:.0%} less likely")
    expect(card(page, "buy")).to_contain_text(f"−50%−{-low:.0%} to −{-high:.0%}Worse")
    look_at("“new” does better than “old”")
    expect(conclusion).to_contain_text("are at least")
    expect(card(page, "buy")).to_contain_text("% or higher")
    look_at("The results are mixed")
    expect(conclusion.get_by_role("listitem")).to_contain_text(["more likely", "less likely"])
    look_at("Nothing can be concluded")
    expect(page.locator(".banner")).to_contain_text("55.6% / 44.4%")
    expect(card(page, "buy")).to_contain_text("Unreliable")


def test_a_report_from_the_first_release_has_no_errors_or_replay(page, server, visit):
    [model, *_] = server.get("/models")["models"]
    kept = ("count", "users", "rmse", "mean_rmse", "interval_coverage", "by_history", "recall")
    metrics = {key: model["metrics"][key] for key in kept} | {"ndcg": 0.3, "most_liked_ndcg": 0.2}
    models = [model | {"metrics": metrics}]
    page.route("**/models", lambda route: route.fulfill(json={"models": models}))
    visit(server, "models")
    expect(card(page, "Lists against baselines").get_by_role("listitem")).to_have_text(
        ["This model0.3000", "Most liked0.2000"]
    )
    expect(page.get_by_role("group", name="NDCG@10")).to_contain_text("1.5× most liked")
