// Model versions: comparing them, and choosing the one that serves.

import { recall, remember } from "../address.js";
import { post, remove } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { badge, banner, button, card, heading, notice, skeleton, table, toast } from "../parts.js";
import { onChange, poll, serves, service } from "../pulse.js";
import { openJobForm } from "./jobform.js";
import { recentJobs, runningJobs } from "./jobs.js";
import { quality } from "./quality.js";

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
      shown ? h(".stacking", table(columns({ shown, active, inspect }), models)) : noVersions(),
    );
  }

  const read = () => [
    service.models?.map((model) => [model, serves(model), format.ago(model.created_at)]),
    service.answering,
    service.gauges.database_up,
  ];
  onChange(read, draw, signal);
  const hint = "Lower RMSE and higher NDCG are better. Each is beside its baseline.";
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

function columns({ shown, active, inspect }) {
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
  return [
    ["Version", pick],
    ["Model", (model) => [model.model, h("small", format.settings(model.params))]],
    ["Trained", (model) => format.ago(model.created_at), ".quiet"],
    figure("RMSE", "rmse", ".figure.strong"),
    figure("vs mean", "mean_rmse", ".figure.quiet"),
    figure("NDCG@10", "ndcg", ".figure.strong"),
    figure("vs most liked", "most_liked_ndcg", ".figure.quiet"),
    ["State", state, ".figure"],
  ];
}
