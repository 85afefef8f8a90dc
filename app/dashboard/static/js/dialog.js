// A modal dialog. Escape, its Close button and a click beside it all close it.

import { h, icon } from "./dom.js";
import { button } from "./parts.js";

/** `content(close)` returns its elements. The browser gives the focus back when it closes. */
export function openDialog(title, content) {
  const close = () => dialog.close();
  const closeIfBeside = (event) => {
    if (event.target !== dialog) return;
    event.preventDefault(); // or the focus would go to the page's start
    if (event.detail < 2) close(); // not by the rest of a double click that opened it
  };
  const dialog = h(
    "dialog.card",
    { "aria-label": title, onclose: () => dialog.remove(), onmousedown: closeIfBeside },
    h(
      "header",
      h("h2", title),
      h("button.close", { onclick: close, "aria-label": "Close" }, icon("close")),
    ),
    content(close),
  );
  document.querySelector(".view").append(dialog);
  dialog.showModal();
}

/** Calls `send()` once at a time, and closes when that is done. If it throws, it shows why. */
export function dialogForm({ label, note, send, close, onProblem }, ...content) {
  const [submit, problem] = [h("button.button.primary", label), h("p.problem", { role: "alert" })];
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    try {
      await send();
      close();
    } catch (error) {
      submit.ariaDisabled = null;
      problem.textContent = error.message;
      onProblem?.(error.message);
    }
  }
  return h(
    "form",
    { onsubmit, oninput: () => problem.replaceChildren() },
    h(".body", content),
    h("footer", problem, h("small", note), button("Cancel", close), submit),
  );
}
