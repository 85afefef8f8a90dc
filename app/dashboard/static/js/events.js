// Counts of events by type.

import { get } from "./api.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { span } from "./parts.js";
import { service } from "./pulse.js";

/** Null without the database, so that what comes from memory still shows. */
export const countEvents = async (owner, signal) =>
  service.gauges.database_up === 0
    ? null
    : get("insight/event-types", owner, signal).catch(() => null);

export const eventTotal = (counts) =>
  `${format.number(counts?.events)}${counts?.complete === false ? "+" : ""}`;

export function typeBars({ types, events, complete }) {
  const row = ({ type, count }) =>
    h(
      "li",
      h("span.name", type),
      h(".track", h("i", { style: span(0, count / types[0].count) })),
      h("span.figure", complete && format.number(count)),
      h("small.figure", format.percent(count / events)),
    );
  return h("ul.bars", { "aria-label": "Events by type" }, types.map(row));
}
