// The small pieces that views are made of.

import { lastSearchOf, recall, remember } from "./address.js";
import { h, icon } from "./dom.js";
import * as format from "./format.js";

const TOAST_MILLISECONDS = 6000;

export const heading = (title, subtitle, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p", subtitle)), actions);

export function card({ title, hint, actions }, ...content) {
  const head = h("header", h("div", h("h2", title), hint && h("p", hint)), actions);
  return h("section.card", { "aria-label": title, tabindex: -1 }, head, content);
}

export const tile = (label, value, note) =>
  h(
    ".tile",
    { role: "group", "aria-label": label },
    h("span", label),
    h("strong", value),
    h("small", note),
  );

export const notice = (symbol, title, text, ...more) =>
  h(`.notice.notice-${symbol}`, icon(symbol), h("h3", title), h("p", text), more);

export const skeleton = () =>
  h(".skeleton", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

export const banner = (text, action, tone = "warning") =>
  h(
    `.banner.${tone}`,
    { role: "status" },
    icon(tone === "accent" ? "models" : "alert"),
    h("p", text),
    action,
  );

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const button = (label, onclick, attributes = {}) =>
  h("button.button", { type: "button", onclick, ...attributes }, label);

export function select(label, options, onchange) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": label, onchange }, choices);
}

/** A choice that the address keeps under `name`. The first option is the default. */
export function rememberedSelect(name, label, options, onchange) {
  const element = select(label, options, () => {
    remember(name, element.selectedIndex > 0 && element.value);
    onchange();
  });
  element.selectedIndex = Math.max(
    0,
    options.findIndex(([value]) => value === recall(name)),
  );
  return element;
}

export function toast(text, tone = "good") {
  const shown = h(`.toast.${tone}`, text);
  document.querySelector(".toasts").append(shown);
  setTimeout(() => shown.remove(), TOAST_MILLISECONDS);
}

/** Each column is `[title, cell(row), classes?]`. */
export function table(columns, rows) {
  const head = columns.map(([title, , classes = ""]) => h(`th${classes}`, { scope: "col" }, title));
  const line = (row) =>
    h(
      "tr",
      columns.map(([title, cell, classes = ""]) =>
        h(`td${classes}`, { "data-title": title }, cell(row)),
      ),
    );
  return h(".scroller", h("table", h("thead", h("tr", head)), h("tbody", rows.map(line))));
}

export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export const stars = (text) => h("span.stars", icon("star"), text);
export const meanStars = (mean) => (mean === null ? "–" : stars(format.tenths(mean)));

export const nameOf = (item) => item.title ?? item.item_id;
export const link = (view, id, text) =>
  h("a.name", { href: `#/${view}?${new URLSearchParams({ id })}` }, text);
export const userLink = (user) => link("users", user.user_id, user.user_id);
export const itemLink = (item) => link("items", item.item_id, nameOf(item));

export const backLink = (view, title) => h("a.back", { href: lastSearchOf(view) }, title);

export const commands = (...lines) => h("pre", { tabindex: 0 }, lines.join("\n"));

/** Shares are of the whole width, from 0 to 1. */
export const span = (from, to) => ({ left: `${from * 100}%`, width: `${(to - from) * 100}%` });

/** An interval, and a dot for the estimate unless that is null. */
export const rangeTrack = (from, to, at) =>
  h(
    ".track",
    h("i", { style: span(from, to) }),
    at !== null && h("b", { style: { left: `${100 * at}%` } }),
  );
