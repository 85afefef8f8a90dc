// Reading the service's Prometheus text.

const BUCKET = "tastemaker_http_request_duration_seconds_bucket";
// Watching the service must not look like using it.
const WATCHING =
  /^\/(dashboard|docs|experiments|health|insight|metrics|models|openapi|train)|^unmatched$/;

/** A sample has `gauges`, `buckets` (requests up to each duration), `failed` and `at`. */
export function parse(text) {
  const sample = { at: Date.now(), gauges: {}, buckets: new Map(), failed: 0 };
  for (const [, name, labelText, value] of text.matchAll(/^(tastemaker_\w+)(\{.*\})? (\S+)$/gm)) {
    if (!labelText) sample.gauges[name.replace("tastemaker_", "")] = Number(value);
    if (name !== BUCKET) continue;
    const pairs = [...labelText.matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1));
    const { route, status, le } = Object.fromEntries(pairs);
    if (WATCHING.test(route)) continue;
    const bound = le === "+Inf" ? Infinity : Number(le);
    sample.buckets.set(bound, (sample.buckets.get(bound) ?? 0) + Number(value));
    if (bound === Infinity && status >= 500) sample.failed += Number(value);
  }
  return sample;
}

/** The requests after one sample and up to another. Without the first, since the service began. */
export function traffic(last, first) {
  const buckets = [...last.buckets]
    .map(([bound, count]) => [bound, count - (first?.buckets.get(bound) ?? 0)])
    .sort(([one], [other]) => one - other);
  const count = buckets.at(-1)?.[1] ?? 0;
  return {
    count,
    failed: last.failed - (first?.failed ?? 0),
    perSecond: first ? (1000 * count) / (last.at - first.at) : null,
    seconds: (share) => (count ? quantile(buckets, share * count) : null),
  };
}

/** Interpolates within a bucket, as Prometheus does. */
function quantile(buckets, rank) {
  const at = buckets.findIndex(([, count]) => count >= rank);
  const [[low, below], [high, upTo]] = [buckets[at - 1] ?? [0, 0], buckets[at]];
  return high === Infinity ? low : low + ((high - low) * (rank - below)) / (upTo - below);
}
