// The dialog that starts a job. Its fields come from each model's JSON schema.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { panel } from "../panel.js";
import { button, select } from "../parts.js";

export function openJobForm(onQueued) {
  const close = () => dialog.close();
  const body = panel(
    (signal) => get("models/kinds", null, signal),
    ({ kinds }) => jobForm(kinds, close, onQueued),
  );
  const title = "Train a model";
  const dialog = h(
    "dialog.card",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
    body,
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

function jobForm(kinds, close, onQueued) {
  const [about, fields, problem] = [h("small"), h(".fields"), h("p.problem", { role: "alert" })];
  const showFields = () => {
    const schema = kinds.find((kind) => kind.model === model.value).params;
    about.textContent = schema.description?.split("\n\n")[0];
    problem.textContent = "";
    fill(
      fields,
      Object.entries(schema.properties).map(([name, rule]) => field(name, rule)),
    );
  };
  const names = kinds.map((kind) => [
    kind.model,
    kind.default ? `${kind.model} (default)` : kind.model,
  ]);
  const model = select("Model", names, showFields);
  model.value = kinds.find((kind) => kind.default).model;
  showFields();
  queueMicrotask(() => model.focus());

  async function submit(event) {
    event.preventDefault();
    // The service reads parameters from text, and is the one judge of them.
    const params = Object.fromEntries(
      [...new FormData(event.target)].filter(([, value]) => value !== ""),
    );
    try {
      await post("train", { model: model.value, params });
      close();
      onQueued();
    } catch (error) {
      problem.textContent = error.message;
    }
  }

  return h(
    "form",
    { onsubmit: submit },
    h("label.field", "Model", model, about),
    h("details", h("summary", "Parameters ", h("small", "All are optional")), fields),
    problem,
    h(
      "footer",
      h("small", "The new model serves once it is trained."),
      button("Close", close),
      h("button.button.primary", "Start training"),
    ),
  );
}

function field(name, rule) {
  const { type, enum: choices = type === "boolean" ? [true, false] : null } =
    rule.anyOf?.[0] ?? rule;
  const fallback = String(rule.default ?? "automatic");
  const options = choices?.map((choice) => [String(choice), String(choice)]);
  const input = options
    ? select(name, [["", `Default: ${fallback}`], ...options])
    : h("input", { placeholder: fallback, autocomplete: "off" });
  input.name = name;
  return h("label.field", h("code", name), input, h("small", rule.description));
}
