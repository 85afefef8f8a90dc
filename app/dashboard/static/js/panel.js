// A part of the page that loads its own data, keeps it current, and recovers from failures.

import { fill, h } from "./dom.js";
import { button, notice, skeleton } from "./parts.js";
import { isBehind, onPulse, service } from "./pulse.js";

const QUIET_REFRESH_MILLISECONDS = 10_000; // an import loads after its revision shows
const COSTLY_PAUSE = 10; // times as long as its last load took
const loads = new Set();

/** Differs whenever an answer may. */
function edition() {
  const { revision, model_version, database_up } = service.gauges;
  return [revision, model_version, database_up, isBehind()].join();
}

class Panel extends HTMLElement {
  #connection;
  #loading;
  #shown; // as JSON
  #loadedAt = 0;
  #restsUntil = 0;
  #edition = null; // of what is shown; null when that is to be asked for again

  connectedCallback() {
    this.#connection = new AbortController();
    this.reload();
    onPulse(() => this.#refresh(), this.#connection.signal);
  }

  disconnectedCallback() {
    this.#connection.abort();
    this.#loading.abort();
  }

  /** Keeps the old content until the new has come. The latest call wins. */
  reload() {
    if (!this.isConnected) return;
    this.ariaBusy = "true";
    this.#shown = undefined;
    const load = this.#load().finally(() => loads.delete(load));
    loads.add(load);
  }

  #refresh() {
    if (service.answering === false) this.#edition = null;
    if (!service.answering || !this.#loading.signal.aborted) return;
    if (Date.now() < this.#restsUntil) return;
    const isOld = Date.now() - this.#loadedAt > QUIET_REFRESH_MILLISECONDS;
    if (isOld || this.#edition !== edition()) this.#load();
  }

  async #load() {
    this.#loading?.abort();
    const loading = (this.#loading = new AbortController());
    [this.#edition, this.#loadedAt] = [edition(), Date.now()];
    try {
      const answer = await this.load(loading.signal);
      if (this.isCostly)
        this.#restsUntil = Date.now() + COSTLY_PAUSE * (Date.now() - this.#loadedAt);
      if (!loading.signal.aborted) this.#show(answer, () => this.render(answer));
    } catch (error) {
      if (loading.signal.aborted) return;
      if (error.status === undefined) reportError(error); // a fault of the page's own
      if (error.status === 0 || error.status >= 500) this.#edition = null;
      this.#show(error.message, () => failure(error, () => this.reload()));
    }
    if (!loading.signal.aborted) this.ariaBusy = "false";
    loading.abort(); // marks it as over
  }

  #show(value, draw) {
    const json = JSON.stringify(value);
    if (json === this.#shown) return;
    // Drawing unasked would lose a click that has begun, or the text that is being copied.
    const selection = getSelection();
    const isCopied = !selection.isCollapsed && this.contains(selection.anchorNode);
    if (this.#shown && (isCopied || this.matches(":active"))) return void (this.#edition = null);
    fill(this, draw());
    this.#shown = json;
  }
}
customElements.define("data-panel", Panel);

/**
 * `load(signal)` fetches, and `render(answer)` returns elements. It loads once it is on the page,
 * and again when the data or the model changes. Call its `reload()` when the question changes.
 * One that `isCostly` for the service pauses between refreshes.
 */
export const panel = (load, render, { isCostly = false } = {}) =>
  Object.assign(h("data-panel.panel", skeleton()), { load, render, isCostly });

/** Also waits for the panels inside panels. */
export async function panelsLoaded() {
  while (loads.size) await Promise.all(loads);
}

function failure(error, retry) {
  if (error.status === 404) return notice("search", "Not found", error.message);
  const shown =
    error.status === 422
      ? notice("alert", "This cannot be asked for", error.message)
      : notice("alert", "This could not be loaded", error.message, button("Try again", retry));
  shown.role = "alert";
  return shown;
}
