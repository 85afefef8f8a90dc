// Request rate and latency.

import { lineChart } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { traffic } from "../metrics.js";
import { card, notice, skeleton, tile } from "../parts.js";
import { POLL_MILLISECONDS, onPulse, service } from "../pulse.js";

const FEWEST_POINTS = 30; // the chart fills from the left

export function trafficCard(signal) {
  const [figures, chart] = [h("div", skeleton()), h(".short")];
  onPulse(() => {
    const { answering, samples } = service;
    if (answering === false) {
      fill(figures, notice("alert", "No figures", "They return when the service does."));
      fill(chart);
    } else if (samples.length) {
      const rates = samples.slice(1).map((sample, at) => traffic(sample, samples[at]).perSecond);
      fill(figures, tiles(samples, rates.at(-1)));
      // Drawing again would close the tooltip under the pointer.
      if (!chart.matches(":hover")) fill(chart, rateChart(samples, rates));
    }
  }, signal);
  const hint = "Reads and writes on this server, while this tab is open";
  return card({ title: "Traffic", hint }, figures, chart);
}

function tiles(samples, rate) {
  const [first, last] = [samples[0], samples.at(-1)];
  const [watched, ever] = [traffic(last, first), traffic(last)];
  const [shown, when] = watched.count
    ? [watched, `last ${format.duration((last.at - first.at) / 1000)}`]
    : [ever, "since the start"];
  return h(
    ".tiles.bare",
    tile("Requests/s", format.tenths(rate), `${format.compact(ever.count)} since the start`),
    tile("Median latency", format.duration(shown.seconds(0.5)), when),
    tile("99th percentile", format.duration(shown.seconds(0.99)), when),
    tile("Server errors", format.number(shown.failed), when),
  );
}

function rateChart(samples, values) {
  const labels = Array.from({ length: Math.max(FEWEST_POINTS, values.length) }, (_, at) => {
    const expected = samples.at(-1).at + (at + 1 - values.length) * POLL_MILLISECONDS;
    return new Date(samples[at + 1]?.at ?? expected).toLocaleTimeString("en-GB");
  });
  return lineChart({ labels, series: [{ name: "Requests/s", colour: "accent", values }] });
}
