// The data, the model that serves, and the traffic.

import { get } from "../api.js";
import { histogram } from "../charts.js";
import { fill, h } from "../dom.js";
import { countEvents, eventTotal, typeBars } from "../events.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import { badge, card, commands, facts, heading, notice, skeleton, tile } from "../parts.js";
import { onChange, serves, service } from "../pulse.js";
import { runningJobs } from "./jobs.js";
import { kindOf, predictsRatings, rmseGain } from "./quality.js";
import { ndcgGain } from "./scores.js";
import { trafficCard } from "./traffic.js";

const FEW = 5;

export function overviewView({ signal }) {
  const load = (loading) =>
    Promise.all([get("insight/overview", null, loading), countEvents(null, loading)]);
  const data = panel(load, describeData);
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

function describeData([data, counts]) {
  const hasEvents = counts?.events > 0 || data.actions > data.ratings;
  const [ofUser, ofItem] = hasEvents ? ["items", "users"] : ["ratings", "ratings"];
  const each = (count, among, unit) =>
    count ? `${format.tenths(count / among)} ${unit}` : "None yet";
  const filled = data.ratings
    ? `${format.percent(data.ratings / data.users / data.items)} of all pairs`
    : "None yet";
  const blocks = data.blocks > 0 && `and ${format.plural(data.blocks, "block")}`;
  const tiles = h(
    ".tiles",
    tile("Users", format.number(data.users), each(data.actions, data.users, `${ofUser} each`)),
    tile("Items", format.number(data.items), each(data.actions, data.items, `${ofItem} each`)),
    (data.ratings > 0 || !hasEvents) && tile("Ratings", format.number(data.ratings), filled),
    hasEvents &&
      tile(
        "Events",
        eventTotal(counts),
        counts && `of ${format.plural(counts.types.length, "type")}`,
      ),
    tile(
      "Trust edges",
      format.number(data.edges),
      blocks || each(data.edges, data.users, "per user"),
    ),
  );
  if (!data.actions) return [tiles, firstSteps()];
  const cards = [
    data.ratings > 0 && ratingsByValue(data),
    hasEvents && eventsByType(counts),
    sparsity("Users", ofUser, data.users_by_actions, data.users, "accent"),
    sparsity("Items", ofItem, data.items_by_actions, data.items, "second"),
  ].filter(Boolean);
  return [tiles, h(cards.length === 3 ? ".columns.thirds" : ".columns.halves", cards)];
}

function ratingsByValue({ rating_histogram: bars, ratings }) {
  const commonest = bars.reduce((one, other) => (other.count > one.count ? other : one));
  const hint = `The most common is ${format.range(commonest)}, with ${format.percent(commonest.count / ratings)}`;
  return card({ title: "Ratings by value", hint }, histogram(bars, "Ratings", "star", "Rating"));
}

function eventsByType(counts) {
  const title = "Events by type";
  if (!counts) return card({ title }, notice("alert", "Not counted", "This takes the database."));
  const hint = counts.complete
    ? "All that are stored"
    : `In a sample of ${format.compact(counts.events)}`;
  return card({ title, hint }, typeBars(counts));
}

function sparsity(name, unit, bars, total, colour) {
  const few = bars.filter((bar) => bar.low < FEW).reduce((sum, bar) => sum + bar.count, 0);
  const hint = `${format.percent(few / total)} have fewer than ${FEW} ${unit}`;
  return card(
    { title: `${name} by ${unit}`, hint },
    histogram(bars, name, colour, format.sentence(unit)),
  );
}

function firstSteps() {
  const step = (title, text, ...lines) =>
    h("li", h("h3", title), h("p", text), lines.length > 0 && commands(...lines));
  return card(
    {
      title: "No ratings or events yet",
      hint: "Three steps lead to the first list. This page follows along.",
    },
    h(
      "ol.steps",
      step(
        "Load ratings or events",
        ["Either will do: from a file, or through ", h("a", { href: "docs" }, "the API"), "."],
        "tastemaker import ratings ratings.csv",
        "tastemaker import events events.csv",
      ),
      step(
        "Add titles and trust",
        "Both are optional. Trust helps most for users with a short history.",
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
  const beside = (value, gain) => [format.metric(value), h("small", gain)];
  return [
    h(
      ".serving",
      h("strong", kindOf(active)),
      badge(`Version ${active.version}`, "accent"),
      !active.active && badge("Standing in", "warning"),
      active.pinned && badge("Pinned", "warning"),
    ),
    facts([
      ["NDCG@10", beside(metrics.ndcg, ndcgGain(metrics))],
      ...(predictsRatings(active) ? [["RMSE", beside(metrics.rmse, rmseGain(metrics))]] : []),
      ["Trained in", format.duration(active.seconds)],
      ...since,
    ]),
  ];
}
