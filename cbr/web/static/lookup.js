// One question, with the reasons for its answer.

import { badge, chance, fill, h, select, showMap, soft, spaced, table, title } from "./parts.js";
import { ask, attempt, tell } from "./server.js";

const HINTS = { date: "YYYY-MM-DD", set: "one;another", point: "latitude, longitude" };

export function lookup(place, { base }) {
  const fieldsOf = base.text_field ? [[base.text_field, { values: [] }]] : Object.entries(base.fields);
  const inputs = fieldsOf.map(([name, field]) => [name, control(field)]);
  const result = h("div", { "aria-live": "polite" });

  async function answer() {
    const query = Object.fromEntries(inputs.filter(([, input]) => input.value).map(([name, input]) => [name, input.value]));
    const found = await ask("/page/lookup", { query });
    const map = h("div");
    await showMap(map, found.accepted ? [] : found.alternatives.map(({ id }) => id), found.located ? [found.lon, found.lat] : null);
    return explained(found, base.statuses[found.status], map);
  }

  const submit = attempt(async () => {
    tell();
    fill(result, await answer());
  });
  const fields = inputs.map(([name, input]) => h("label", {}, base.text_field ? name[0].toUpperCase() + name.slice(1) : name, input));
  fill(place, title("Look up"), h("form", { class: "row", submit }, fields, h("button", { class: "main" }, "Look up")), result);
  inputs[0][1].focus();
}

function control({ type, values }) {
  const offered = type === "boolean" ? ["true", "false"] : values;
  if (offered.length) return select({}, [["", "(any)"], ...offered.map((value) => [value, value])]);
  return h("input", { autocomplete: "off", placeholder: HINTS[type] ?? "", inputmode: type === "number" ? "decimal" : "text" });
}

function explained(answer, status, map) {
  const link = `${answer.adapted ? "Nearest listed id" : "Id"} ${answer.id}, confidence ${chance(answer.confidence)}`;
  const reasons = answer.reasons.map(({ field, typed, listed, note, cost }) => [spaced(field), typed, listed, cost, note]);
  return [
    h(
      "div",
      { class: "card" },
      h("p", {}, badge(answer.status, status), " ", answer.message ?? status.meaning),
      answer.label && [h("p", { class: "address" }, answer.label), answer.id !== null && soft(link)],
      answer.located && soft(`At ${answer.lat.toFixed(6)}, ${answer.lon.toFixed(6)} (${answer.located})`),
      answer.notes.length > 0 && h("ul", {}, answer.notes.map((change) => h("li", {}, change))),
      answer.decided_by && soft(`By ${answer.decided_by}`),
    ),
    map,
    reasons.length > 0 && [
      h("h2", {}, "Each field's part"),
      table(["Field", "Typed", "Listed", "Cost", "Why"], reasons),
      soft("A cost of 2.3 makes a case ten times less likely."),
    ],
    answer.matches.length > 0 ? matches(answer.matches) : answer.alternatives.length > 0 && [
      h("h2", {}, "Alternatives"),
      table(["No.", "Id", "Alternative", "Confidence"], answer.alternatives.map((other, at) => [at + 1, other.id, other.label, chance(other.confidence)])),
    ],
  ];
}

function matches(found) {
  return found.map((match) => {
    const value = (name) => [match.case[name] ?? []].flat().join("; ");
    const others = Object.keys(match.case).filter((name) => name !== "id" && !(name in match.fields) && value(name));
    const about = match.confidence === null ? "" : `, confidence ${chance(match.confidence)}`;
    const rows = Object.entries(match.fields).map(([name, score]) => [name, value(name), score.similarity, score.weight]);
    return [
      h("h2", {}, `Case ${match.id}: similarity ${match.similarity.toFixed(2)}${about}`),
      soft(others.map((name) => `${name}: ${value(name).slice(0, 80)}`).join(" · ")),
      table(["Field", "Value", "Similarity", "Weight"], rows),
    ];
  });
}
