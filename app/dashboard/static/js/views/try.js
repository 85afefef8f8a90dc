// A visitor who rates, acts and follows. All of it travels with each request, and none is stored.

import { recall, remember } from "../address.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { countEvents } from "../events.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { listing, predictedStars } from "../listing.js";
import { optionControls } from "../options.js";
import { panel } from "../panel.js";
import { badge, card, heading, nameOf, rememberedSelect } from "../parts.js";
import { choicesOf } from "./ratinginput.js";
import { eventButton, followButton, rateControl, summary, visitorHistory } from "./visitor.js";

export function tryView() {
  let types = [];
  const load = async (signal) => {
    const [data, counts] = await Promise.all([
      get("insight/overview", null, signal),
      countEvents(null, signal),
    ]);
    // Known types keep their places, so that no change of counts redraws the page.
    types = [...new Set([...types, ...(counts?.types ?? []).map(({ type }) => type)])];
    return { choices: choicesOf(data.rating_histogram), hasRatings: data.ratings > 0, types };
  };
  return [
    heading(
      "Try it",
      "Be a new visitor, and watch the list follow what you do. Nothing is stored.",
    ),
    panel(load, playground),
  ];
}

function playground({ choices, hasRatings, types }) {
  const said = h(".panel");
  const changed = () => {
    for (const control of page.querySelectorAll(".choice")) control.update();
    fill(said, summary(changed));
    list.reload();
  };
  const ways = types.map((type) => [type, `Event: ${type}`]);
  if (hasRatings || !ways.length) ways.unshift(["", "Ratings"]);
  const way = rememberedSelect("act", "What to send", ways, () => {
    items.reload();
    list.reload();
  });
  const act = (item) =>
    way.value ? eventButton(item, way.value, changed) : rateControl(item, choices, changed);
  const row = (name, about, control) =>
    h("li", h("div", h("span.name", name), h("small", about.join(" · "))), control);
  const activity = ({ ratings, actions }, other) =>
    ratings === actions && hasRatings
      ? format.plural(ratings, "rating")
      : format.plural(actions, other);
  const itemRow = (item) =>
    row(nameOf(item), [activity(item, "user"), ...item.categories], act(item));
  const userRow = (user) =>
    row(
      user.user_id,
      [activity(user, "item"), `trusted by ${format.number(user.trusted_by)}`],
      followButton(user.user_id, changed),
    );

  const options = optionControls({
    hasRatings,
    initial: recall,
    onChange: (name, text) => {
      remember(name, text);
      list.reload();
    },
  });
  const list = visitorList(options, act);
  const items = finder("items", 6, (found) => h("ul.rows", found.map(itemRow)), "item");
  const page = h(
    ".columns.two-three",
    h(
      ".panel",
      card({ title: "Pick a few items", actions: ways.length > 1 && way }, items),
      card(
        { title: "Follow someone" },
        finder("users", 4, (users) => h("ul.rows", users.map(userRow)), "user"),
      ),
    ),
    card({ title: "Your list", actions: options.order }, options.more, said, list),
  );
  fill(said, summary(changed));
  return page;
}

function visitorList(options, act) {
  let before = null;
  const load = (signal) =>
    post("recommendations", { ...visitorHistory(), ...options.read(), explain: true }, signal);
  return panel(load, (answer) => {
    const shown = listing(answer, {
      beside: (item, place) => [
        predictedStars(item),
        before && movement(before.indexOf(item.item_id), place),
      ],
      after: act,
    });
    before = answer.items.map((item) => item.item_id);
    return shown;
  });
}

function movement(was, now) {
  if (was < 0) return badge("New", "accent");
  return was !== now && (was > now ? badge(`Up ${was - now}`, "good") : badge(`Down ${now - was}`));
}
