// Numbers and times as text. A figure that was not measured is a dash.

const LOCALE = "en";
const formatter = (options) => {
  const { format } = new Intl.NumberFormat(LOCALE, options);
  return (value) => (Number.isFinite(value) ? format(value) : "–");
};
const fixed = (digits) =>
  formatter({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const number = formatter({ maximumFractionDigits: 2 });
export const rough = formatter({ maximumSignificantDigits: 2 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", maximumSignificantDigits: 2 });
export const rate = formatter({ style: "percent", maximumSignificantDigits: 3 });
const signed = formatter({
  style: "percent",
  maximumSignificantDigits: 2,
  signDisplay: "exceptZero",
});
export const change = (value) => signed(value).replace("-", "−");
export const tenths = fixed(1);
export const metric = fixed(4);

export const plural = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const words = (name) => name.replaceAll("_", " ");
export const sentence = (name) => words(name).replace(/^./, (first) => first.toUpperCase());

export function duration(seconds) {
  if (!Number.isFinite(seconds)) return "–";
  if (seconds < 1) return `${rough(seconds * 1000)} ms`;
  if (seconds < 90) return `${rough(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${number(Math.round(seconds / 86400))} days`;
}

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  return seconds < 90 ? "just now" : `${duration(seconds)} ago`;
}

export const day = (moment) => new Date(moment).toLocaleDateString(LOCALE, { dateStyle: "medium" });

export function range({ low, high }) {
  if (high === null) return `${number(low)}+`;
  return low === high ? number(low) : `${number(low)}–${number(high)}`;
}

export const settings = (values) =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${JSON.stringify(value, shortened).replaceAll('"', "")}`)
    .join(", ");

const shortened = (_name, value) =>
  typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(3)) : value;
