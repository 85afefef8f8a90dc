// The ratings of one user or one item.

import { recall, remember } from "./address.js";
import { get } from "./api.js";
import { histogram } from "./charts.js";
import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { panel } from "./panel.js";
import { button, card, notice, rememberedSelect, stars, table } from "./parts.js";

const PAGE = 10;
const ORDERS = ["newest", "highest", "lowest"].map((order) => [
  order,
  `${format.sentence(order)} first`,
]);

/**
 * `owner` is `{user_id}` or `{item_id}`, and `column` names the other side of each rating.
 * Give the owner's profile to the card's `show()`.
 */
export function ratingsCard(owner, column) {
  let total = 0;
  let page = Math.max(1, Number.parseInt(recall("page")) || 1);
  const lastPage = () => Math.max(1, Math.ceil(total / PAGE));
  const turnTo = (wanted) => {
    page = wanted;
    remember("page", page > 1 && page);
    pages.reload();
  };
  // A disabled button would drop the keyboard's focus on the last page.
  const turn = (label, step) => {
    const isPossible = () => page + step >= 1 && page + step <= lastPage();
    const attributes = { "aria-disabled": String(!isPossible()), "data-repeats": true };
    return button(label, () => isPossible() && turnTo(page + step), attributes);
  };
  const order = rememberedSelect("ratings", "Order of the ratings", ORDERS, () => turnTo(1));
  const columns = [
    column,
    ["Rating", (row) => stars(format.number(row.rating)), ".figure"],
    ["Date", (row) => format.day(row.timestamp), ".figure.quiet"],
  ];
  const load = async (signal) => {
    const offset = (page - 1) * PAGE;
    const query = { ...owner, order: order.value, offset, n: PAGE };
    return { offset, ...(await get("insight/ratings", query, signal)) };
  };
  const pages = panel(load, ({ offset, ratings }) => {
    if (!ratings.length) return notice("empty", "No ratings yet", "They show here at once.");
    const shown = format.range({ low: offset + 1, high: offset + ratings.length });
    const place = h("span", `${shown} of ${format.number(total)}`);
    return [
      table(columns, ratings),
      total > PAGE && h(".pager", place, turn("Previous", -1), turn("Next", 1)),
    ];
  });
  const bars = h(".panel.short");
  const element = card({ title: "Ratings", actions: order }, bars, pages);
  element.show = (profile) => {
    total = profile.ratings;
    page = Math.min(page, lastPage());
    order.hidden = !total;
    fill(bars, total > 0 && histogram(profile.rating_histogram, "Ratings", "star"));
    pages.reload();
  };
  return element;
}
