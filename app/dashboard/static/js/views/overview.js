// The data, the model that serves, and the traffic.

import { get } from "../api.js";
import { histogram } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import { badge, card, commands, facts, heading, notice, tile } from "../parts.js";
import { gauges, onPulse } from "../pulse.js";
import { ndcgGain, rmseGain } from "./quality.js";
import { trafficCard } from "./traffic.js";

const RECOUNT_MILLISECONDS = 5000;
const QUIET_RECOUNT_MILLISECONDS = 60_000; // a large import loads well after its revision shows
const FEW_RATINGS = 5;

export function overviewView({ signal }) {
  const data = panel((loading) => get("insight/overview", null, loading), describeData);
  const model = panel((loading) => get("models", null, loading), describeModel);
  const age = h("div");
  const shown = { ...gauges() };
  let countedAt = Date.now();
  onPulse(() => {
    const { revision, model_version, model_age_seconds, writes_since_model } = gauges();
    const pause = revision === shown.revision ? QUIET_RECOUNT_MILLISECONDS : RECOUNT_MILLISECONDS;
    if (Date.now() - countedAt > pause) {
      [shown.revision, countedAt] = [revision, Date.now()];
      data.reload();
    }
    if (model_version !== shown.model_version) {
      shown.model_version = model_version;
      model.reload();
    }
    const since = [
      ["Age", format.duration(Math.max(1, model_age_seconds))],
      ["Writes since", format.number(writes_since_model)],
    ];
    fill(age, model_version && facts(since));
  }, signal);
  const all = h("a", { href: "#/models" }, "All models");
  return [
    heading("Overview", "What is stored, what serves it, and how fast."),
    data,
    h(
      ".columns.one-two",
      card({ title: "Active model", actions: all }, model, age),
      trafficCard(signal),
    ),
  ];
}

function describeData(data) {
  const each = (count, among, unit) =>
    among ? `${format.tenths(count / among)} ${unit}` : "None yet";
  const filled = data.ratings
    ? `${format.percent(data.ratings / data.users / data.items)} of all pairs`
    : "None yet";
  const tiles = h(
    ".tiles",
    tile("Users", format.number(data.users), each(data.ratings, data.users, "ratings each")),
    tile("Items", format.number(data.items), each(data.ratings, data.items, "ratings each")),
    tile("Ratings", format.number(data.ratings), filled),
    tile(
      "Trust edges",
      format.number(data.edges),
      each(data.edges, data.edges && data.users, "per user"),
    ),
  );
  if (!data.ratings) return [tiles, firstSteps()];
  const commonest = data.rating_histogram.reduce((one, other) =>
    other.count > one.count ? other : one,
  );
  const usual = `The most common is ${format.range(commonest)}, with ${format.percent(commonest.count / data.ratings)}`;
  return [
    tiles,
    h(
      ".columns.thirds",
      card(
        { title: "Ratings by value", hint: usual },
        histogram(data.rating_histogram, "Ratings", "star", "Rating"),
      ),
      sparsity("Users", data.users_by_ratings, data.users, "accent", "Ratings given"),
      sparsity("Items", data.items_by_ratings, data.items, "second", "Ratings received"),
    ),
  ];
}

function sparsity(name, bars, total, colour, across) {
  const few = bars.filter((bar) => bar.low < FEW_RATINGS).reduce((sum, bar) => sum + bar.count, 0);
  const hint = `${format.percent(few / total)} have fewer than ${FEW_RATINGS} ratings`;
  return card({ title: `${name} by ratings`, hint }, histogram(bars, name, colour, across));
}

function firstSteps() {
  const step = (title, text, ...lines) =>
    h("li", h("h3", title), h("p", text), lines.length > 0 && commands(...lines));
  return card(
    {
      title: "No ratings yet",
      hint: "Three steps lead to the first list. This page follows along.",
    },
    h(
      "ol.steps",
      step(
        "Load ratings",
        ["From a file, or one by one with ", h("a", { href: "docs" }, "POST /ratings"), "."],
        "tastemaker import ratings ratings.csv",
      ),
      step(
        "Add titles and trust",
        "Both are optional. Trust helps most for users with few ratings.",
        "tastemaker import items items.csv",
        "tastemaker import trust trust.csv",
      ),
      step(
        "Train",
        "The trainer starts by itself unless that is turned off. To start it now:",
        "tastemaker train",
      ),
    ),
  );
}

function describeModel({ models }) {
  const active = models.find((model) => model.active);
  if (!active) {
    const train = h("a.button", { href: "#/models" }, "Train a model");
    return notice("models", "No model yet", "Until there is one, lists rest on popularity.", train);
  }
  const { metrics } = active;
  const beside = (value, gain) => [h("small", gain), format.metric(value)];
  return [
    h(
      ".serving",
      h("strong", active.model),
      badge(`Version ${active.version}`, "accent"),
      active.pinned && badge("Pinned", "warning"),
    ),
    facts([
      ["RMSE", beside(metrics.rmse, rmseGain(metrics))],
      ["NDCG@10", beside(metrics.ndcg, ndcgGain(metrics))],
      ["Trained in", format.duration(active.seconds)],
    ]),
  ];
}
