// Keeping the keyboard's place when the focused control is drawn anew, or goes away.

const CONTROLS = "a, button, input, select";
const ROWS = "tbody > tr, :is(.listing, .rows, .chips) > li";

const nameOf = (control) =>
  control.getAttribute("href") ?? control.ariaLabel ?? control.textContent;

/** Describes the focused control, if it is inside `element`. */
export function focusWithin(element) {
  const focused = document.activeElement;
  if (focused === element || !element.contains(focused)) return null;
  const row = [...element.querySelectorAll(ROWS)].indexOf(focused.closest(ROWS));
  return { name: nameOf(focused), row };
}

/** The control of the same name, else the first in the same row, else the part of the page. */
export function restoreFocus(element, { name, row }) {
  const rows = [...element.querySelectorAll(ROWS)];
  const controlsOf = (part) => [...(part?.querySelectorAll(CONTROLS) ?? [])];
  const near = controlsOf(rows[Math.min(row, rows.length - 1)]);
  const twin = [...near, ...controlsOf(element)].find((control) => nameOf(control) === name);
  const target = twin ?? near[0] ?? element.closest("[tabindex]");
  target?.focus({ preventScroll: true });
}
