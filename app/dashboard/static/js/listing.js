// A list of recommendations, with its reasons.

import { h } from "./dom.js";
import * as format from "./format.js";
import { badge, itemLink, notice, rangeTrack, stars } from "./parts.js";

/** `beside(item, place)` adds to a row's title, and `after(item, place)` ends the row. */
export function listing(answer, { beside, after }) {
  if (!answer.items.length) {
    return notice(
      "empty",
      "Nothing to recommend",
      "No available item is both new to this person and within the list’s options.",
    );
  }
  const row = (item, place) =>
    h(
      "li",
      h(".about", h(".title", itemLink(item), beside?.(item, place)), reasonsOf(item)),
      after?.(item, place),
    );
  const source = answer.model_version === null ? "No model" : `Model ${answer.model_version}`;
  return [
    h("ol.listing", answer.items.map(row)),
    h(
      "p.footnote",
      `${source}, strategy `,
      badge(format.words(answer.strategy)),
      answer.experiment && [
        ", in the running experiment’s variant ",
        badge(answer.experiment.variant, "accent"),
      ],
    ),
  ];
}

/** Each reason has a dial, filled by its share of what raised the item's score. */
function reasonsOf({ reasons }) {
  const total = reasons.reduce((sum, reason) => sum + reason.weight, 0);
  const shown = ({ text, weight, items, count }) => {
    const background = `conic-gradient(var(--accent) ${weight / total}turn, var(--edge) 0)`;
    const title = `${format.percent(weight / total)} of the reasons’ weight`;
    return h(
      items || count ? "li.specific" : "li",
      { title },
      h("i", { style: { background } }),
      text,
    );
  };
  return h("ul.reasons", reasons.map(shown));
}

export const predictedStars = (item) =>
  item.predicted_rating !== null &&
  h("span", { title: "Predicted rating" }, stars(format.tenths(item.predicted_rating)));

/** The predicted rating and its interval, drawn on the whole scale. */
export function intervalOf(prediction, scale) {
  const share = (rating) => (rating - scale.low) / (scale.high - scale.low);
  const [low, high] = prediction.interval;
  return h(
    ".interval",
    h(
      "div",
      predictedStars(prediction),
      h("small", `${format.tenths(low)} to ${format.tenths(high)}`),
    ),
    rangeTrack(share(low), share(high), share(prediction.predicted_rating)),
  );
}
