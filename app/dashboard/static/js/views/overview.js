// The data, the model that serves, and the traffic.

import { get } from "../api.js";
import { histogram } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import { badge, card, commands, facts, heading, notice, skeleton, tile } from "../parts.js";
import { onChange, serves, service } from "../pulse.js";
import { runningJobs } from "./jobs.js";
import { ndcgGain, rmseGain } from "./quality.js";
import { trafficCard } from "./traffic.js";

const FEW_RATINGS = 5;

export function overviewView({ signal }) {
  const data = panel((loading) => get("insight/overview", null, loading), describeData);
  const model = h(".panel");
  const read = () => {
    const { model_version, model_age_seconds, writes_since_model } = service.gauges;
    const since = [
      ["Age", format.duration(Math.max(1, model_age_seconds))],
      ["Writes since", format.number(writes_since_model)],
    ];
    return [model_version, service.models, since, service.gauges.database_up];
  };
  onChange(
    read,
    ([version, models, since]) => fill(model, describeModel(version, models, since)),
    signal,
  );
  const all = h("a", { href: "#/models" }, "All models");
  return [
    heading("Overview", "What is stored, what serves it, and how fast."),
    runningJobs(signal),
    data,
    h(
      ".columns.one-two",
      card({ title: "Active model", actions: all }, model),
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

function describeModel(version, models, since) {
  const active = models?.find(serves);
  if (!active && version) return facts([["Version", version], ...since]);
  if (!models && service.gauges.database_up !== 0) return skeleton();
  if (!active) {
    const train = h("a.button", { href: "#/models" }, "Train a model");
    const title = models?.length === 0 ? "No model yet" : "No model serves";
    return notice("models", title, "Until one serves, lists are less personal.", train);
  }
  const { metrics } = active;
  const beside = (value, gain) => [h("small", gain), format.metric(value)];
  return [
    h(
      ".serving",
      h("strong", active.model),
      badge(`Version ${active.version}`, "accent"),
      !active.active && badge("Standing in", "warning"),
      active.pinned && badge("Pinned", "warning"),
    ),
    facts([
      ["RMSE", beside(metrics.rmse, rmseGain(metrics))],
      ["NDCG@10", beside(metrics.ndcg, ndcgGain(metrics))],
      ["Trained in", format.duration(active.seconds)],
      ...since,
    ]),
  ];
}
