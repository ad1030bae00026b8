// One question, with the reasons for its answer.

import { badge, chance, fill, h, labelled, select, showMap, soft, spaced, table, title } from "./parts.js";
import { ask, attempt, latestOnly, tell } from "./server.js";
import { suggesting } from "./suggestions.js";

const HINTS = { date: "YYYY-MM-DD", set: "one;another", sequence: "first;second", point: "latitude, longitude" };

export async function lookup(place, { base }) {
  const controls = (await ask("/page/form")).map((field) => [field.name, control(field)]);
  const result = h("div", { "aria-live": "polite" });
  const askAnswer = latestOnly();

  const submit = attempt(async () => {
    tell();
    fill(result);
    const query = Object.fromEntries(controls.map(([name, own]) => [name, own.value()]).filter(([, value]) => value.length));
    const found = await askAnswer("/page/lookup", { query });
    if (!found) return;
    const map = h("div");
    fill(result, explained(found, base, map));
    await showMap(map, found.accepted ? [] : found.alternatives.map(({ id }) => id), found.located ? [found.lon, found.lat] : null);
  });

  const form = h("form", { class: base.text_field ? "row" : "row fields", submit, input: () => fill(result) }, controls.map(([, own]) => own.element), h("button", { class: "main" }, "Look up"));
  fill(place, title("Look up"), form, result);
  form.querySelector("input, select").focus();
}

function control({ name, type, choices }) {
  const label = spaced(name[0].toUpperCase() + name.slice(1));
  if (type === "set" && choices.length) {
    const boxes = choices.map(([value]) => h("input", { type: "checkbox", value }));
    const element = h("fieldset", {}, h("legend", {}, label), boxes.map((box) => h("label", { class: "check" }, box, box.value)));
    return { element, value: () => boxes.filter((box) => box.checked).map((box) => box.value) };
  }
  const input = choices.length
    ? select({}, [["", "Any"], ...choices.map(([value, depth]) => [value, "\u2003".repeat(depth) + value])])
    : h("input", { autocomplete: "off", placeholder: HINTS[type] ?? "" });
  return { element: type === "line" ? suggesting(label, input) : labelled(label, input), value: () => input.value.trim() };
}

function explained(answer, base, map) {
  const status = base.statuses[answer.status];
  const about = base.target ? `Confidence ${chance(answer.confidence)}` : `${answer.adapted ? "Nearest listed id" : "Id"} ${answer.id}, confidence ${chance(answer.confidence)}`;
  const reasons = answer.reasons.map(({ field, typed, listed, note, cost }) => [spaced(field), typed, listed, cost, note]);
  const label = (!base.target && answer.matches[0]?.id === answer.id && answer.matches[0].heading) || answer.label;
  return [
    h(
      "div",
      { class: "card" },
      h("p", {}, badge(answer.status, status), " ", answer.message ?? status.meaning),
      label && [h("p", { class: "address" }, label), answer.id !== null && soft(about)],
      answer.located && soft(`At ${answer.lat.toFixed(6)}, ${answer.lon.toFixed(6)} (${answer.located})`),
      !answer.matches.length && answer.notes.length > 0 && h("ul", {}, answer.notes.map((change) => h("li", {}, change.replaceAll("->", "→")))),
      answer.decided_by && soft(`By ${answer.decided_by}`),
    ),
    map,
    reasons.length > 0 && [
      h("h2", {}, "Each field's part"),
      table(["Field", "Typed", "Listed", "Cost", "Why"], reasons),
      soft("A cost of 2.3 makes a case ten times less likely."),
    ],
    answer.matches.length > 0 ? h("div", { class: "matches" }, answer.matches.map(match)) : answer.alternatives.length > 0 && [
      h("h2", {}, "Alternatives"),
      table(["No.", "Id", "Alternative", "Confidence"], answer.alternatives.map((other, at) => [String(at + 1), other.id, other.label, chance(other.confidence)])),
    ],
  ];
}

function match({ id, heading, values, fields, similarity, confidence }) {
  const others = Object.entries(values).filter(([name, value]) => name !== "id" && !(name in fields) && value !== heading);
  const rows = Object.entries(fields).map(([name, score]) => [spaced(name), values[name] ?? "", score.similarity, score.weight]);
  return h(
    "section",
    {},
    h("h2", {}, heading),
    soft(`Id ${id}, similarity ${similarity.toFixed(2)}${confidence === null ? "" : `, confidence ${chance(confidence)}`}`),
    others.length > 0 && h("dl", { class: "cells" }, others.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)))),
    table(["Field", "Value", "Similarity", "Weight"], rows),
  );
}
