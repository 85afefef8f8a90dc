// Giving a rating on any scale.

import { h, icon } from "../dom.js";
import * as format from "../format.js";

const MOST_CHOICES = 5;

/** Whole stars where the scale is a few of those, and else five numbers from end to end. */
function choicesOn({ low, high }) {
  const asStars = low > 0 && low <= 1 && Number.isInteger(high) && high > 2 && high <= MOST_CHOICES;
  if (asStars) return { asStars, values: Array.from({ length: high }, (_, at) => at + 1) };
  const step = (high - low) / (MOST_CHOICES - 1);
  const inner = [1, 2, 3]
    .map((at) => low + at * step)
    .map((value) => (step < 1 ? value : Math.round(value)));
  return { asStars, values: [low, ...inner, high] };
}

/** `current()` gives the rating, and `update()` shows it. Choosing it again gives `onRate(null)`. */
export function ratingInput(name, scale, current, onRate) {
  const { asStars, values } = choicesOn(scale);
  const buttons = values.map((value) =>
    h(
      "button",
      {
        onclick: () => onRate(value === current() ? null : value),
        "aria-label": `Rate ${format.number(value)}`,
      },
      asStars ? icon("star") : format.number(value),
    ),
  );
  const group = h(
    `.choice.${asStars ? "star-input" : "number-input"}`,
    { role: "group", "aria-label": name },
    buttons,
  );
  group.update = () =>
    buttons.forEach((one, at) => (one.ariaPressed = String(values[at] === current())));
  group.update();
  return group;
}
