// Finding a user, and one user's list, ratings and trust.

import { recall, remember, setTitle } from "../address.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { intervalOf, listing } from "../listing.js";
import { panel } from "../panel.js";
import {
  backLink,
  button,
  card,
  heading,
  itemLink,
  meanStars,
  notice,
  rememberedSelect,
  table,
  tile,
  userLink,
} from "../parts.js";
import { ratingsCard } from "../ratings.js";

const PEOPLE_AT_FIRST = 24;
const ORDERS = [
  ["best", "Best first"],
  ["predicted_rating", "By predicted rating"],
  ["trending", "Trending"],
  ["newest", "Newest"],
  ["friends", "Liked by trustees"],
  ["onboarding", "Onboarding"],
];
const COLUMNS = [
  ["User", userLink],
  ["Ratings", (user) => format.number(user.ratings), ".figure"],
  ["Mean", (user) => meanStars(user.mean_rating), ".figure"],
  ["Trusts", (user) => format.number(user.trusts), ".figure"],
  ["Trusted by", (user) => format.number(user.trusted_by), ".figure.optional"],
];

export function usersView({ id }) {
  if (id) {
    setTitle(id, "Users");
    return [backLink("users", "Users"), heading(id), profile(id)];
  }
  return [
    heading("Users", "Open one to see their list, and the reasons for it."),
    h(
      ".card",
      finder("users", 25, (users) => table(COLUMNS, users)),
    ),
  ];
}

function profile(user_id) {
  const [tiles, trust] = [h(".tiles"), h(".panel")];
  const ratings = ratingsCard({ user_id }, ["Item", itemLink]);
  const columns = h(
    ".columns.three-two",
    h(".panel", listCard(user_id), similarCard(user_id)),
    h(".panel", card({ title: "People they trust" }, trust), ratings),
  );
  const describe = (user) => {
    fill(
      tiles,
      tile("Ratings", format.number(user.ratings)),
      tile("Mean rating", meanStars(user.mean_rating)),
      tile("Trusts", format.number(user.trusts)),
      tile("Trusted by", format.number(user.trusted_by)),
    );
    showTrustees(trust, user);
    ratings.show(user);
    return [tiles, columns];
  };
  return panel((signal) => get("insight/user", { user_id }, signal), describe);
}

function listCard(user_id) {
  const order = rememberedSelect("order", "Order of the list", ORDERS, () => list.reload());
  const load = async (signal) => {
    const answer = await post(
      "recommendations",
      { user_id, order: order.value, explain: true },
      signal,
    );
    const pairs = answer.items.map(({ item_id }) => ({ user_id, item_id }));
    return Promise.all([
      answer,
      post("predictions", { pairs }, signal),
      get("insight/scale", null, signal),
    ]);
  };
  const list = panel(load, ([answer, { predictions }, scale]) =>
    listing(answer, { after: (_item, place) => intervalOf(predictions[place], scale) }),
  );
  return card(
    {
      title: "Recommendations",
      hint: "With the predicted rating and its 90% interval",
      actions: order,
    },
    list,
  );
}

const people = (users) =>
  h(
    "ul.chips",
    users.map((user) =>
      h("li", userLink(user), user.weight < 1 && h("small", format.rough(user.weight))),
    ),
  );

function showTrustees(element, user) {
  const { trustees, trusts } = user;
  const shown = recall("trustees") ? trustees : trustees.slice(0, PEOPLE_AT_FIRST);
  const showAll = () => {
    remember("trustees", "all");
    showTrustees(element, user);
    element.querySelectorAll("a")[shown.length].focus();
  };
  const label = `Show ${trustees.length < trusts ? "the first" : "all"} ${format.number(trustees.length)}`;
  fill(
    element,
    trusts ? people(shown) : h("p", "No one yet"),
    shown.length < trustees.length && button(label, showAll),
  );
}

function similarCard(user_id) {
  const found = panel(
    (signal) => get("insight/similar-users", { user_id }, signal),
    ({ users }) =>
      users.length
        ? people(users)
        : notice("empty", "No one to suggest", "This takes a trained model and a few ratings."),
  );
  return card(
    { title: "Whom to follow", hint: "People of similar taste whom they do not trust yet" },
    found,
  );
}
