// Finding an item, and one item's ratings and neighbours.

import { setTitle } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { finder } from "../finder.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import {
  backLink,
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
    setTitle(id, "Items");
    return [backLink("items", "Items"), profile(id)];
  }
  return [
    heading("Items", "Open one to see its ratings, and the items most like it."),
    h(
      ".card",
      finder("items", 25, (items) => table(COLUMNS, items)),
    ),
  ];
}

function profile(item_id) {
  const about = h(".panel");
  const ratings = ratingsCard({ item_id }, ["User", userLink]);
  const similar = panel(
    (signal) => get("insight/similar-items", { item_id, n: 15 }, signal),
    neighbours,
  );
  const columns = h(
    ".columns.halves",
    ratings,
    card({ title: "Similar items", hint: "Those that the same people pick and like" }, similar),
  );
  const describe = (item) => {
    setTitle(nameOf(item), "Items");
    fill(about, summary(item));
    ratings.show(item);
    return [about, columns];
  };
  return panel((signal) => get("insight/item", { item_id }, signal), describe);
}

function summary(item) {
  const labels = h(
    "span.labels",
    item.title && h("span.name", h("small", "id "), item.item_id),
    item.categories.map((name) => badge(name)),
    unavailable(item),
  );
  return [
    heading(nameOf(item), labels),
    h(
      ".tiles",
      tile("Ratings", format.number(item.ratings)),
      tile("Mean rating", meanStars(item.mean_rating)),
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
