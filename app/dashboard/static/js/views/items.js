// Finding an item, and one item's ratings and neighbours.

import { get } from "../api.js";
import { h } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import {
  badge,
  card,
  heading,
  itemLink,
  meanStars,
  nameOf,
  notice,
  span,
  table,
  tile,
  userLink,
} from "../parts.js";
import { ratingsCard } from "../ratings.js";

const unavailable = (item) => !item.available && badge("Unavailable", "warning");
const COLUMNS = [
  ["Item", (item) => [itemLink(item), " ", unavailable(item)]],
  ["Categories", (item) => item.categories.join(", "), ".quiet.optional"],
  ["Ratings", (item) => format.number(item.ratings), ".figure"],
  ["Mean", (item) => meanStars(item.mean_rating), ".figure"],
];

export function itemsView({ id }) {
  if (id) {
    const profile = panel((signal) => get("insight/item", { item_id: id }, signal), describeItem);
    return [h("a.back", { href: "#/items" }, "Items"), profile];
  }
  return [
    heading("Items", "Open one to see its ratings, and the items most like it."),
    h(
      ".card",
      finder("items", 25, (items) => table(COLUMNS, items)),
    ),
  ];
}

function describeItem(item) {
  const { item_id } = item;
  const labels = h(
    "span.labels",
    item.title && h("span.name", h("small", "id "), item_id),
    item.categories.map((name) => badge(name)),
    unavailable(item),
  );
  const similar = panel(
    (signal) => get(`items/${encodeURIComponent(item_id)}/similar`, { n: 15 }, signal),
    neighbours,
  );
  return [
    heading(nameOf(item), labels),
    h(
      ".tiles",
      tile("Ratings", format.number(item.ratings)),
      tile("Mean rating", meanStars(item.mean_rating)),
    ),
    h(
      ".columns.halves",
      ratingsCard({ item_id }, item, ["User", userLink]),
      card({ title: "Similar items", hint: "Those that the same people pick and like" }, similar),
    ),
  ];
}

function neighbours({ items }) {
  if (!items.length)
    return notice("empty", "No similar items", "This takes a trained model and a few ratings.");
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
