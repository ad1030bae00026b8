// Pieces that the views share. Text only ever becomes a text node, never markup.

import { ask, attempt, withQuery } from "./server.js";

const TYPING_PAUSE_MS = 150;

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
export const button = (label, work, kind = "") => h("button", { type: "button", class: kind, click: attempt(work) }, label);
export const link = (label, view, values, kind = "") => h("a", { href: withQuery(`#${view}`, values), class: kind }, label);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const marked = (words) => words.map(([word, differs]) => [differs ? h("mark", {}, word) : word, " "]);
export const notes = (texts) => texts.length > 0 && h("ul", { class: "notes" }, texts.map((note) => h("li", {}, note)));
// Rounded down, so that 100% is never claimed for less.
export const chance = (share) => `${Math.floor(share * 1000) / 10}%`;

export function named(element, name) {
  element.ariaLabel = name;
  return element;
}

export function badge(status, { accepted }) {
  return h("span", { class: accepted ? "status accepted" : "status" }, `${accepted ? "✓" : "?"} ${spaced(status)}`);
}

// On a narrow screen a table of many columns becomes one block for each row, and each cell shows its header.
export function table(header, rows, kind = "") {
  const kinds = header.map((_, at) => ({ class: rows.some((cells) => typeof cells[at] === "number") && "number" }));
  const shown = (value) => (typeof value === "number" ? value.toLocaleString("en", { maximumFractionDigits: 2 }) : value);
  const head = h("tr", {}, header.map((name, at) => (name ? h("th", { scope: "col", ...kinds[at] }, name) : h("td"))));
  const body = rows.map((cells) => h("tr", {}, cells.map((value, at) => h("td", { ...kinds[at], "data-name": header[at] }, h("div", {}, shown(value))))));
  const drawn = h("table", { class: `${kind} ${header.length > 2 ? "wide" : ""}` }, h("thead", {}, head), h("tbody", {}, body));
  return header.length > 7 ? h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Table" }, drawn) : drawn;
}

export const recordTable = (records) => records.length > 0 && table(Object.keys(records[0]).map(spaced), records.map(Object.values));

export const options = (choices, chosen) => choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
export const select = (attributes, choices, chosen = "") => h("select", attributes, options(choices, chosen));

// A choice among names with their counts. The chosen one stays on offer when its count has fallen to 0.
export function countedSelect(counts, chosen, choose) {
  const choices = Object.entries({ ...(chosen && { [chosen]: 0 }), ...counts }).map(([name, rows]) => [name, `${spaced(name)} (${number(rows)})`]);
  return select({ change: attempt((event) => choose(event.target.value)) }, [["", "All"], ...choices], chosen);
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
  const step = (label, page) => named(button(label, () => turn(page())), `${label} page of ${name}`);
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

// Fills `holder` with a map of some cases, numbered in order, and of a place. With nothing to show, it stays empty.
export async function showMap(holder, ids, place) {
  const turn = (holder.turn = (holder.turn ?? 0) + 1);
  const svg = await ask("/page/map", { ids: ids.slice(0, 9), place });
  if (turn !== holder.turn) return;
  fill(holder, svg && h("img", { class: "map", alt: "Map of the choices", src: `data:image/svg+xml,${encodeURIComponent(svg)}` }));
}
