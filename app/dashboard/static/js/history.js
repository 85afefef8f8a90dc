// The ratings and the events of one user or one item.

import { recall, remember } from "./address.js";
import { get } from "./api.js";
import { histogram } from "./charts.js";
import { fill, h } from "./dom.js";
import { countEvents, eventTotal, typeBars } from "./events.js";
import * as format from "./format.js";
import { panel } from "./panel.js";
import {
  badge,
  button,
  card,
  meanStars,
  notice,
  rememberedSelect,
  stars,
  table,
  tile,
} from "./parts.js";

const PAGE = 10;
const ORDERS = ["newest", "highest", "lowest"].map((order) => [
  order,
  `${format.sentence(order)} first`,
]);

/** `owner` is `{user_id}` or `{item_id}`. */
export async function loadProfile(kind, owner, signal) {
  const [profile, counts] = await Promise.all([
    get(`insight/${kind}`, owner, signal),
    countEvents(owner, signal),
  ]);
  return { ...profile, counts };
}

const hasEvents = ({ counts, actions, ratings }) => counts?.events > 0 || actions > ratings;

/** For a table of users or items, the columns that say something. `others` heads the actions. */
export function historyColumns(rows, others) {
  const isRated = rows.some((row) => row.ratings);
  const hasMore = !isRated || rows.some((row) => row.actions > row.ratings);
  return [
    hasMore && [others, (row) => format.number(row.actions), ".figure"],
    isRated && [
      "Ratings",
      (row) => format.number(row.ratings),
      hasMore ? ".figure.optional" : ".figure",
    ],
    isRated && ["Mean", (row) => meanStars(row.mean_rating), ".figure"],
  ].filter(Boolean);
}

export const historyTiles = (profile) => [
  profile.ratings > 0 && [
    tile("Ratings", format.number(profile.ratings)),
    tile("Mean rating", meanStars(profile.mean_rating)),
  ],
  hasEvents(profile) && tile("Events", eventTotal(profile.counts)),
];

/** `column` names the other side of each row. Give the owner's profile to `show()`. */
export function historyCards(owner, column) {
  const [ratings, events] = [ratingsCard(owner, column), eventsCard(owner, column)];
  const nothing = h(
    ".card",
    notice("empty", "No ratings or events yet", "They show here at once."),
  );
  const element = h(".panel");
  element.show = (profile) => {
    const cards = [profile.ratings > 0 && ratings, hasEvents(profile) && events].filter(Boolean);
    for (const one of cards) one.show(profile);
    fill(element, cards.length ? cards : nothing);
  };
  return element;
}

function ratingsCard(owner, column) {
  const order = rememberedSelect("ratings", "Order of the ratings", ORDERS, () => rows.turnTo(1));
  const rows = pages("ratings", "page", () => ({ ...owner, order: order.value }), [
    column,
    ["Rating", (row) => stars(format.number(row.rating)), ".figure"],
    ["Date", (row) => format.day(row.timestamp), ".figure.quiet"],
  ]);
  const bars = h(".panel.short");
  const element = card({ title: "Ratings", actions: order }, bars, rows);
  element.show = (profile) => {
    fill(bars, histogram(profile.rating_histogram, "Ratings", "star"));
    rows.setTotal(profile.ratings);
  };
  return element;
}

function eventsCard(owner, column) {
  let counts = null;
  const chosen = () => counts?.types.find(({ type }) => type === recall("type"));
  const query = () => ({ ...owner, ...(chosen() && { type: chosen().type }) });
  const rows = pages("events", "events", query, [
    column,
    ["Type", (row) => badge(row.type), ".wide"],
    ["Date", (row) => format.day(row.timestamp), ".figure.quiet"],
  ]);
  const [bars, choice] = [h(".panel"), h("div")];
  const recount = () => rows.setTotal(chosen()?.count ?? counts?.events ?? Infinity);
  const choose = () => {
    recount();
    rows.turnTo(1);
  };
  const element = card({ title: "Events", actions: choice }, bars, rows);
  element.show = (profile) => {
    const names = () => counts?.types.map(({ type }) => type).sort() ?? [];
    const before = String(names());
    counts = profile.counts;
    if (String(names()) !== before) {
      const options = [["", "All types"], ...names().map((type) => [type, type])];
      fill(
        choice,
        options.length > 2 && rememberedSelect("type", "Type of event", options, choose),
      );
    }
    fill(bars, counts && typeBars(counts));
    recount();
  };
  return element;
}

/** The rows of `insight/KIND`. The address keeps the page under `name`. */
function pages(kind, name, query, columns) {
  let total = 0;
  let page = Math.max(1, Number.parseInt(recall(name)) || 1);
  const lastPage = () => Math.max(1, Math.ceil(total / PAGE));
  // A disabled button would drop the keyboard's focus on the last page.
  const turn = (label, step) => {
    const isPossible = () => page + step >= 1 && page + step <= lastPage();
    const attributes = { "aria-disabled": String(!isPossible()), "data-repeats": true };
    return button(label, () => isPossible() && element.turnTo(page + step), attributes);
  };
  const load = async (signal) => {
    const offset = (page - 1) * PAGE;
    const answer = await get(`insight/${kind}`, { ...query(), offset, n: PAGE }, signal);
    return { offset, rows: answer[kind] };
  };
  const element = panel(load, ({ offset, rows }) => {
    const shown = format.range({ low: offset + 1, high: offset + rows.length });
    const place = h("span", `${shown} of ${format.number(total)}`);
    return [
      table(columns, rows),
      total > PAGE && h(".pager", place, turn("Previous", -1), turn("Next", 1)),
    ];
  });
  element.turnTo = (wanted) => {
    page = wanted;
    remember(name, page > 1 && page);
    element.reload();
  };
  element.setTotal = (count) => {
    total = count;
    page = Math.min(page, lastPage());
    element.reload();
  };
  return element;
}
