// Live experiments: the one that is looked at, and the others.

import { setTitle } from "../address.js";
import { get, remove } from "../api.js";
import { dialogForm, openDialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { panel } from "../panel.js";
import { badge, banner, button, card, heading, link, notice, table, toast } from "../parts.js";
import { conclude, usersOf } from "./conclusion.js";
import { openExperimentForm } from "./experimentform.js";
import { outcomesCard } from "./outcomes.js";

const isRunning = ({ status }) => status === "running";
const statusBadge = (one) => (isRunning(one) ? badge("Running", "accent") : badge("Ended"));
const VARIANT_COLUMNS = [
  ["Variant", ({ name, isControl }) => [h("span.name", name), " ", isControl && badge("Control")]],
  ["Lists", ({ options }) => describeOptions(options), ".quiet.wide"],
  ["Share", ({ share }) => format.percent(share), ".figure.optional"],
  ["Users", ({ users }) => format.number(users), ".figure"],
];
const HISTORY_COLUMNS = [
  ["Experiment", ({ name }) => link("experiments", name, name)],
  ["Conclusion", (one) => conclude(one).title, ".quiet.wide"],
  ["Started", ({ started_at }) => format.day(started_at), ".figure.quiet.optional"],
  ["Users", (one) => format.number(usersOf(one)), ".figure.optional"],
  ["Status", statusBadge, ".figure"],
];

export function experimentsView({ id }) {
  if (id) setTitle(id, "Experiments");
  const showNewest = () => (id ? location.assign("#/experiments") : reports.reload());
  const start = button("Start an experiment", () => openExperimentForm(showNewest), {
    class: "button primary",
  });
  const action = h("div", { tabindex: -1 });
  const draw = ({ experiments }) => {
    fill(action, !experiments.some(isRunning) && start);
    const shown = id ? experiments.find(({ name }) => name === id) : experiments[0];
    const others = experiments.filter((one) => one !== shown);
    return [
      shown ? report(shown, () => reports.reload()) : nothing(id),
      others.length > 0 && card({ title: "Other experiments" }, table(HISTORY_COLUMNS, others)),
    ];
  };
  const reports = panel((signal) => get("experiments", null, signal), draw, { isCostly: true });
  const subtitle = "Find out which lists your users act on. One runs at a time.";
  return [heading("Experiments", subtitle, action), reports];
}

function nothing(id) {
  if (id) return notice("search", "Not found", "There is no such experiment.");
  const text = "Show some users another kind of list, such as what is trending, and compare.";
  return notice("experiments", "No experiment yet", text);
}

function report(experiment, onEnd) {
  const { name, started_at, ended_at, split_warning, variants } = experiment;
  const period = ended_at
    ? `${format.day(started_at)} to ${format.day(ended_at)}`
    : `Started ${format.ago(started_at)}`;
  const { tone, title, findings, advice } = conclude(experiment);
  return [
    h(
      "header.heading.subheading",
      h(
        "div",
        h("h2", h("span.name", name), " ", statusBadge(experiment)),
        h("p", `${period}, with ${format.plural(usersOf(experiment), "user")}`),
      ),
      isRunning(experiment) && button("End it", () => confirmEnd(name, onEnd)),
    ),
    split_warning && banner(split_warning, null, "bad"),
    h(
      `section.card.conclusion.${tone}`,
      { "aria-label": "Conclusion" },
      h("h3", title),
      findings.length > 0 &&
        h(
          "ul",
          findings.map((finding) => h("li", finding)),
        ),
      h("p", advice),
    ),
    outcomesCard(experiment),
    card(
      { title: "Variants" },
      table(
        VARIANT_COLUMNS,
        variants.map((one, at) => ({ ...one, isControl: at === 0 })),
      ),
    ),
  ];
}

function describeOptions(options) {
  const said = Object.entries(options).map(
    ([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return said.length ? h("code", said.join(", ")) : "As the site asks for them";
}

function confirmEnd(name, onEnd) {
  const send = async () => {
    await remove(`experiments/${encodeURIComponent(name)}`);
    toast("The experiment has ended.");
    onEnd();
  };
  const text = "All users get the usual lists again. The report is kept, and it cannot be resumed.";
  openDialog("End the experiment", (close) =>
    dialogForm({ label: "End the experiment", send, close }, h("p", text)),
  );
}
