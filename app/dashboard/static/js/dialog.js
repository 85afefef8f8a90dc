// A modal dialog. Escape, its Close button and a click beside it all close it.

import { h, icon } from "./dom.js";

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
