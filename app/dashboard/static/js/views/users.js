// Finding a user, and one user's list, ratings and trust.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { intervalOf, listing } from "../listing.js";
import { panel } from "../panel.js";
import {
  button,
  card,
  heading,
  itemLink,
  meanStars,
  notice,
  select,
  table,
  tile,
  userLink,
} from "../parts.js";
import { ratingsCard } from "../ratings.js";

const PEOPLE_AT_FIRST = 24;
const ORDERS = [
  ["best", "Best first"],
  ["predicted_rating", "By predicted rating"],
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
    const profile = panel((signal) => get("insight/user", { user_id: id }, signal), describeUser);
    return [h("a.back", { href: "#/users" }, "Users"), heading(id), profile];
  }
  return [
    heading("Users", "Open one to see their list, and the reasons for it."),
    h(
      ".card",
      finder("users", 25, (users) => table(COLUMNS, users)),
    ),
  ];
}

function describeUser(user) {
  const { user_id } = user;
  return [
    h(
      ".tiles",
      tile("Ratings", format.number(user.ratings)),
      tile("Mean rating", meanStars(user.mean_rating)),
      tile("Trusts", format.number(user.trusts)),
      tile("Trusted by", format.number(user.trusted_by)),
    ),
    h(
      ".columns.three-two",
      h(".panel", listCard(user_id), similarCard(user_id)),
      h(".panel", trustCard(user), ratingsCard({ user_id }, user, ["Item", itemLink])),
    ),
  ];
}

function listCard(user_id) {
  const order = select("Order of the list", ORDERS, () => list.reload());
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

function trustCard({ trustees, trusts }) {
  const title = "People they trust";
  if (!trusts) return card({ title, hint: "No one yet" });
  const body = h(".panel", people(trustees.slice(0, PEOPLE_AT_FIRST)));
  if (trusts > PEOPLE_AT_FIRST) {
    const label = `Show ${trustees.length < trusts ? "the first" : "all"} ${format.number(trustees.length)}`;
    body.append(button(label, () => fill(body, people(trustees))));
  }
  return card({ title }, body);
}

function similarCard(user_id) {
  const found = panel(
    (signal) => get(`users/${encodeURIComponent(user_id)}/similar`, null, signal),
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
