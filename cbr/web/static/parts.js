// Pieces that the views share. Text only ever becomes a text node, never markup.

import { ask, attempt, tell, upload } from "./server.js";

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const title = (text) => h("h1", { tabindex: -1 }, text);
export const soft = (text) => h("p", { class: "soft" }, text);
export const button = (label, work, kind = "") => h("button", { type: "button", class: kind, click: attempt(work) }, label);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const spaced = (name) => name.replaceAll("_", " ");
// Rounded down, so that 100% is never claimed for less.
export const chance = (share) => `${Math.floor(share * 1000) / 10}%`;

export function badge(status, { accepted }) {
  return h("span", { class: accepted ? "status accepted" : "status" }, `${accepted ? "✓" : "?"} ${spaced(status)}`);
}

export function table(header, rows) {
  const kinds = header.map((_, at) => ({ class: rows.some((row) => typeof row[at] === "number") && "number" }));
  const shown = (value) => (typeof value === "number" ? value.toLocaleString("en", { maximumFractionDigits: 2 }) : value);
  const head = h("tr", {}, header.map((name, at) => h("th", { scope: "col", ...kinds[at] }, name)));
  const body = rows.map((row) => h("tr", {}, row.map((value, at) => h("td", kinds[at], shown(value)))));
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function select(attributes, choices, chosen = "") {
  return h("select", attributes, choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export function dropZone(label, take) {
  const input = h("input", { type: "file" });
  const taken = (files) => attempt(async () => files[0] && take(files[0]))().finally(() => (input.value = ""));
  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
  };
  const zone = h("label", { class: "drop", dragover: hover(true), dragleave: hover(false), drop: hover(false) }, label, input);
  zone.addEventListener("drop", (event) => taken(event.dataTransfer.files));
  input.addEventListener("change", () => taken(input.files));
  return zone;
}

// A choice of field for each of a file's columns. `chosen()` gives the mapping, with unused fields blank.
export function mappingForm(preview) {
  const choices = [["", "(carried along)"], ...preview.fields.map((field) => [field, spaced(field)])];
  const fieldOf = (column) => Object.keys(preview.mapping).find((field) => preview.mapping[field] === column);
  const selects = preview.sample.map(({ column }) => select({ "aria-label": `${column} holds` }, choices, fieldOf(column)));
  const rows = preview.sample.map(({ column, values }, at) => [column, selects[at], values.filter(Boolean).join(" · ").slice(0, 80)]);
  function chosen() {
    const mapping = Object.fromEntries(preview.fields.map((field) => [field, ""]));
    selects.forEach(({ value }, at) => {
      if (mapping[value]) throw new Error(`Two columns are marked as ${spaced(value)}. Choose one.`);
      if (value) mapping[value] = preview.sample[at].column;
    });
    return mapping;
  }
  const doubt = preview.doubt && h("p", {}, preview.doubt.split(/ (?:Choose|Name) one/)[0], " Choose below.");
  return { element: h("div", {}, doubt, table(["Column", "Holds", "First values"], rows)), chosen };
}

// Advice on a command's options is of no use on the page.
export const notes = (texts) => texts.map((note) => h("p", {}, note.replace(/(^|\. )[^.]*--\w[^.]*\./g, "$1")));

// The choice of a file's sheet and header row. `then` gets the preview after each change.
export function readingForm(role, { sheets, reading }, then) {
  const choices = [["", "(the first with a table)"], ["*", "(all with the same columns)"], ...sheets.map((name) => [name, name])];
  const sheet = select({}, choices, reading.all_sheets ? "*" : reading.sheet ?? "");
  const header = h("input", { type: "number", min: 0, placeholder: "found for you", value: reading.header_row ?? "" });
  const change = attempt(async () => {
    tell();
    const isAll = sheet.value === "*";
    const chosen = { sheet: (!isAll && sheet.value) || null, all_sheets: isAll, header_row: header.value || null };
    await then(await ask(`/page/reading/${role}`, chosen));
  });
  return h("div", { class: "row", change }, sheets.length > 1 && h("label", {}, "Sheet", sheet), h("label", {}, "Header row (0 for none)", header));
}

// Fills `holder` with a map of some cases, numbered in order, and of a place. With nothing to show, it stays empty.
export async function showMap(holder, ids, place) {
  const turn = (holder.turn = (holder.turn ?? 0) + 1);
  const svg = await ask("/page/map", { ids: ids.slice(0, 9), place });
  if (turn !== holder.turn) return;
  fill(holder, svg && h("img", { class: "map", alt: "Map of the choices", src: `data:image/svg+xml,${encodeURIComponent(svg)}` }));
}

export const streetsZone = (label, show) => dropZone(label, async (lines) => {
  tell("Importing the centrelines…");
  await show((await upload("streets", lines)).notes.join("\n"));
});
