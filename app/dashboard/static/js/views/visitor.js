// A visitor's history, and the controls that change it. It outlasts a view, but not the page.

import { h, icon } from "../dom.js";
import * as format from "../format.js";
import { badge, button, nameOf, stars } from "../parts.js";
import { ratingInput } from "./ratinginput.js";

const ratings = new Map(); // item id -> {item, rating}
const events = new Map(); // item id and type -> {item, type}, oldest first
const follows = new Set();

/** As `POST /recommendations` takes it. */
export const visitorHistory = () => ({
  ratings: [...ratings].map(([item_id, { rating }]) => ({ item_id, rating })),
  events: [...events.values()].map(({ item, type }) => ({ item_id: item.item_id, type })),
  trusts: [...follows],
});

export const rateControl = (item, choices, changed) =>
  ratingInput(
    nameOf(item),
    choices,
    () => ratings.get(item.item_id)?.rating,
    (rating) => {
      if (rating === null) ratings.delete(item.item_id);
      else ratings.set(item.item_id, { item, rating });
      changed();
    },
  );

export function eventButton(item, type, changed) {
  const key = JSON.stringify([item.item_id, type]);
  const toggle = () => {
    if (!events.delete(key)) events.set(key, { item, type });
    changed();
  };
  const attributes = { class: "button choice event", "aria-label": `${type}: ${nameOf(item)}` };
  const control = button(type, toggle, attributes);
  control.update = () => {
    control.ariaPressed = String(events.has(key));
    control.classList.toggle("chosen", events.has(key));
  };
  control.update();
  return control;
}

export function followButton(userId, changed) {
  const toggle = () => {
    if (!follows.delete(userId)) follows.add(userId);
    changed();
  };
  const control = button("", toggle, { class: "button choice" });
  control.update = () => {
    control.textContent = follows.has(userId) ? "Following" : "Follow";
    control.ariaLabel = `${control.textContent} ${userId}`;
    control.classList.toggle("chosen", follows.has(userId));
  };
  control.update();
  return control;
}

export function summary(changed) {
  if (!ratings.size && !events.size && !follows.size)
    return h("p.said", "This is what a stranger sees. Pick or follow to make it yours.");
  const forget = (undo) => () => {
    undo();
    changed();
  };
  const chip = (name, detail, undo) =>
    h(
      "li",
      h("span.name", name),
      detail,
      h("button", { onclick: forget(undo), "aria-label": `Remove ${name}` }, icon("close")),
    );
  const rated = [...ratings].map(([id, { item, rating }]) =>
    chip(nameOf(item), stars(format.number(rating)), () => ratings.delete(id)),
  );
  const acted = [...events].map(([key, { item, type }]) =>
    chip(nameOf(item), badge(type), () => events.delete(key)),
  );
  const followed = [...follows].map((id) => chip(id, icon("users"), () => follows.delete(id)));
  const clear = () => [ratings, events, follows].forEach((all) => all.clear());
  return h(".said", h("ul.chips", rated, acted, followed), button("Start over", forget(clear)));
}
