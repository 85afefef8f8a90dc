// Request rate and latency.

import { lineChart } from "../charts.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { card, notice, tile } from "../parts.js";
import { isAnswering, onPulse, samples, traffic } from "../pulse.js";

const FEWEST_POINTS = 30; // the chart fills from the right

export function trafficCard(signal) {
  const body = h(".panel");
  onPulse(() => {
    // Drawing again would close the tooltip under the pointer.
    if (!body.querySelector("canvas:hover")) fill(body, describeTraffic());
  }, signal);
  return card({ title: "Traffic", hint: "Reads and writes on this server, while this tab is open" }, body);
}

function describeTraffic() {
  if (!isAnswering()) return notice("alert", "The service does not answer", "Trying again every few seconds.");
  if (!samples.length) return h(".skeleton", h("i"), h("i"), h("i"));
  const last = samples.at(-1);
  const steps = samples.slice(1).map((sample, at) => traffic(sample, samples[at]));
  const [watched, ever] = [traffic(last, samples[0]), traffic(last)];
  const [shown, when] = watched.count ? [watched, `last ${format.duration((last.at - samples[0].at) / 1000)}`] : [ever, "since the start"];
  const padded = (values, blank) => [...Array(Math.max(0, FEWEST_POINTS - values.length)).fill(blank), ...values];
  const times = samples.slice(1).map((sample) => new Date(sample.at).toLocaleTimeString("en-GB"));
  const values = padded(steps.map((step) => step.perSecond), null);
  return [
    h(
      ".tiles.bare",
      tile("Requests a second", format.compact(steps.at(-1)?.perSecond), `${format.compact(ever.count)} since the start`),
      tile("Median latency", format.duration(shown.seconds(0.5)), when),
      tile("99th percentile", format.duration(shown.seconds(0.99)), when),
      tile("Server errors", format.number(shown.failed), when),
    ),
    h(".short", lineChart({ labels: padded(times, ""), series: [{ name: "Requests a second", colour: "accent", values }] })),
  ];
}
