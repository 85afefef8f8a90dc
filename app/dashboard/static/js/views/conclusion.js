// What an experiment's report allows one to say.

import * as format from "../format.js";

export const usersOf = ({ variants }) => variants.reduce((sum, { users }) => sum + users, 0);

/** The outcomes that anyone has had, the most common first. */
export function outcomesOf({ variants }) {
  const had = (name) => variants.reduce((sum, { outcomes }) => sum + outcomes[name].users, 0);
  return Object.keys(variants[0].outcomes)
    .filter(had)
    .sort((one, other) => had(other) - had(one));
}

const quoted = (name) => `“${name}”`;
const nothing = (title, advice, tone = "plain") => ({ tone, title, findings: [], advice });

/** Gives `{tone, title, findings, advice}`. It quotes intervals, since a lift alone overstates. */
export function conclude(experiment) {
  const isRunning = experiment.status === "running";
  if (experiment.split_warning) {
    const advice = "Find out where users are lost, and then start a new experiment.";
    return nothing("Nothing can be concluded", advice, "bad");
  }
  if (!usersOf(experiment)) {
    const advice = "A user takes part from their first list in the best order.";
    return nothing(isRunning ? "No users yet" : "No one took part", advice);
  }
  const [control, ...rivals] = experiment.variants;
  const comparisons = rivals.flatMap(({ name, outcomes }) =>
    outcomesOf(experiment).map((outcome) => ({ name, outcome, ...outcomes[outcome] })),
  );
  if (!comparisons.length) {
    const advice = "An outcome is a like or an event that comes after the user’s first list.";
    return nothing(isRunning ? "No outcomes yet" : "No one had an outcome", advice);
  }
  const decided = comparisons.filter(({ verdict }) => verdict !== "undecided");
  if (!decided.length) {
    const caveat =
      "This does not show that the variants are equal: any lift in a range below is possible.";
    return isRunning
      ? nothing("Too early to tell", `Chance can explain the differences so far. ${caveat}`)
      : nothing("No clear difference", `Chance can explain the differences. ${caveat}`);
  }
  const advice = [
    decided.length < comparisons.length && "Chance can explain the other differences.",
    isRunning && "You may stop now: the ranges allow for looking as often as you like.",
  ];
  return {
    ...headline(decided, control),
    findings: decided.map((one) => finding(one, control)),
    advice: advice.filter(Boolean).join(" "),
  };
}

function headline(decided, control) {
  const { name, verdict } = decided[0];
  if (decided.some((one) => one.verdict !== verdict))
    return { tone: "warning", title: "The results are mixed" };
  const names = new Set(decided.map((one) => one.name));
  const subject = names.size > 1 ? `${names.size} variants do` : `${quoted(name)} does`;
  const title = `${subject} ${verdict} than ${quoted(control.name)}`;
  return { tone: verdict === "better" ? "good" : "bad", title };
}

function finding({ name, outcome, verdict, lift_interval: [low, high] }, control) {
  const [least, most] = verdict === "better" ? [low, high] : [-high, -low];
  const amount =
    most === null
      ? `at least ${format.percent(least)}`
      : `${format.percent(least)} to ${format.percent(most)}`;
  const direction = verdict === "better" ? "more" : "less";
  return (
    `Users of ${quoted(name)} are ${amount} ${direction} likely to have the outcome ` +
    `${quoted(outcome)} than users of ${quoted(control.name)}.`
  );
}
