// The ratings of one user or one item.

import { get } from "./api.js";
import { histogram } from "./charts.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { panel } from "./panel.js";
import { button, card, notice, select, stars, table } from "./parts.js";

const PAGE = 10;
const ORDERS = ["newest", "highest", "lowest"].map((order) => [
  order,
  `${format.sentence(order)} first`,
]);

/** `owner` is `{user_id}` or `{item_id}`, and `column` names the other side of each rating. */
export function ratingsCard(owner, profile, column) {
  const total = profile.ratings;
  if (!total)
    return card({ title: "Ratings" }, notice("empty", "No ratings yet", "They show here at once."));
  let offset = 0;
  const turnTo = (place) => {
    offset = place;
    pages.reload();
  };
  const turn = (label, place) =>
    button(label, () => turnTo(place), {
      disabled: place < 0 || place >= total,
      "data-focus": label,
    });
  const order = select("Order of the ratings", ORDERS, () => turnTo(0));
  const columns = [
    column,
    ["Rating", (row) => stars(format.number(row.rating)), ".figure"],
    ["Date", (row) => format.day(row.timestamp), ".figure.quiet"],
  ];
  const pages = panel(
    (signal) => get("insight/ratings", { ...owner, order: order.value, offset, n: PAGE }, signal),
    ({ ratings }) => [
      table(columns, ratings),
      total > PAGE &&
        h(
          ".pager",
          h(
            "span",
            `${format.range({ low: offset + 1, high: offset + ratings.length })} of ${format.number(total)}`,
          ),
          turn("Previous", offset - PAGE),
          turn("Next", offset + PAGE),
        ),
    ],
  );
  const bars = h(".short", histogram(profile.rating_histogram, "Ratings", "star"));
  return card({ title: "Ratings", actions: order }, bars, pages);
}
