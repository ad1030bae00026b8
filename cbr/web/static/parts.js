// Pieces that the views share. Text only ever becomes a text node, never markup.

import { ask, attempt, withQuery } from "./server.js";
import { inWords, nameOf, number } from "./words.js";

const TYPING_PAUSE_MS = 150;
const MOST_COLUMNS_UNSCROLLED = 7;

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
export const soft = (...text) => h("p", { class: "soft" }, text);
export const row = (...children) => h("div", { class: "row" }, children);
export const labelled = (label, control) => h("label", {}, label, control);
export const link = (label, view, values, kind = "") => h("a", { href: withQuery(`#${view}`, values), class: kind }, label);
export const marked = (words) => words.map(([word, differs]) => [differs ? h("mark", {}, word) : word, " "]);
export const notes = (texts) => texts.length > 0 && h("ul", { class: "notes" }, texts.map((note) => h("li", {}, note)));

// A double click is one click, and a button rests until its work is done. Else the second click would repeat a step,
// or land on whatever has taken the button's place.
export function button(label, work, kind = "") {
  let isWorking = false;
  async function click(event) {
    if (isWorking || event.detail > 1) return;
    isWorking = true;
    try {
      await work(event);
    } finally {
      isWorking = false;
    }
  }
  return h("button", { type: "button", class: kind, click: attempt(click) }, label);
}

// Returns a text in which each `decision 16` leads to that decision under Learned.
export function withLinks(text) {
  const pieces = inWords(text).split(/(decision \d+)/);
  return pieces.map((piece, position) => (position % 2 ? link(piece, "learned", { search: piece }) : piece));
}

export function named(element, name) {
  element.ariaLabel = name;
  return element;
}

export function badge(status, { accepted }) {
  return h("span", { class: accepted ? "status accepted" : "status" }, `${accepted ? "✓" : "?"} ${nameOf(status)}`);
}

// On a narrow screen a table of many columns becomes one block for each row, and each cell shows its header.
export const table = (header, rows, kind = "") => groupedTable(header, [rows], kind);

// A table whose rows come in groups, with a line between those.
export function groupedTable(header, groups, kind = "") {
  const holdsNumbers = (column) => groups.flat().some((cells) => typeof cells[column] === "number");
  const alignments = header.map((_, column) => ({ class: holdsNumbers(column) && "number" }));
  const shown = (value) => (typeof value === "number" ? value.toLocaleString("en", { maximumFractionDigits: 2 }) : value);
  const headCell = (name, column) => (name ? h("th", { scope: "col", ...alignments[column] }, name) : h("td"));
  const cell = (value, column) => h("td", { ...alignments[column], "data-name": header[column] }, h("div", {}, shown(value)));
  const body = (rows) => h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map(cell))));

  const head = h("thead", {}, h("tr", {}, header.map(headCell)));
  const drawn = h("table", { class: `${kind} ${header.length > 2 ? "wide" : ""}` }, head, groups.map(body));
  if (header.length <= MOST_COLUMNS_UNSCROLLED) return drawn;
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Table" }, drawn);
}

export const recordTable = (records) => records.length > 0 && table(Object.keys(records[0]).map(nameOf), records.map(Object.values));
export const namedValues = (pairs) => pairs.length > 0 && h("dl", { class: "cells" }, pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
export const figure = (value, label, kind = "") => h("div", { class: kind }, h("dt", {}, label), h("dd", {}, number(value)));

export const options = (choices, chosen) => choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
export const select = (attributes, choices, chosen = "") => h("select", attributes, options(choices, chosen));

// A choice among names with their counts. The chosen one stays on offer when its count has fallen to 0.
export function countedSelect(id, counts, chosen, choose, labelOf = nameOf) {
  const offered = Object.entries({ ...(chosen && { [chosen]: 0 }), ...counts });
  const choices = offered.map(([name, rows]) => [name, `${labelOf(name)} (${number(rows)})`]);
  return select({ id, change: attempt((event) => choose(event.target.value)) }, [["", "All"], ...choices], chosen);
}

export function searchBox(value, search) {
  let timer;
  const input = (event) => {
    clearTimeout(timer);
    timer = setTimeout(attempt(() => search(event.target.value)), TYPING_PAUSE_MS);
  };
  return h("input", { type: "search", autocomplete: "off", maxlength: 500, value: value ?? "", input });
}

// Buttons to turn pages. They stay in place, so that the focus does.
export function pager(name, turn) {
  let now = { page: 1, pages: 1 };
  const step = (label, page) => named(h("button", { type: "button", click: attempt(() => turn(page())) }, label), `${label} page of ${name}`);
  const steps = [step("First", () => 1), step("Previous", () => now.page - 1), step("Next", () => now.page + 1), step("Last", () => now.pages)];
  const place = h("span", { class: "soft" });
  const element = h("div", { class: "row pager" }, steps.slice(0, 2), place, steps.slice(2));
  function update(found) {
    now = found;
    element.hidden = now.pages === 1;
    place.textContent = `Page ${number(now.page)} of ${number(now.pages)}`;
    steps.forEach((own, at) => (own.ariaDisabled = String(now.page === (at < 2 ? 1 : now.pages))));
  }
  return { element, update };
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

// Fills `holder` with a map of some cases, numbered in order, of the answer's place, and of the row's own point.
// With nothing to show, it stays empty.
export async function showMap(holder, ids, place, ownPoint = null) {
  const turn = (holder.turn ?? 0) + 1;
  holder.turn = turn;
  const svg = await ask("/page/map", { ids: ids.slice(0, 9), place, own_point: ownPoint });
  if (turn !== holder.turn) return;
  fill(holder, svg && h("img", { class: "map", alt: "Map of the choices", src: `data:image/svg+xml,${encodeURIComponent(svg)}` }));
}
