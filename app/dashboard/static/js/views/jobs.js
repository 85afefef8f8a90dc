// Training jobs: the progress of those under way, and how earlier ones ended.

import { get, remove } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { badge, banner, button, card, table, toast } from "../parts.js";
import { gauges } from "../pulse.js";

const BUSY_MILLISECONDS = 700;
const IDLE_MILLISECONDS = 3000;
const HISTORY_SHOWN = 8;
const TONES = { succeeded: "good", failed: "bad", cancelled: "plain" };
const COLUMNS = [
  ["Job", (job) => job.job_id],
  [
    "Model",
    (job) => [job.model, h("small", job.automatic ? "automatic" : format.settings(job.params))],
  ],
  ["Ended", (job) => format.ago(job.finished_at), ".quiet.optional"],
  [
    "Outcome",
    (job) => job.error ?? job.note ?? (job.model_version && `Version ${job.model_version}`),
  ],
  ["Status", (job) => badge(format.sentence(job.status), TONES[job.status]), ".figure"],
];

/** Polls until `signal` aborts, and calls `onEnd` whenever a job has ended. */
export function watchJobs(signal, onEnd) {
  const [warning, bars, history] = [h(".panel"), h(".panel"), h(".panel")];
  const rows = new Map();
  let [endedIds, timer] = [null, null];

  async function refresh() {
    // The sidebar says when the service does not answer.
    const answer = document.hidden ? null : await get("train", null, signal).catch(() => null);
    if (signal.aborted) return;
    if (answer) {
      showUnfinished(answer.jobs.filter((job) => !job.finished_at).reverse());
      showEnded(answer.jobs.filter((job) => job.finished_at));
    }
    clearTimeout(timer);
    timer = setTimeout(refresh, rows.size ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  }

  // Rows are updated in place, so that a click on Cancel is never lost to a redraw.
  function showUnfinished(jobs) {
    for (const [id, row] of rows) {
      if (jobs.some((job) => job.job_id === id)) continue;
      row.remove();
      rows.delete(id);
    }
    for (const job of jobs) {
      if (!rows.has(job.job_id)) rows.set(job.job_id, bars.appendChild(progressRow(job, refresh)));
      rows.get(job.job_id).update(job);
    }
    const stuck = jobs.length > 0 && gauges().trainer_up === 0;
    const advice = [
      "No trainer is running, so jobs wait. Start one with ",
      h("code", "tastemaker-trainer run"),
      ".",
    ];
    if (stuck !== warning.hasChildNodes()) fill(warning, stuck && banner(advice));
  }

  function showEnded(jobs) {
    const ids = jobs.map((job) => job.job_id);
    const fresh = jobs.filter((job) => !endedIds?.includes(job.job_id));
    if (fresh.length)
      fill(history, card({ title: "Recent jobs" }, table(COLUMNS, jobs.slice(0, HISTORY_SHOWN))));
    if (fresh.length && endedIds) {
      fresh.forEach(announce);
      onEnd();
    }
    endedIds = ids;
  }

  refresh();
  return { running: [warning, bars], history, refresh };
}

function announce(job) {
  const cause = job.error ? `: ${job.error}` : ".";
  toast(`Job ${job.job_id} ${job.status}${cause}`, TONES[job.status]);
}

function progressRow({ job_id, model }, refresh) {
  const name = `Job ${job_id}: ${model}`;
  const [stage, bar] = [h("span"), h("progress", { max: 1, "aria-label": name })];
  const cancel = () =>
    remove(`train/${job_id}`).then(refresh, (error) => toast(error.message, "bad"));
  const row = h(
    "section.card.job",
    { "aria-label": name },
    h("div", h("strong", name), stage, bar),
    button("Cancel", cancel),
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
