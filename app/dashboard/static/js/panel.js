// A part of the page that loads its own data, and shows when it is loading or has failed.

import { fill, h } from "./dom.js";
import { button, notice, skeleton } from "./parts.js";

/**
 * `load(signal)` fetches, and `render(answer)` returns elements. The result has `reload()`, which
 * keeps the old content until the new has come, and lets the latest call win.
 */
export function panel(load, render) {
  const element = h(".panel", skeleton());
  let loading;
  element.reload = async () => {
    loading?.abort();
    const { signal } = (loading = new AbortController());
    element.ariaBusy = "true";
    try {
      const answer = await load(signal);
      if (!signal.aborted) fill(element, render(answer));
    } catch (error) {
      if (!signal.aborted) fill(element, failure(error, element.reload));
    }
    if (!signal.aborted) element.ariaBusy = "false";
  };
  element.reload();
  return element;
}

function failure(error, retry) {
  if (error.status === 404) return notice("search", "Not found", error.message);
  const shown = notice(
    "alert",
    "This could not be loaded",
    error.message,
    button("Try again", retry),
  );
  shown.role = "alert";
  return shown;
}
