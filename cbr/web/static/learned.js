// The weights, the rules and the history.

import { button, count, fill, h, soft, spaced, table, title } from "./parts.js";
import { ask } from "./server.js";

const MOST_ROWS = 200;

export async function learned(place, { base }, show) {
  const { actions, decisions, rules } = await ask("/api/history");
  const heaviest = Math.max(...Object.values(base.fields).map((field) => field.weight));
  const weights = Object.entries(base.fields)
    .sort(([, one], [, other]) => other.weight - one.weight)
    .map(([name, { weight }]) => [spaced(name), weight, h("meter", { max: heaviest, value: weight, "aria-label": `Weight of ${name}` })]);

  function past(action) {
    const only = action.decisions === 1 && decisions.find((decision) => decision.action === action.id);
    const contents = action.decisions ? count(action.decisions, "decision") : count(action.cases.length, "case");
    const undo = button("Undo", async () => {
      await ask("/api/undo", { action: action.id });
      await show(`Took back action ${action.id}.`);
    });
    undo.ariaLabel = `Undo action ${action.id}`;
    const what = only ? `${only.input} → ${only.case_id ?? "none"}` : `${action.kind}: ${contents}`;
    const whence = h("div", { class: "soft" }, `${action.source}, ${new Date(action.at).toLocaleString()}`);
    return [String(action.id), [what, whence], action.undone ? "undone" : undo];
  }

  fill(
    place,
    title("What it has learned"),
    section("History", actions, ["Action", "What", "State"], past),
    rules.length > 0 && section("Rules", rules, ["Kind", "Typed", "Means", "Where"], (rule) => [rule.kind, rule.typed, rule.meant, rule.scope]),
    h("h2", {}, "Weights"),
    soft(`From ${base.weights_from}.`),
    table(["Field", "Weight", "Beside the heaviest"], weights),
  );
}

const section = (heading, items, header, row) => [
  h("h2", {}, heading),
  items.length ? table(header, items.slice(-MOST_ROWS).reverse().map(row)) : soft("Nothing yet. Decisions from a review appear here."),
  items.length > MOST_ROWS && soft(`These are the last ${MOST_ROWS}. The command cbr history lists the rest.`),
];
