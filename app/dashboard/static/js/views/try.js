// A visitor who rates and follows. All of it travels with each request, and none is stored.

import { get, post } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { listing, predictedStars } from "../listing.js";
import { panel } from "../panel.js";
import { badge, button, card, heading, nameOf, stars } from "../parts.js";
import { choicesOf, ratingInput } from "./ratinginput.js";

// They outlast a look at another view, but not the page.
const ratings = new Map(); // item id -> {item, rating}
const follows = new Set();

export function tryView() {
  const load = async (signal) =>
    choicesOf((await get("insight/overview", null, signal)).rating_histogram);
  return [
    heading(
      "Try it",
      "Be a new visitor: rate, follow, and watch the list change. Nothing is stored.",
    ),
    panel(load, playground),
  ];
}

function playground(choices) {
  const said = h(".panel");
  const changed = () => {
    for (const control of page.querySelectorAll(".choice")) control.update();
    fill(said, summary(changed));
    list.reload();
  };
  const rate = (item) =>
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
  const row = (name, about, control) =>
    h("li", h("div", h("span.name", name), h("small", about)), control);
  const itemRow = (item) =>
    row(
      nameOf(item),
      [format.plural(item.ratings, "rating"), ...item.categories].join(" · "),
      rate(item),
    );
  const userRow = ({ user_id, ratings: count, trusted_by }) =>
    row(
      user_id,
      `${format.plural(count, "rating")} · trusted by ${format.number(trusted_by)}`,
      followButton(user_id, changed),
    );

  const list = visitorList(rate);
  const page = h(
    ".columns.two-three",
    h(
      ".panel",
      card(
        { title: "Rate a few items" },
        finder("items", 6, (items) => h("ul.rows", items.map(itemRow)), "item"),
      ),
      card(
        { title: "Follow someone" },
        finder("users", 4, (users) => h("ul.rows", users.map(userRow)), "user"),
      ),
    ),
    card({ title: "Your list" }, said, list),
  );
  fill(said, summary(changed));
  return page;
}

function visitorList(rate) {
  let before = null;
  const load = (signal) => {
    const given = [...ratings].map(([item_id, { rating }]) => ({ item_id, rating }));
    return post("recommendations", { ratings: given, trusts: [...follows], explain: true }, signal);
  };
  return panel(load, (answer) => {
    const shown = listing(answer, {
      beside: (item, place) => [
        predictedStars(item),
        before && movement(before.indexOf(item.item_id), place),
      ],
      after: rate,
    });
    before = answer.items.map((item) => item.item_id);
    return shown;
  });
}

function movement(was, now) {
  if (was < 0) return badge("New", "accent");
  return was !== now && (was > now ? badge(`Up ${was - now}`, "good") : badge(`Down ${now - was}`));
}

function followButton(userId, changed) {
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

function summary(changed) {
  if (!ratings.size && !follows.size)
    return h("p.said", "This is what a stranger sees. Rate or follow to make it yours.");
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
  const followed = [...follows].map((id) => chip(id, icon("users"), () => follows.delete(id)));
  const clear = () => [ratings, follows].forEach((all) => all.clear());
  return h(".said", h("ul.chips", rated, followed), button("Start over", forget(clear)));
}
