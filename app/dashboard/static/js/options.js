// Controls for the options of a list.

import { h } from "./dom.js";
import { select } from "./parts.js";

const ORDERS = [
  ["best", "Best first"],
  ["predicted_rating", "By predicted rating"],
  ["trending", "Trending"],
  ["newest", "Newest"],
  ["friends", "Liked by friends"],
  ["onboarding", "For onboarding"],
];
const DEFAULTS = {
  order: "best",
  category: "",
  filter: "",
  novelty: 0,
  diversity: 0,
  repeats: false,
};

export const ordersFor = (hasRatings) =>
  ORDERS.filter(([order]) => hasRatings || order !== "predicted_rating");

/**
 * `initial(name)` may give an option's first value, as text. `onChange(name, text)` gets no text
 * for a default. `read()` gives the options that differ from their defaults, as the API takes them.
 */
export function optionControls({ hasRatings, initial, onChange }) {
  const text = (placeholder) =>
    h("input", { placeholder, autocomplete: "off", spellcheck: "false" });
  const dial = () => h("input", { type: "range", max: 1, step: 0.05, value: 0 });
  const inputs = {
    order: select("Order", ordersFor(hasRatings)),
    category: text("Any"),
    filter: text('{"year": {"$gte": 2000}}'),
    novelty: dial(),
    diversity: dial(),
    repeats: h("input", { type: "checkbox" }),
  };
  const valueOf = (name) => {
    const { type, checked, value } = inputs[name];
    return type === "checkbox" ? checked : type === "range" ? Number(value) : value.trim();
  };
  const isSet = (name) => valueOf(name) !== DEFAULTS[name];
  for (const [name, input] of Object.entries(inputs)) {
    const given = initial(name);
    if (given) input[input.type === "checkbox" ? "checked" : "value"] = given;
    input.addEventListener("change", () => onChange?.(name, isSet(name) && String(valueOf(name))));
  }
  inputs.order.value ||= DEFAULTS.order;

  const field = (title, input, hint) => h("label.field", title, input, h("small", hint));
  const dialField = (title, input, hint) => {
    const shown = h("small", input.value);
    input.addEventListener("input", () => (shown.textContent = input.value));
    return field(h("span", title, " ", shown), input, hint);
  };
  const more = h(
    "details",
    { open: Object.keys(inputs).some((name) => name !== "order" && isSet(name)) },
    h("summary", "Filters and options"),
    h(
      ".fields",
      field("Category", inputs.category, "For any of several, put | between them"),
      field("Filter", inputs.filter, "JSON over categories, created_at and attributes"),
      dialField("Novelty", inputs.novelty, "Favours less popular items"),
      dialField("Diversity", inputs.diversity, "Keeps near-duplicates apart"),
      h("label.check", inputs.repeats, "Repeat items that had events"),
    ),
  );
  const read = () => {
    const names = Object.keys(inputs).filter(isSet);
    const options = Object.fromEntries(names.map((name) => [name, valueOf(name)]));
    options.category &&= options.category
      .split("|")
      .map((name) => name.trim())
      .filter(Boolean);
    return options;
  };
  return { order: inputs.order, more, read };
}
