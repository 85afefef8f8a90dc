// What the service is doing, read every few seconds while the tab is visible.

import { get } from "./api.js";
import { parse, traffic } from "./metrics.js";

export const POLL_MILLISECONDS = 2000;
const TRAINING_POLL_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 4000; // a frozen service accepts a request, and never answers
const SAMPLES_KEPT = 151;
const BEHIND_SECONDS = 3;

export const service = {
  answering: null, // until the first poll has ended
  gauges: {}, // from /metrics, without "tastemaker_"
  samples: [], // of /metrics, oldest first, since the service last started
  models: null, // newest first, as are the jobs; the last known while the database is down
  jobs: null,
};
const beats = new EventTarget();
let [timer, latest] = [null, 0];

export const unfinishedJobs = () => service.jobs?.filter((job) => !job.finished_at) ?? [];
export const isBehind = () => service.gauges.freshness_lag_seconds > BEHIND_SECONDS;

/** A model can be the active one and yet not serve, as when its file is lost. */
export const serves = (model) => model.version === service.gauges.model_version;

/** Calls `listener` now and after each poll, until `signal` aborts. */
export function onPulse(listener, signal) {
  beats.addEventListener("beat", listener, { signal });
  listener();
}

/** Calls `show(value)` now, and whenever `read()` gives another value. */
export function onChange(read, show, signal) {
  let shown = null;
  onPulse(() => {
    const value = read();
    if (JSON.stringify(value) === shown) return;
    shown = JSON.stringify(value);
    show(value);
  }, signal);
}

export function startPulse() {
  document.addEventListener("visibilitychange", poll);
  poll();
}

/** Call it after an action, to show the outcome at once. */
export async function poll() {
  clearTimeout(timer);
  if (document.hidden) return;
  const turn = ++latest;
  const ask = (path) => get(path, null, AbortSignal.timeout(PATIENCE_MILLISECONDS));
  const sample = await ask("metrics").then(parse, () => null);
  const paths = sample?.gauges.database_up ? ["models", "train"] : [];
  const answers = await Promise.all(paths.map((path) => ask(path).catch(() => null)));
  if (turn !== latest) return;
  Object.assign(service, ...answers, { answering: Boolean(sample) });
  if (sample) keep(sample);
  else service.samples = [];
  const pause = unfinishedJobs().length ? TRAINING_POLL_MILLISECONDS : POLL_MILLISECONDS;
  timer = setTimeout(poll, pause);
  beats.dispatchEvent(new Event("beat"));
}

function keep(sample) {
  service.gauges = sample.gauges;
  const last = service.samples.at(-1);
  if (last && traffic(sample, last).count < 0)
    service.samples = [sample]; // it has restarted
  else if (!last || sample.at - last.at >= POLL_MILLISECONDS)
    service.samples = [...service.samples, sample].slice(-SAMPLES_KEPT);
}
