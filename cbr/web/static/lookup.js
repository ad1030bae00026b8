// One question, with the reasons for its answer.

import { badge, chance, fill, h, select, soft, spaced, table, title } from "./parts.js";
import { ask, attempt, tell } from "./server.js";

const HINTS = { date: "YYYY-MM-DD", set: "one;another", point: "latitude, longitude" };

export function lookup(place, { base, statuses }) {
  const inputs = base.domain
    ? [["Address", h("input", { autocomplete: "off" })]]
    : Object.entries(base.fields).map(([name, field]) => [name, control(field)]);
  const result = h("div", { "aria-live": "polite" });

  async function answer() {
    if (base.domain) return correction(await ask("/api/correct", { address: inputs[0][1].value }), statuses);
    const query = Object.fromEntries(inputs.filter(([, input]) => input.value).map(([name, input]) => [name, input.value]));
    if (!base.target) return matches(await ask("/api/retrieve", { query, k: 5 }));
    const solution = await ask("/api/solve", { query });
    const value = typeof solution.value === "number" ? +solution.value.toPrecision(6) : solution.value ?? "no answer";
    const card = h("div", { class: "card" }, h("p", { class: "address" }, `${base.target}: ${value}`), soft(`Confidence ${chance(solution.confidence)}`));
    return [card, matches(solution.cases, base.target)];
  }

  const submit = attempt(async () => {
    tell();
    fill(result, await answer());
  });
  const fields = inputs.map(([name, input]) => h("label", {}, name, input));
  fill(place, title("Look up"), h("form", { class: "row", submit }, fields, h("button", { class: "main" }, "Look up")), result);
  inputs[0][1].focus();
}

function control({ type, values }) {
  const offered = type === "boolean" ? ["true", "false"] : values;
  if (offered.length) return select({}, [["", "(any)"], ...offered.map((value) => [value, value])]);
  return h("input", { placeholder: HINTS[type] ?? "", inputmode: type === "number" ? "decimal" : "text" });
}

function correction(answer, statuses) {
  const link = answer.status === "unknown_number" ? `Nearest listed id ${answer.id}` : `Id ${answer.id}, confidence ${chance(answer.confidence)}`;
  const reasons = answer.reasons.map(({ field, typed, listed, note, cost }) => [spaced(field), typed, listed, cost, note]);
  return [
    h(
      "div",
      { class: "card" },
      h("p", {}, badge(answer.status), " ", statuses[answer.status]),
      answer.address && [h("p", { class: "address" }, answer.address), soft(link)],
      answer.changes.length > 0 && h("ul", {}, answer.changes.map((change) => h("li", {}, change))),
      answer.decided_by && soft(`By ${answer.decided_by}`),
    ),
    reasons.length > 0 && [
      h("h2", {}, "Each field's part"),
      table(["Field", "Typed", "Listed", "Cost", "Why"], reasons),
      soft("A cost of 2.3 makes a case ten times less likely."),
    ],
    answer.alternatives.length > 0 && [
      h("h2", {}, "Alternatives"),
      table(["Id", "Address", "Confidence"], answer.alternatives.map((other) => [other.id, other.address, chance(other.confidence)])),
    ],
  ];
}

function matches(found, target) {
  if (!found.length) return soft("No case fits.");
  return found.map((match) => {
    const value = (name) => [match.case[name] ?? []].flat().join("; ");
    const others = Object.keys(match.case).filter((name) => name !== "id" && !(name in match.fields) && value(name));
    const about = target ? `${target} ${value(target)}` : `confidence ${chance(match.confidence)}`;
    const rows = Object.entries(match.fields).map(([name, score]) => [name, value(name), score.similarity, score.weight]);
    return [
      h("h2", {}, `Case ${match.id}: similarity ${match.similarity.toFixed(2)}, ${about}`),
      soft(others.map((name) => `${name}: ${value(name).slice(0, 80)}`).join(" · ")),
      table(["Field", "Value", "Similarity", "Weight"], rows),
    ];
  });
}
