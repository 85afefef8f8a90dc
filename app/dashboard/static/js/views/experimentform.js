// The dialog that starts an experiment.

import { get, post } from "../api.js";
import { dialogForm, openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { optionControls } from "../options.js";
import { panel } from "../panel.js";
import { button, toast } from "../parts.js";

const [FEWEST, MOST] = [2, 10];
const SLACK = 1; // in percent: three times 33 will do
const SUGGESTED = [{ name: "trending", order: "trending" }, { name: "personal" }];

export function openExperimentForm(onStart) {
  openDialog("Start an experiment", (close) => {
    let asked; // once, so that no refresh replaces a form that is being filled in
    return panel(
      async (signal) => (asked ??= await get("insight/overview", null, signal)),
      ({ ratings }) => experimentForm(ratings > 0, close, onStart),
    );
  });
}

const nameInput = (value) =>
  h("input", { value, required: true, maxlength: 256, autocomplete: "off" });

function experimentForm(hasRatings, close, onStart) {
  const [name, list] = [nameInput(), h(".variants")];
  const variant = (initial) =>
    variantFields(initial, hasRatings, (gone) => {
      arrange(variants().filter((one) => one !== gone));
      add.focus();
    });
  const variants = () => [...list.children];
  const add = button("Add a variant", () => {
    arrange([...variants(), variant({})]);
    list.lastChild.querySelector("input").focus();
  });
  function arrange(all) {
    all.forEach((one, at) => one.place(at, all.length));
    fill(list, all);
    add.hidden = all.length === MOST;
  }

  async function send() {
    const given = variants().map((one) => one.read());
    const total = given.reduce((sum, { share }) => sum + share, 0);
    if (Math.abs(total - 100) > SLACK)
      throw new Error(`The shares must add up to 100%, not ${format.number(total)}%.`);
    await post("experiments", {
      name: name.value.trim(),
      variants: given.map((one) => ({ ...one, share: one.share / 100 })),
    });
    toast("The experiment has started.");
    onStart();
  }

  arrange(SUGGESTED.map(variant));
  queueMicrotask(() => name.focus());
  return dialogForm(
    { label: "Start", note: "It changes your users’ lists at once.", send, close },
    h("label.field", "Name of the experiment", name),
    list,
    h("div", add),
  );
}

function variantFields(initial, hasRatings, onRemove) {
  const [legend, name] = [h("legend"), nameInput(initial.name)];
  const share = h("input", { type: "number", required: true, min: 0.1, max: 99.9, step: "any" });
  const options = optionControls({ hasRatings, initial: (option) => initial[option] });
  const remove = button("Remove", () => onRemove(element));
  const element = h(
    "fieldset",
    legend,
    h(
      ".variant",
      h("label.field", "Name", name),
      h("label.field", "Share, %", share),
      h("label.field", "Order", options.order),
    ),
    options.more,
    remove,
  );
  element.place = (at, count) => {
    legend.textContent = at ? `Variant ${at + 1}` : "Control";
    share.value = Number((100 / count).toFixed(1));
    remove.hidden = count === FEWEST;
  };
  element.read = () => ({
    name: name.value.trim(),
    share: share.valueAsNumber,
    options: options.read(),
  });
  return element;
}
