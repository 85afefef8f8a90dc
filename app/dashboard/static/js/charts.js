// Chart.js, in the page's colours.

import { h } from "./dom.js";
import * as format from "./format.js";

const colour =
  (name, alpha = "") =>
  () =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`) + alpha;

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;
addEventListener("themechange", () =>
  Object.values(Chart.instances).forEach((chart) => chart.update()),
);

/** Holds a chart for as long as it is on the page. */
customElements.define(
  "chart-frame",
  class extends HTMLElement {
    connectedCallback() {
      this.chart = new Chart(this.firstChild, this.config);
    }
    disconnectedCallback() {
      this.chart.destroy();
    }
  },
);

/** Each series is `{name, values, colour}`. `show` turns a value into text. */
function chart(
  type,
  {
    labels,
    series,
    across,
    show = format.number,
    tick = format.compact,
    fromZero = true,
    named = series.length > 1,
  },
) {
  const datasets = series.map((one) => ({
    label: one.name,
    data: one.values,
    borderColor: colour(one.colour),
    backgroundColor: colour(one.colour, type === "line" ? "22" : ""),
    pointBackgroundColor: colour(one.colour),
    fill: fromZero,
    spanGaps: true,
  }));
  const axis = { border: { display: false }, grid: { color: colour("line"), tickLength: 0 } };
  const ticks = {
    color: colour("muted"),
    padding: 8,
    maxRotation: 0,
    autoSkipPadding: type === "line" ? 16 : 2,
  };
  const options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    datasets: {
      bar: { borderRadius: 4, maxBarThickness: 56, categoryPercentage: 0.86 },
      line: {
        borderWidth: 2,
        pointRadius: series[0].values.length > 1 ? 0 : 3,
        cubicInterpolationMode: "monotone",
      },
    },
    plugins: {
      legend: { display: false },
      tooltip: {
        padding: 10,
        callbacks: { label: (at) => ` ${at.dataset.label}: ${show(at.raw)}` },
      },
    },
    scales: {
      x: {
        ...axis,
        grid: { display: false },
        ticks: { ...ticks, maxTicksLimit: type === "line" ? 7 : 21 },
        title: { display: Boolean(across), text: across, color: colour("muted"), padding: 0 },
      },
      y: {
        ...axis,
        beginAtZero: fromZero,
        ticks: { ...ticks, maxTicksLimit: 5, callback: (value) => tick(value) },
      },
    },
  };
  const frame = h(
    "chart-frame",
    h("canvas", { role: "img", "aria-label": describe(type, labels, series, show) }),
  );
  frame.config = { type, data: { labels, datasets }, options };
  const legend = series.map((one) =>
    h("li", h("i", { style: { background: `var(--${one.colour})` } }), one.name),
  );
  return h("figure", frame, named && h("ul.legend", legend));
}

/** For those who cannot see it: every bar, or the ends of a line. */
function describe(type, labels, series, show) {
  if (!series[0].values.length) return "Nothing yet";
  const places = type === "bar" ? [...labels.keys()] : [0, series[0].values.length - 1];
  const points = (one) => places.map((at) => `${labels[at]}: ${show(one.values[at])}`).join("; ");
  return series.map((one) => `${one.name}. ${points(one)}`).join(". ");
}

export const barChart = (options) => chart("bar", options);
export const lineChart = (options) => chart("line", options);

export const histogram = (bars, name, colour, across) =>
  barChart({
    labels: bars.map(format.range),
    series: [{ name, colour, values: bars.map((bar) => bar.count) }],
    tick: (value) => (Number.isInteger(value) ? format.compact(value) : ""),
    across,
  });
