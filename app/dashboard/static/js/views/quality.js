// How good one model is, on what was held out of its trial fit.

import { barChart, lineChart } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { card, facts, notice, tile } from "../parts.js";
import { ndcgGain, scoresCard } from "./scores.js";

const CURVES = [
  { field: "train_rmse", name: "Training", colour: "second" },
  { field: "validation_rmse", name: "Held out", colour: "accent" },
];
const AS_METRIC = { show: format.metric, tick: (value) => Number(value.toPrecision(4)) };

export function rmseGain({ rmse, mean_rmse }) {
  if (rmse == null || !mean_rmse) return null;
  const change = rmse / mean_rmse - 1;
  return `${format.percent(Math.abs(change))} ${change > 0 ? "above" : "below"} the mean’s`;
}

export const predictsRatings = (model) => model.trained_on.ratings > 0;
export const kindOf = (model) => (predictsRatings(model) ? model.model : "events alone");

export function quality(model) {
  const { metrics } = model;
  const isRated = predictsRatings(model);
  const sample = [
    isRated && format.plural(metrics.count, "rating"),
    `the lists of ${format.plural(metrics.users, "user")}`,
  ];
  const heldOut = `A trial fit, measured on ${sample.filter(Boolean).join(" and ")}.`;
  return [
    h("header.subheading", h("h2", `Version ${model.version}: ${kindOf(model)}`), h("p", heldOut)),
    h(
      ".tiles",
      tile("NDCG@10", format.metric(metrics.ndcg), ndcgGain(metrics)),
      tile("Recall@10", format.metric(metrics.recall), "of what users went on to like"),
      isRated
        ? [
            tile("RMSE", format.metric(metrics.rmse), rmseGain(metrics)),
            tile(
              "Inside the interval",
              format.percent(metrics.interval_coverage),
              "of ratings; the aim is 90%",
            ),
          ]
        : tile("Coverage", format.percent(metrics.coverage), "of the items are in some list"),
    ),
    scoresCard(metrics),
    isRated &&
      h(
        ".columns.halves",
        card(
          { title: "Learning curve", hint: "RMSE as the trial fit went on" },
          learningCurve(model.curve),
        ),
        card(
          { title: "Error by history", hint: "By how many ratings the user had given" },
          errorByHistory(metrics),
        ),
      ),
    card({ title: "Training" }, training(model)),
  ];
}

function learningCurve(epochs) {
  const curve = epochs.filter((point) => CURVES.some(({ field }) => field in point));
  const series = CURVES.filter(({ field }) => curve.some((point) => field in point)).map((one) => ({
    ...one,
    values: curve.map((point) => point[one.field]),
  }));
  if (!series.length) return notice("empty", "No curve", "This fit reports no error by epoch.");
  const labels = curve.map((point) => point.epoch);
  return lineChart({ labels, series, across: "Epoch", fromZero: false, named: true, ...AS_METRIC });
}

function errorByHistory({ by_history }) {
  const groups = by_history.filter((group) => group.count);
  if (!groups.length)
    return notice("empty", "Not measured", "There were too few ratings to hold any out.");
  return barChart({
    labels: groups.map((group) => group.ratings.replace("-", "–")),
    series: [
      { name: "RMSE", colour: "accent", values: groups.map((group) => group.rmse) },
      { name: "MAE", colour: "second", values: groups.map((group) => group.mae) },
    ],
    across: "Ratings given",
    ...AS_METRIC,
  });
}

function training(model) {
  const counts = Object.entries(model.trained_on)
    .filter(([, count]) => count)
    .map(([name, count]) => `${format.number(count)} ${name}`);
  const listed = (values, otherwise) =>
    Object.keys(values).length ? h("code", format.settings(values)) : otherwise;
  return facts([
    ["Data", counts.join(", ")],
    ["Took", format.duration(model.seconds)],
    ["Parameters", listed(model.params, "The defaults")],
    ["Chosen from the data", listed(model.chosen, "Nothing")],
    ...(model.refusal ? [["Held back", model.refusal]] : []),
  ]);
}
