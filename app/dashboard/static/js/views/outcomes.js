// Each outcome of an experiment: its rate in each variant, and the lift with its interval.

import { h } from "../dom.js";
import * as format from "../format.js";
import { badge, card, rangeTrack } from "../parts.js";
import { outcomesOf } from "./conclusion.js";

const TONES = { better: "good", worse: "bad", undecided: "plain" };
const [NARROWEST, WIDEST] = [1.1, 4]; // ratios to the control's rate, at the ends of a track

export function outcomesCard(experiment) {
  const names = outcomesOf(experiment);
  if (!names.length) return null;
  const { variants, split_warning } = experiment;
  const group = (name) => {
    const place = scaleOf(variants.map(({ outcomes }) => outcomes[name]));
    const rows = variants.map((one) => row(one.name, one.outcomes[name], place, !split_warning));
    return h("section", { "aria-label": name }, h("h3.name", name), h("ul", rows));
  };
  const unseen = Object.keys(variants[0].outcomes).filter((name) => !names.includes(name));
  const hint =
    "The share of users who had each, and the lift over the control. " +
    "With 95% confidence, all the ranges hold their true lifts.";
  return card(
    { title: "Outcomes", hint },
    h(".outcomes", names.map(group)),
    unseen.length > 0 && h("p.footnote", `No one has had: ${unseen.join(", ")}`),
  );
}

/** From a lift to a place on the track. It is logarithmic, so half is as far as double. */
function scaleOf(outcomes) {
  const ends = outcomes.flatMap((one) => one.lift_interval).filter((end) => end !== null);
  const farthest = Math.max(Math.log(NARROWEST), ...ends.map((end) => Math.abs(Math.log1p(end))));
  const reach = Math.min(1.1 * farthest, Math.log(WIDEST));
  return (lift) => Math.min(1, Math.max(0, 0.5 + Math.log1p(lift ?? Infinity) / (2 * reach)));
}

function row(variant, { users, rate, lift, lift_interval, verdict }, place, isTrusted) {
  const measured = [
    h("span.name", variant),
    h("div.figure", format.rate(rate), h("small", format.plural(users, "user"))),
  ];
  if (verdict === "control") return h("li", measured, h("small.control", "Control"));
  const [low, high] = lift_interval;
  const range =
    high === null
      ? `${format.change(low)} or higher`
      : `${format.change(low)} to ${format.change(high)}`;
  const tone = isTrusted ? TONES[verdict] : "plain";
  return h(
    `li.${tone}`,
    measured,
    rangeTrack(place(low), place(high), lift === null ? null : place(lift)),
    h("div.figure.lift", h("strong", format.change(lift)), h("small", range)),
    h("div.figure", badge(isTrusted ? format.sentence(verdict) : "Unreliable", tone)),
  );
}
