// Request rate and latency.

import { lineChart } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { card, notice, tile } from "../parts.js";
import { POLL_MILLISECONDS, isAnswering, onPulse, samples, traffic } from "../pulse.js";

const FEWEST_POINTS = 30; // the chart fills from the left

export function trafficCard(signal) {
  const body = h(".panel");
  onPulse(() => {
    // Drawing again would close the tooltip under the pointer.
    if (!body.querySelector("canvas:hover")) fill(body, describeTraffic());
  }, signal);
  return card(
    { title: "Traffic", hint: "Reads and writes on this server, while this tab is open" },
    body,
  );
}

function describeTraffic() {
  if (!isAnswering())
    return notice("alert", "The service does not answer", "Trying again every few seconds.");
  if (!samples.length) return h(".skeleton", h("i"), h("i"), h("i"));
  const last = samples.at(-1);
  const steps = samples.slice(1).map((sample, at) => traffic(sample, samples[at]));
  const [watched, ever] = [traffic(last, samples[0]), traffic(last)];
  const [shown, when] = watched.count
    ? [watched, `last ${format.duration((last.at - samples[0].at) / 1000)}`]
    : [ever, "since the start"];
  return [
    h(
      ".tiles.bare",
      tile(
        "Requests a second",
        format.tenths(steps.at(-1)?.perSecond),
        `${format.compact(ever.count)} since the start`,
      ),
      tile("Median latency", format.duration(shown.seconds(0.5)), when),
      tile("99th percentile", format.duration(shown.seconds(0.99)), when),
      tile("Server errors", format.number(shown.failed), when),
    ),
    h(".short", rateChart(steps)),
  ];
}

function rateChart(steps) {
  const labels = Array.from({ length: Math.max(FEWEST_POINTS, steps.length) }, (_, at) => {
    const moment =
      samples[at + 1]?.at ?? samples.at(-1).at + (at + 1 - steps.length) * POLL_MILLISECONDS;
    return new Date(moment).toLocaleTimeString("en-GB");
  });
  const values = steps.map((step) => step.perSecond);
  return lineChart({ labels, series: [{ name: "Requests a second", colour: "accent", values }] });
}
