// Model versions: comparing them, and choosing the one that serves.

import { get, post, remove } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import { badge, banner, button, card, heading, notice, table, toast } from "../parts.js";
import { gauges, onPulse } from "../pulse.js";
import { openJobForm } from "./jobform.js";
import { watchJobs } from "./jobs.js";
import { quality } from "./quality.js";

export function modelsView({ signal }) {
  let inspected = null; // follows the active version until one is picked
  const details = h(".panel");

  function describe({ models }) {
    if (!models.length) {
      const advice = "Train one. The default model needs no parameters.";
      return card({ title: "Versions" }, notice("models", "No model yet", advice));
    }
    const active = models.find((model) => model.active);
    const shown = models.find((model) => model.version === inspected) ?? active ?? models[0];
    fill(details, quality(shown));
    const inspect = (model) => {
      inspected = model.version;
      fill(versions, describe({ models }));
    };
    const activate = ({ version }) =>
      change(post(`models/${version}/activate`), `Version ${version} now serves.`);
    const unpin = () =>
      change(remove("models/pin"), "Automatic training may replace this model again.");
    return [
      active?.pinned &&
        banner(
          `Rolled back to version ${active.version}. Automatic training waits.`,
          button("Resume it", unpin),
        ),
      card(
        {
          title: "Versions",
          hint: "Lower RMSE and higher NDCG are better. Each is beside its baseline.",
        },
        h(".stacking", table(columns({ shown, active, inspect, activate }), models)),
      ),
    ];
  }

  async function change(call, success) {
    await call.then(
      () => toast(success),
      (error) => toast(error.message, "bad"),
    );
    inspected = null;
    versions.reload();
  }

  const versions = panel((loading) => get("models", null, loading), describe);
  const jobs = watchJobs(signal, versions.reload);
  let serving = gauges().model_version;
  onPulse(() => {
    if (serving !== gauges().model_version) versions.reload();
    serving = gauges().model_version;
  }, signal);
  const train = button("Train a model", () => openJobForm(jobs.refresh), {
    class: "button primary",
  });
  return [
    heading("Models", "Compare versions, train another, or roll back.", train),
    jobs.running,
    versions,
    details,
    jobs.history,
  ];
}

function columns({ shown, active, inspect, activate }) {
  const pick = (model) =>
    h(
      "button.pick",
      {
        onclick: () => inspect(model),
        "aria-pressed": String(model === shown),
        "data-focus": `pick ${model.version}`,
      },
      h("span", `Version ${model.version}`),
    );
  const state = (model) => {
    if (model.active) return badge("Active", "good");
    const label = model.version < active?.version ? "Roll back" : "Activate";
    return [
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
