// Finding a user, and one user's list, history, trust and blocks.

import { recall, remember, setTitle } from "../address.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { historyCards, historyColumns, historyTiles, loadProfile } from "../history.js";
import { intervalOf, listing } from "../listing.js";
import { ordersFor } from "../options.js";
import { panel } from "../panel.js";
import {
  backLink,
  button,
  card,
  heading,
  itemLink,
  notice,
  rememberedSelect,
  table,
  tile,
  userLink,
} from "../parts.js";

const PEOPLE_AT_FIRST = 24;
const columnsFor = (users) => [
  ["User", userLink],
  ...historyColumns(users, "Items"),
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
      finder("users", 25, (users) => table(columnsFor(users), users)),
    ),
  ];
}

function profile(user_id) {
  const [tiles, trusted, blocked] = [h(".tiles"), h(".panel"), h(".panel")];
  const history = historyCards({ user_id }, ["Item", itemLink]);
  const blocks = card({ title: "People they block" }, blocked);
  const columns = h(
    ".columns.three-two",
    h(".panel", listCard(user_id), similarCard(user_id)),
    h(".panel", card({ title: "People they trust" }, trusted), blocks, history),
  );
  const describe = (user) => {
    const blockers = user.blocked_by > 0 && `Blocked by ${format.number(user.blocked_by)}`;
    fill(
      tiles,
      historyTiles(user),
      tile("Trusts", format.number(user.trusts)),
      tile("Trusted by", format.number(user.trusted_by), blockers),
    );
    showPeople(trusted, "trustees", user.trustees, user.trusts);
    showPeople(
      blocked,
      "blocked",
      user.blocked.map((id) => ({ user_id: id })),
      user.blocks,
    );
    blocks.hidden = !user.blocks;
    history.show(user);
    return [tiles, columns];
  };
  return panel((signal) => loadProfile("user", { user_id }, signal), describe);
}

function listCard(user_id) {
  const order = rememberedSelect("order", "Order of the list", ordersFor(true), () =>
    list.reload(),
  );
  const hint = h("span");
  const load = async (signal) => {
    const answer = await get("insight/recommendations", { user_id, order: order.value }, signal);
    if (answer.items.every((item) => item.predicted_rating === null)) return [answer];
    const pairs = answer.items.map(({ item_id }) => ({ user_id, item_id }));
    return Promise.all([
      answer,
      post("predictions", { pairs }, signal),
      get("insight/scale", null, signal),
    ]);
  };
  const list = panel(load, ([answer, predicted, scale]) => {
    hint.textContent = predicted ? "With the predicted rating and its 90% interval" : "";
    order.querySelector("[value=predicted_rating]").hidden = !predicted;
    const interval = (_item, place) => intervalOf(predicted.predictions[place], scale);
    return listing(answer, { after: predicted && interval });
  });
  return card({ title: "Recommendations", hint, actions: order }, list);
}

const people = (users) =>
  h(
    "ul.chips",
    users.map((user) =>
      h("li", userLink(user), user.weight < 1 && h("small", format.rough(user.weight))),
    ),
  );

/** `users` are the first of `total`. The address keeps under `name` that all are wanted. */
function showPeople(element, name, users, total) {
  const shown = recall(name) ? users : users.slice(0, PEOPLE_AT_FIRST);
  const showAll = () => {
    remember(name, "all");
    showPeople(element, name, users, total);
    element.querySelectorAll("a")[shown.length].focus();
  };
  const label = `Show ${users.length < total ? "the first" : "all"} ${format.number(users.length)}`;
  fill(
    element,
    total ? people(shown) : h("p", "No one yet"),
    shown.length < users.length && button(label, showAll),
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
