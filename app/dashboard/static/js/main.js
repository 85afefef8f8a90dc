// Starts the page: the key, the frame around the views, and moving between them.

import { signOut, storedKey } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { heading } from "./parts.js";
import { gauges, isAnswering, onPulse, samples, startPulse } from "./pulse.js";
import { signIn, takeKeyFromAddress } from "./signin.js";
import { itemsView } from "./views/items.js";
import { modelsView } from "./views/models.js";
import { overviewView } from "./views/overview.js";
import { tryView } from "./views/try.js";
import { usersView } from "./views/users.js";

// A view gets the `id` in its address, and a `signal` that aborts when it is left.
const VIEWS = new Map([
  ["overview", { title: "Overview", render: overviewView }],
  ["models", { title: "Models", render: modelsView }],
  ["users", { title: "Users", render: usersView }],
  ["items", { title: "Items", render: itemsView }],
  ["try", { title: "Try it", render: tryView }],
]);

const main = h("main", { tabindex: -1 });
const links = new Map(
  [...VIEWS].map(([name, { title }]) => [name, h("a", { href: `#/${name}` }, icon(name), title)]),
);
let visit;

function navigate() {
  const [, name = "overview", query] = location.hash.match(/^#\/([^?]+)\??(.*)/) ?? [];
  const { title, render } = VIEWS.get(name) ?? { title: "Not found", render: nowhere };
  visit?.abort();
  visit = new AbortController();
  document.title = `${title} · Tastemaker`;
  for (const [view, link] of links) link.ariaCurrent = view === name ? "page" : null;
  fill(main, render({ id: new URLSearchParams(query).get("id"), signal: visit.signal }));
  scrollTo(0, 0);
}

const nowhere = () =>
  heading("There is no such page", h("a", { href: "#/overview" }, "Go to the overview"));

function health() {
  if (!isAnswering()) return ["bad", "Not answering"];
  if (!samples.length) return ["plain", "Connecting"];
  const { database_up, trainer_up, last_job_failed } = gauges();
  if (!database_up) return ["bad", "Database is down"];
  if (last_job_failed) return ["warning", "Last job failed"];
  return trainer_up ? ["good", "Healthy"] : ["warning", "No trainer"];
}

function sidebar() {
  const status = h(".status", { role: "status" });
  onPulse(() => {
    const [tone, text] = health();
    if (status.textContent !== text) fill(status, h(`i.${tone}`), text);
  });
  const tool = (symbol, title, onclick) =>
    h("button", { onclick, title }, icon(symbol), h("span", title));
  return h(
    "aside.sidebar",
    h(".brand", h("img", { src: "dashboard/static/icon.svg", alt: "" }), h("span", "Tastemaker")),
    h("nav", { "aria-label": "Views" }, [...links.values()]),
    status,
    h(
      ".tools",
      h("a", { href: "docs", title: "API docs" }, icon("docs"), h("span", "API docs")),
      tool("theme", "Light or dark", () => dispatchEvent(new Event("themetoggle"))),
      tool("leave", "Sign out", signOut),
    ),
  );
}

const offered = takeKeyFromAddress();
if (offered || !storedKey()) await signIn(offered);
const skip = h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content");
fill(document.body, skip, sidebar(), main, h(".toasts", { role: "status" }));
document.body.removeAttribute("tabindex");
addEventListener("hashchange", () => {
  navigate();
  main.focus({ preventScroll: true });
});
startPulse();
navigate();
