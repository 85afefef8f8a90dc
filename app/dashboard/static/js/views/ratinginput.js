// Giving a rating on any scale.

import { h, icon } from "../dom.js";
import * as format from "../format.js";

const MOST_STARS = 5;
const MOST_CHOICES = 11;
const STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/** The values of the rating histogram's bars if they are few, and else five from end to end. */
export function choicesOf(bars) {
  const [low, high] = [bars[0].low, bars.at(-1).high];
  if (bars.length <= MOST_CHOICES && bars.every((bar) => bar.low === bar.high)) {
    const asStars = low > 0 && low <= 1 && Number.isInteger(high) && high > 2 && high <= MOST_STARS;
    return { asStars, values: bars.map((bar) => bar.low) };
  }
  const step = (high - low) / 4;
  const inner = [1, 2, 3]
    .map((at) => low + at * step)
    .map((value) => (step < 1 ? value : Math.round(value)));
  return { asStars: false, values: [low, ...inner, high] };
}

/**
 * `current()` gives the rating, and `update()` shows it. Choosing it again gives `onRate(null)`.
 * The group is one stop for Tab, and the arrow keys move within it.
 */
export function ratingInput(name, { asStars, values }, current, onRate) {
  const shapeOf = (value) => {
    if (!Number.isInteger(value)) return ".left-half";
    return values.includes(value - 0.5) ? ".right-half" : "";
  };
  const buttons = values.map((value) =>
    h(
      `button${asStars ? shapeOf(value) : ""}`,
      {
        onclick: () => onRate(value === current() ? null : value),
        "aria-label": `Rate ${format.number(value)}`,
        title: asStars && format.number(value),
      },
      asStars ? icon("star") : format.number(value),
    ),
  );
  const stopAt = (stop) => buttons.forEach((one) => (one.tabIndex = one === stop ? 0 : -1));
  const move = (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + STEPS[event.key]]?.focus();
  };
  const group = h(
    `.choice.${asStars ? "star-input" : "number-input"}`,
    { role: "group", "aria-label": name, onkeydown: move, onfocusin: (at) => stopAt(at.target) },
    buttons,
  );
  group.update = () =>
    buttons.forEach((one, at) => (one.ariaPressed = String(values[at] === current())));
  group.update();
  stopAt(buttons[values.indexOf(current())] ?? buttons[0]);
  return group;
}
