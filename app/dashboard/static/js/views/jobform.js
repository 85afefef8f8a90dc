// The dialog that starts a job. Its fields come from each model's JSON schema.

import { get, post } from "../api.js";
import { dialogForm, openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { panel } from "../panel.js";
import { select } from "../parts.js";
import { poll, service } from "../pulse.js";

export function openJobForm() {
  openDialog("Train a model", (close) => {
    let asked; // once, so that no refresh replaces a form that is being filled in
    return panel(
      async (signal) => (asked ??= await get("models/kinds", null, signal)),
      ({ kinds }) => jobForm(kinds, close),
    );
  });
}

function jobForm(kinds, close) {
  const [about, fields] = [h("small"), h(".fields")];
  const parameters = h(
    "details",
    h("summary", "Parameters ", h("small", "All are optional")),
    fields,
  );
  const schema = () => kinds.find((kind) => kind.model === model.value).params;
  const showFields = () => {
    about.textContent = schema().description?.split("\n\n")[0];
    // Those that come and go are last, so that no other field moves.
    const place = ([, rule]) => Number("x-ignored-when" in rule);
    const rules = Object.entries(schema().properties).sort(
      (one, other) => place(one) - place(other),
    );
    fill(
      fields,
      rules.map(([name, rule]) => field(name, rule)),
    );
    hideIgnored(form, schema());
  };
  const names = kinds.map((kind) => [
    kind.model,
    kind.default ? `${kind.model} (default)` : kind.model,
  ]);
  const model = select("Model", names, showFields);
  model.value = kinds.find((kind) => kind.default).model;

  async function send() {
    // The service reads parameters from text, and is the one judge of them.
    const params = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
    await post("train", { model: model.value, params });
    poll();
  }

  function onProblem(message) {
    const inputs = [...fields.querySelectorAll("[name]")];
    const culprit = inputs.find(({ name }) => message.includes(`'${name}'`));
    for (const input of inputs) input.ariaInvalid = input === culprit ? "true" : null;
    parameters.open ||= Boolean(culprit);
    culprit?.focus();
    culprit?.scrollIntoView({ block: "nearest" });
  }

  const form = dialogForm(
    {
      label: "Start training",
      note: "The new model serves once it is trained.",
      send,
      close,
      onProblem,
    },
    service.models?.[0]?.trained_on.ratings === 0 &&
      h(
        "p",
        "This choice is of the model that predicts ratings. Events alone need none, so any will do.",
      ),
    h("label.field", "Model", model, about),
    parameters,
  );
  fields.addEventListener("input", () => hideIgnored(form, schema()));
  showFields();
  queueMicrotask(() => model.focus());
  return form;
}

/** `x-ignored-when` maps another parameter to a `const`, or to any value that is given. */
function hideIgnored(form, { properties }) {
  const holds = ([name, condition]) => {
    if (!(name in properties)) return false;
    const value = form.elements[name].value.trim() || properties[name].default;
    // Loosely, since a typed number is text.
    return "const" in condition ? value == condition.const : value != null;
  };
  for (const [name, rule] of Object.entries(properties)) {
    const input = form.elements[name];
    input.disabled = Object.entries(rule["x-ignored-when"] ?? {}).some(holds);
    input.closest(".field").hidden = input.disabled;
  }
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
