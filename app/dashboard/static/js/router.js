// Moving between views. Back returns to the scroll position and the focus that were left.

import { address, setTitle } from "./address.js";
import { fill, h } from "./dom.js";
import { focusWithin, restoreFocus } from "./focus.js";
import { panelsLoaded } from "./panel.js";
import { heading } from "./parts.js";
import { VIEWS } from "./views/index.js";

const NOWHERE = {
  title: "Not found",
  render: () =>
    heading("There is no such page", h("a", { href: "#/overview" }, "Go to the overview")),
};

/** Draws views into `outlet`, and calls `onView(view)` for each. */
export function startRouter(outlet, onView) {
  const places = new Map(); // by entry of the history
  let [entry, visit] = [null, null];

  function show() {
    const view = VIEWS.find(({ name }) => name === address().view) ?? NOWHERE;
    if (!history.state) history.replaceState(Math.random(), "");
    entry = history.state;
    visit?.abort();
    visit = new AbortController();
    setTitle(view.title);
    onView(view);
    fill(outlet, view.render({ id: address().state.get("id"), signal: visit.signal }));
    scrollTo(0, 0);
  }

  addEventListener("hashchange", async () => {
    places.set(entry, { top: scrollY, focus: focusWithin(outlet) });
    outlet.closest("main").focus({ preventScroll: true });
    show();
    const [place, { signal }] = [places.get(entry), visit];
    await panelsLoaded();
    if (!place || signal.aborted) return;
    scrollTo(0, place.top);
    if (place.focus) restoreFocus(outlet, place.focus);
  });
  history.scrollRestoration = "manual";
  show();
}
