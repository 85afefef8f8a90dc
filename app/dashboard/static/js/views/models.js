// Model versions: comparing them, and choosing the one that serves.

import { recall, remember } from "../address.js";
import { post, remove } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { badge, banner, button, card, heading, notice, skeleton, table, toast } from "../parts.js";
import { onChange, poll, serves, service } from "../pulse.js";
import { openJobForm } from "./jobform.js";
import { recentJobs, runningJobs } from "./jobs.js";
import { kindOf, predictsRatings, quality } from "./quality.js";
import { baselineOf, errorOf, scoreOf } from "./scores.js";

export function modelsView({ signal }) {
  const [pin, versions, details] = [h(".panel"), h(".panel"), h(".panel")];

  function draw() {
    const { models } = service;
    const active = models?.find((model) => model.active);
    const picked = models?.find((model) => model.version === Number(recall("version")));
    const shown = picked ?? active ?? models?.[0];
    const inspect = ({ version }) => {
      remember("version", version);
      draw();
    };
    fill(pin, active?.pinned && pinBanner(active));
    fill(details, shown && quality(shown));
    fill(
      versions,
      shown
        ? h(".stacking", table(columns(models, { shown, active, inspect }), models))
        : noVersions(),
    );
  }

  const read = () => [
    service.models?.map((model) => [model, serves(model), format.ago(model.created_at)]),
    service.answering,
    service.gauges.database_up,
  ];
  onChange(read, draw, signal);
  const hint = "Each score is beside its baseline. Higher NDCG is better, and lower error.";
  const train = button("Train a model", openJobForm, { class: "button primary" });
  return [
    heading("Models", "Compare versions, train another, or roll back.", train),
    runningJobs(signal),
    pin,
    card({ title: "Versions", hint }, versions),
    details,
    recentJobs(signal),
  ];
}

function noVersions() {
  if (service.models)
    return notice("models", "No model yet", "Train one. The default model needs no parameters.");
  if (service.answering === null) return skeleton();
  return notice("alert", "The versions could not be loaded", "They show as soon as they can be.");
}

async function change(call, success) {
  await call.then(
    () => toast(success),
    (error) => toast(error.message, "bad"),
  );
  poll();
}

function activate({ version }) {
  remember("version", null);
  change(post(`models/${version}/activate`), `Version ${version} now serves.`);
}

function pinBanner({ version }) {
  const unpin = () =>
    change(remove("models/pin"), "Automatic training may replace this model again.");
  const text = `Rolled back to version ${version}. Automatic training waits.`;
  return banner(text, button("Resume it", unpin));
}

function columns(models, { shown, active, inspect }) {
  const pick = (model) =>
    h(
      "button.pick",
      {
        onclick: () => inspect(model),
        "aria-pressed": String(model === shown),
      },
      h("span", `Version ${model.version}`),
    );
  const state = (model) => {
    if (model.active) return serves(model) ? badge("Active", "good") : badge("Not serving", "bad");
    const label = model.version < active?.version ? "Roll back" : "Activate";
    return [
      serves(model) && badge("Standing in", "warning"),
      model.refusal && badge("Held back", "warning"),
      button(label, () => activate(model), { "aria-label": `${label}: version ${model.version}` }),
    ];
  };
  const figure = (title, field, classes) => [
    title,
    (model) => format.metric(model.metrics[field]),
    classes,
  ];
  const score = ({ value, error, name }) => [
    format.metric(value),
    h("small", errorOf({ error })),
    name && h("small", name),
  ];
  const baselines = new Set(models.map(({ metrics }) => baselineOf(metrics).name));
  const isMixed = baselines.size > 1;
  const baseline = ({ metrics }) =>
    score({ ...baselineOf(metrics), ...(!isMixed && { name: null }) });
  const errors = [
    figure("RMSE", "rmse", ".figure.strong"),
    figure("vs mean", "mean_rmse", ".figure.quiet"),
  ];
  return [
    ["Version", pick],
    ["Model", (model) => [kindOf(model), h("small", format.settings(model.params))]],
    ["Trained", (model) => format.ago(model.created_at), ".quiet"],
    ["NDCG@10", ({ metrics }) => score(scoreOf(metrics)), ".figure.strong"],
    [isMixed ? "vs baseline" : `vs ${[...baselines][0]}`, baseline, ".figure.quiet"],
    ...(models.some(predictsRatings) ? errors : []),
    ["State", state, ".figure"],
  ];
}
