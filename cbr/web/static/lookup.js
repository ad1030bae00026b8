// One question, with the reasons for its answer.

import { badge, fill, h, labelled, namedValues, select, showMap, soft, table, title, withLinks } from "./parts.js";
import { ask, attempt, latestOnly, tell } from "./server.js";
import { suggesting } from "./suggestions.js";
import { chance, inWords, nameOf, placeOf, spaced } from "./words.js";

const HINTS = { date: "YYYY-MM-DD", set: "one;another", sequence: "first;second", point: "latitude, longitude" };
// The form outlasts a reload. It is kept in the tab, as the browser's history should hold no addresses.
const KEPT = "look-up";

export async function lookup(place, { base }) {
  const kept = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
  const keptValues = new Map(Object.entries(kept.query ?? {}));
  const fields = await ask("/page/form");
  const controls = fields.map((field) => [field.name, control(field, keptValues.get(field.name))]);
  const result = h("div", { "aria-live": "polite" });
  const askAnswer = latestOnly();

  function readForm(isAsked) {
    const values = controls.map(([name, own]) => [name, own.value()]);
    const query = Object.fromEntries(values.filter(([, value]) => value.length));
    sessionStorage.setItem(KEPT, JSON.stringify({ query, isAsked }));
    fill(result);
    return query;
  }

  async function submit() {
    const answer = await askAnswer("/page/lookup", { query: readForm(true) });
    if (!answer) return;
    const isSearch = !base.text_field && !base.target && answer.matches.length > 0;
    if (isSearch) return fill(result, similarCases(answer));
    const map = h("div");
    const choices = choicesOf(answer, base);
    fill(result, h("div", { class: "overview" }, verdict(answer, base), map), grid(answer, base), choiceTable(choices, answer), reasons(answer), matches(answer));
    await showMap(map, choices.map((choice) => choice.id), answer.located ? [answer.lon, answer.lat] : null);
  }

  const form = h(
    "form",
    { class: base.text_field ? "row" : "row fields", submit: attempt(() => (tell(), submit())), input: () => readForm(false) },
    controls.map(([, own]) => own.element),
    h("button", { class: "main" }, "Look up"),
  );
  fill(place, title("Look up"), form, result);
  form.querySelector("input, select").focus();
  if (kept.isAsked && controls.some(([, own]) => own.value().length)) await submit();
}

function control({ name, type, choices }, keptValue = "") {
  const label = spaced(name[0].toUpperCase() + name.slice(1));
  if (type === "set" && choices.length) {
    const boxes = choices.map(([value]) => h("input", { type: "checkbox", value, checked: Array.isArray(keptValue) && keptValue.includes(value) }));
    const element = h("fieldset", {}, h("legend", {}, label), boxes.map((box) => h("label", { class: "check" }, box, box.value)));
    return { element, value: () => boxes.filter((box) => box.checked).map((box) => box.value) };
  }
  const indented = choices.map(([value, depth]) => [value, "\u2003".repeat(depth) + value]);
  const input = choices.length
    ? select({}, [["", "Any"], ...indented], keptValue)
    : h("input", { autocomplete: "off", placeholder: HINTS[type] ?? "", value: keptValue });
  return { element: type === "line" ? suggesting(label, input) : labelled(label, input), value: () => input.value.trim() };
}

// A search for similar cases needs no verdict. It says only what was decided, or not understood.
function similarCases(answer) {
  return [
    h("h2", {}, "The most similar cases"),
    answer.decided_by && soft("By ", withLinks(answer.decided_by)),
    answer.not_understood.map((note) => soft(note)),
    matches(answer),
  ];
}

// An answer is set large only if it is accepted, or is a prediction. Any other is one of the choices.
function verdict(answer, base) {
  const status = base.statuses[answer.status];
  const isAnswer = answer.label && (answer.accepted || base.target || (answer.located && answer.id === null));
  const confidence = chance(answer.confidence);
  return h(
    "div",
    { class: "card" },
    h("p", {}, badge(answer.status, status), " ", answer.message ?? (base.target ? sureness(answer) : status.meaning)),
    isAnswer && h("p", { class: "address" }, answer.label),
    answer.interval && h("p", {}, `Nine times in ten it lies from ${answer.interval[0]} to ${answer.interval[1]}.`),
    isAnswer && answer.id !== null && soft(base.target ? `Confidence ${confidence}` : `Id ${answer.id}, confidence ${confidence}`),
    answer.located && soft(`At ${answer.lat.toFixed(6)}, ${answer.lon.toFixed(6)}, ${placeOf(answer.located)}`),
    answer.accepted && !answer.matches.length && answer.notes.length > 0 && h("ul", {}, answer.notes.map((change) => h("li", {}, inWords(change)))),
    answer.decided_by && soft("By ", withLinks(answer.decided_by)),
  );
}

const sureness = (answer) => (answer.accepted ? "The similar cases agree." : "The similar cases leave this uncertain.");

// What an answer that is not accepted could mean, the best case among the others.
function choicesOf(answer, base) {
  if (base.target) return answer.interval ? [] : answer.alternatives.slice(1);
  const isListed = answer.alternatives.some((other) => other.id === answer.id);
  if (answer.accepted || answer.adapted || answer.id === null || isListed) return answer.alternatives;
  return [answer, ...answer.alternatives];
}

function choiceTable(choices, answer) {
  const headings = { ambiguous: "These fit equally", unknown_number: "The nearest listed", no_match: "The nearest, though none fits" };
  const isSolution = answer.matches.length > 0;
  const heading = answer.accepted || isSolution ? "Others that could fit" : (headings[answer.status] ?? "It could be");
  const line = ({ id, label, confidence }, position) => [String(position + 1), isSolution ? label : `${label} (id ${id})`, confidence ? chance(confidence) : ""];
  return choices.length > 0 && [h("h2", {}, heading), table(["No.", "Choice", "Chance"], choices.map(line))];
}

// How each part compares. Where several cases fit equally, one of them would be no answer.
function reasons(answer) {
  if (!answer.reasons.length || answer.status === "ambiguous") return null;
  const lines = answer.reasons.map(({ field, typed, listed, note }) => [nameOf(field), typed, listed, note]);
  return [h("h2", {}, "Part by part"), table(["Part", "Typed", "Listed", "How they compare"], lines)];
}

// An appraiser's grid: each similar case, adjusted for each way in which it differs.
function grid(answer, base) {
  if (!answer.grid?.ids.length) return null;
  const header = ["", ...answer.grid.ids.map((id) => `Case ${id}`)];
  const lines = answer.grid.lines.map(([name, ...cells]) => [spaced(name), ...cells]);
  return [h("h2", {}, `How the ${spaced(base.target)} is worked out`), table(header, lines, "grid")];
}

const matches = (answer) => answer.matches.length > 0 && h("div", { class: "matches" }, answer.matches.map(match));

function match({ id, heading, values, fields, similarity }) {
  const uncompared = Object.entries(values).filter(([name, value]) => name !== "id" && !(name in fields) && value !== heading);
  const lines = Object.entries(fields).map(([name, score]) => [spaced(name), values[name] ?? "", percent(score.similarity)]);
  return h("section", {}, h("h3", {}, heading), soft(`Id ${id}, ${percent(similarity)} alike`), namedValues(uncompared), table(["Field", "Value", "Alike"], lines));
}

const percent = (share) => (share === null ? "" : `${Math.floor(share * 100)}%`);
