// What an admin must not miss: the status light, the banners, and the end of each job.

import { fill, h } from "./dom.js";
import { banner, toast } from "./parts.js";
import { isBehind, onChange, onPulse, serves, service, unfinishedJobs } from "./pulse.js";

/**
 * What holds now, gravest first. The light shows the first `label`. A `text` makes a banner on
 * every view, and `advice` makes one on the views about models.
 */
function* conditions() {
  const { answering, gauges, models, jobs } = service;
  if (answering === null) return yield { tone: "plain", label: "Connecting" };
  if (!answering) {
    const text = "The service does not answer, so this page may be out of date. It keeps trying.";
    return yield { tone: "bad", label: "Not answering", text };
  }
  if (!gauges.database_up) {
    const text = "The database is down. Lists are served from memory, and writes are refused.";
    return yield { tone: "bad", label: "Database is down", text };
  }
  yield* notServing(models?.find((model) => model.active));
  const [job] = unfinishedJobs();
  if (job && gauges.trainer_up === 0) {
    const advice = "No trainer is running, so jobs wait. Start one with “tastemaker-trainer run”.";
    yield { tone: "warning", label: "No trainer", advice };
  } else if (job) {
    const first = "The first model is being trained. Until it serves, lists are less personal.";
    yield { tone: "accent", label: "Training", text: models?.length === 0 && first };
  }
  const ended = jobs?.find((one) => one.finished_at);
  if (ended?.status === "failed") {
    const advice = `Job ${ended.job_id} failed: ${ended.error}`;
    yield { tone: "warning", label: "Last job failed", advice };
  }
  const newest = models?.[0];
  if (newest?.refusal && !newest.active) {
    const advice = `Version ${newest.version} was held back. ${newest.refusal}`;
    yield { tone: "warning", label: "Model held back", advice };
  }
  if (isBehind()) yield { tone: "warning", label: "Catching up" };
  if (gauges.trainer_up === 0) yield { tone: "warning", label: "No trainer" };
  yield { tone: "good", label: "Healthy" };
}

function* notServing(active) {
  if (!active || serves(active)) return;
  const { model_unusable, model_version } = service.gauges;
  if (!model_unusable) return yield { tone: "plain", label: "Loading a model" };
  const instead = model_version ? `version ${model_version} stands in` : "lists are less personal";
  const text =
    `Version ${active.version} could not be loaded, so ${instead}. ` +
    "Restore its file, activate another version, or train a new one.";
  yield { tone: "bad", label: "Model not serving", text };
}

export function statusLight() {
  const light = h(".status", { role: "status", "aria-label": "Status" });
  onChange(
    () => conditions().next().value,
    ({ tone, label }) => fill(light, h(`i.${tone}`), label),
  );
  return light;
}

export function banners() {
  const element = h(".panel.banners");
  const show = (all) =>
    fill(
      element,
      all.map(({ tone, text, advice }) => {
        const said = text || (element.hasAdvice && advice);
        return said && banner(said, null, tone);
      }),
    );
  element.showAdvice = (wanted) => {
    element.hasAdvice = wanted;
    show([...conditions()]);
  };
  onChange(() => [...conditions()], show);
  return element;
}

export function announceJobs() {
  let known = null;
  onPulse(() => {
    const ended = service.jobs?.filter((job) => job.finished_at);
    for (const job of ended ?? []) {
      if (known && !known.has(job.job_id)) toast(...outcomeOf(job));
    }
    known = ended && new Set(ended.map((job) => job.job_id));
  });
}

function outcomeOf({ job_id, status, error, note, model_version }) {
  if (status === "failed") return [`Job ${job_id} failed: ${error}`, "bad"];
  if (status === "cancelled") return [`Job ${job_id} was cancelled.`, "plain"];
  return note
    ? [`Version ${model_version} was held back.`, "warning"]
    : [`Version ${model_version} is trained.`, "good"];
}
