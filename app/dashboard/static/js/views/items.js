// Finding an item, and one item's details, history and neighbours.

import { setTitle } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { historyCards, historyColumns, historyTiles, loadProfile } from "../history.js";
import { panel } from "../panel.js";
import {
  backLink,
  badge,
  card,
  facts,
  heading,
  itemLink,
  nameOf,
  notice,
  span,
  table,
  tile,
  userLink,
} from "../parts.js";

const unavailable = (item) => !item.available && badge("Unavailable", "warning");
const columnsFor = (items) => [
  ["Item", (item) => [itemLink(item), " ", unavailable(item)]],
  ["Categories", (item) => item.categories.join(", "), ".quiet.optional"],
  ...historyColumns(items, "Users"),
];

export function itemsView({ id }) {
  if (id) {
    setTitle(id, "Items");
    return [backLink("items", "Items"), profile(id)];
  }
  return [
    heading("Items", "Open one to see who met it, and the items most like it."),
    h(
      ".card",
      finder("items", 25, (items) => table(columnsFor(items), items)),
    ),
  ];
}

function profile(item_id) {
  const about = h(".panel");
  const history = historyCards({ item_id }, ["User", userLink]);
  const similar = panel(
    (signal) => get("insight/similar-items", { item_id, n: 15 }, signal),
    neighbours,
  );
  const columns = h(
    ".columns.halves.ragged",
    history,
    card({ title: "Similar items", hint: "Those that the same people pick and like" }, similar),
  );
  const describe = (item) => {
    setTitle(nameOf(item), "Items");
    fill(about, summary(item));
    history.show(item);
    return [about, columns];
  };
  return panel((signal) => loadProfile("item", { item_id }, signal), describe);
}

function summary(item) {
  const labels = h(
    "span.labels",
    item.title && h("span.name", h("small", "id "), item.item_id),
    item.categories.map((name) => badge(name)),
    unavailable(item),
  );
  const users =
    (item.actions > item.ratings || !item.ratings) && tile("Users", format.number(item.actions));
  return [heading(nameOf(item), labels), h(".tiles", users, historyTiles(item)), details(item)];
}

function details({ description, created_at, attributes }) {
  const shown = (value) => (Array.isArray(value) ? value.join(", ") : String(value));
  const pairs = Object.entries(attributes).map(([name, value]) => [name, shown(value)]);
  if (created_at) pairs.unshift(["Created", format.day(created_at)]);
  return card(
    { title: "Details" },
    description && h("p.description", description),
    h(".attributes", facts(pairs)),
  );
}

function neighbours({ items }) {
  if (!items.length)
    return notice(
      "empty",
      "No similar items",
      "This takes a trained model and a few ratings or events.",
    );
  const bar = ({ score }) =>
    h(
      ".likeness",
      h(".track", h("i", { style: span(0, Math.max(0, score / items[0].score)) })),
      score.toFixed(2),
    );
  return table(
    [
      ["Item", itemLink],
      ["Score", bar, ".figure"],
    ],
    items,
  );
}
