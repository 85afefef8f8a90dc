// Starts the page: the key, and the frame around the views.

import { signOut, storedKey } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { announceJobs, banners, statusLight } from "./health.js";
import { startPulse } from "./pulse.js";
import { startRouter } from "./router.js";
import { signIn, takeKeyFromAddress } from "./signin.js";
import { VIEWS } from "./views/index.js";

function sidebar(links) {
  const tool = (symbol, title, onclick) =>
    h("button", { onclick, title }, icon(symbol), h("span", title));
  return h(
    "aside.sidebar",
    h(".brand", h("img", { src: "dashboard/static/icon.svg", alt: "" }), h("span", "Tastemaker")),
    h("nav", { "aria-label": "Views" }, links),
    statusLight(),
    h(
      ".tools",
      h("a", { href: "docs", title: "API docs" }, icon("docs"), h("span", "API docs")),
      tool("theme", "Light or dark", () => dispatchEvent(new Event("themetoggle"))),
      tool("leave", "Sign out", signOut),
    ),
  );
}

/** The second click would undo the first, or land on whatever has since moved under the pointer. */
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("a, button:not([data-repeats])")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", dropSecondClick, { capture: true });
const offered = takeKeyFromAddress();
if (offered || !storedKey()) await signIn(offered);

const links = VIEWS.map(({ name, title }) => h("a", { href: `#/${name}` }, icon(name), title));
const [warnings, outlet] = [banners(), h(".view")];
const main = h("main", { tabindex: -1 }, warnings, outlet);
const skip = h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content");
fill(document.body, skip, sidebar(links), main, h(".toasts", { role: "status" }));
announceJobs();
startPulse();
startRouter(outlet, (view) => {
  links.forEach((link, at) => (link.ariaCurrent = VIEWS[at] === view ? "page" : null));
  warnings.showAdvice(view.advice);
});
