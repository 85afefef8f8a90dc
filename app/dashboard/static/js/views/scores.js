// A model's lists beside those that need no model. Older reports have no errors and no replay.

import { h } from "../dom.js";
import * as format from "../format.js";
import { card, notice, rangeTrack } from "../parts.js";

const RANKERS = [
  ["", "This model"],
  ["trending_", "Trending"],
  ["most_liked_", "Most liked"],
];
const MOMENTS = [
  ["", "All lists"],
  ["visit_", "At the start of a visit"],
  ["next_", "Later in a visit"],
];

/** `prefix` is a ranker's, then a moment's. */
export const scoreOf = (metrics, prefix = "") => ({
  value: metrics[`${prefix}ndcg`],
  error: metrics[`${prefix}ndcg_error`],
});

export const baselineOf = (metrics) =>
  metrics.list_method === "replay"
    ? { name: "trending", ...scoreOf(metrics, "trending_") }
    : { name: "most liked", ...scoreOf(metrics, "most_liked_") };

export const errorOf = ({ error }) => (error == null ? "" : `± ${format.metric(error)}`);

export function ndcgGain(metrics) {
  const [own, baseline] = [scoreOf(metrics), baselineOf(metrics)];
  if (own.value == null || !baseline.value) return null;
  const isUnclear = Math.abs(own.value - baseline.value) < Math.hypot(own.error, baseline.error);
  const ratio = `${format.rough(own.value / baseline.value)}× ${baseline.name}`;
  return isUnclear ? `${ratio}, within the error` : ratio;
}

export function scoresCard(metrics) {
  const title = "Lists against baselines";
  if (metrics.ndcg == null)
    return card({ title }, notice("empty", "Not measured", "There was too little to hold out."));
  const groups = MOMENTS.map(([moment, name]) => ({
    name,
    scores: RANKERS.map(([ranker, name]) => ({
      name,
      ...scoreOf(metrics, ranker + moment),
    })).filter(({ value }) => value != null),
  })).filter(({ scores }) => scores.length);
  if (groups.length === 2) groups.pop(); // all the lists are of that one moment
  const ends = groups.flatMap(({ scores }) => scores.map((one) => one.value + (one.error ?? 0)));
  const place = (value) => Math.max(0, value) / (1.05 * Math.max(...ends) || 1);
  const row = ({ name, value, error }, at) =>
    h(
      at ? "li.plain" : "li.accent",
      h("span", name),
      rangeTrack(place(value - (error ?? 0)), place(value + (error ?? 0)), place(value)),
      h("span.figure", format.metric(value), " ", h("small", errorOf({ error }))),
    );
  const group = ({ name, scores }) =>
    h("section", { "aria-label": name }, h("h3", name), h("ul", scores.map(row)));
  const method =
    metrics.list_method === "replay"
      ? "in a replay of the latest activity, which the trial fit had not seen"
      : "on likes held out of the trial fit";
  const hint = `NDCG@10${metrics.ndcg_error == null ? "" : " with its 95% interval,"} ${method}`;
  return card({ title, hint }, h(".scores", groups.map(group)));
}
