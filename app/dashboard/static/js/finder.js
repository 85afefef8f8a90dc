// A search box over users or items, with its results.

import { recall, remember } from "./address.js";
import { get } from "./api.js";
import { h, icon } from "./dom.js";
import { panel } from "./panel.js";
import { notice } from "./parts.js";

const PAUSE_MILLISECONDS = 150;
const LABELS = { users: "Search users by id", items: "Search items by title or id" };

/**
 * `kind` is "users" or "items". An empty box shows the most active.
 * The address keeps the words under `name`.
 */
export function finder(kind, count, render, name = "q") {
  const label = LABELS[kind];
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 256,
    value: recall(name),
  });
  const nothing = () =>
    input.value.trim()
      ? notice("search", `No ${kind} match`, "Try fewer or shorter words.")
      : notice("empty", `No ${kind} yet`, h("a", { href: "#/overview" }, "See how to add data"));
  const results = panel(
    (signal) => get(`insight/${kind}`, { q: input.value, n: count }, signal),
    (found) => (found[kind].length ? render(found[kind]) : nothing()),
  );
  let pause;
  input.addEventListener("input", () => {
    remember(name, input.value);
    clearTimeout(pause);
    pause = setTimeout(() => results.reload(), PAUSE_MILLISECONDS);
  });
  const element = h(".finder", h(".search", icon("search"), input), results);
  element.reload = () => results.reload();
  return element;
}
