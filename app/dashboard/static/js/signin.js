// Getting the admin key, from the address or from the person.

import { setTitle } from "./address.js";
import { ApiError, request, storeKey } from "./api.js";
import { fill, h } from "./dom.js";

const IN_ADDRESS = "#key=";
const REFUSALS = { 401: "That key is not valid.", 403: "That is not the admin key." };

// A link with a key that is pasted into an open tab changes the fragment and loads nothing.
addEventListener("hashchange", () => location.hash.startsWith(IN_ADDRESS) && location.reload());

/** Also takes it out of the address bar and of the tab's history. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith(IN_ADDRESS)) return null;
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  history.replaceState(null, "", location.pathname);
  return key;
}

/** Stores the key if the service takes it as the admin's, and else returns why not. */
async function refusalOf(key) {
  try {
    if (!/^[ -~]+$/.test(key)) throw new ApiError(401); // no header could carry it
    await request("GET", "insight/scale", { key });
    storeKey(key);
    return null;
  } catch (error) {
    return REFUSALS[error.status] ?? error.message;
  }
}

/** Resolves once a key is stored. */
export async function signIn(offered) {
  const refusal = offered && (await refusalOf(offered));
  if (offered && !refusal) return;
  const problem = h("p.problem", { role: "alert" }, refusal);
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const form = h(
    "form.card",
    h("img", { src: "dashboard/static/icon.svg", alt: "" }),
    h("h1", "Sign in to Tastemaker"),
    h("label.field", "Admin key", input),
    problem,
    h("button.button.primary", "Sign in"),
    h("p", h("code", "tastemaker keys show admin"), " prints it. It is kept in this tab only."),
  );
  fill(document.body, h("main.signin", form));
  setTitle("Sign in");
  input.focus();
  await new Promise((resolve) => {
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      problem.textContent = await refusalOf(input.value.trim());
      if (problem.textContent) input.select();
      else resolve();
    });
  });
}
