// Training jobs: the progress of those under way, and how earlier ones ended.

import { remove } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { badge, button, card, table, toast } from "../parts.js";
import { onChange, onPulse, poll, service, unfinishedJobs } from "../pulse.js";

const HISTORY_SHOWN = 8;
const TONES = { succeeded: "good", failed: "bad", cancelled: "plain" };
const COLUMNS = [
  ["Job", (job) => `Job ${job.job_id}`, ".strong.whole"],
  [
    "Model",
    (job) => [job.model, h("small", job.automatic ? "automatic" : format.settings(job.params))],
  ],
  ["Ended", (job) => job.ended, ".quiet.whole"],
  [
    "Outcome",
    (job) => job.error ?? job.note ?? (job.model_version && `Version ${job.model_version}`),
    ".wide",
  ],
  ["Status", statusBadge, ".figure"],
];

function statusBadge({ status, note }) {
  if (status === "succeeded" && note) return badge("Held back", "warning");
  return badge(format.sentence(status), TONES[status]);
}

export function recentJobs(signal) {
  const element = h(".panel");
  const read = () =>
    (service.jobs ?? [])
      .filter((job) => job.finished_at)
      .slice(0, HISTORY_SHOWN)
      .map((job) => ({ ...job, ended: format.ago(job.finished_at) }));
  const describe = (jobs) => card({ title: "Recent jobs" }, h(".stacking", table(COLUMNS, jobs)));
  onChange(read, (jobs) => fill(element, jobs.length > 0 && describe(jobs)), signal);
  return element;
}

/** Rows are updated in place, so that a click on Cancel is never lost to a redraw. */
export function runningJobs(signal) {
  const element = h(".panel");
  const rows = new Map();
  onPulse(() => {
    const shown = unfinishedJobs()
      .reverse()
      .map((job) => {
        if (!rows.has(job.job_id)) rows.set(job.job_id, progressRow(job));
        rows.get(job.job_id).update(job);
        return rows.get(job.job_id);
      });
    fill(element, shown);
  }, signal);
  return element;
}

function progressRow({ job_id, model, automatic }) {
  const name = `Job ${job_id}: ${model}${automatic ? ", automatic" : ""}`;
  const [stage, bar] = [h("span"), h("progress", { max: 1, "aria-label": name })];
  const cancel = () => remove(`train/${job_id}`).then(poll, (error) => toast(error.message, "bad"));
  const row = h(
    "section.card.job",
    { "aria-label": name },
    h("div", h("strong", name), stage, bar),
    button("Cancel", cancel, { "aria-label": `Cancel job ${job_id}` }),
  );
  row.update = (job) => {
    stage.textContent =
      job.status === "queued"
        ? "Queued"
        : `${job.stage ?? "Starting"}, ${Math.floor(100 * job.progress)}%`;
    bar.value = job.progress;
  };
  return row;
}
