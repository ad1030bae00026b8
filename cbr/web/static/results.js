// One file's rows, typed and corrected side by side.

import { download, openFile } from "./files.js";
import { keyed } from "./keys.js";
import { badge, button, count, countedSelect, fill, h, labelled, link, marked, named, notes, number, pager, row, searchBox, soft, spaced, table, title } from "./parts.js";
import { ask, go, latestOnly, remember, withQuery } from "./server.js";
import { stepsOf, takeBack } from "./steps.js";

export async function results(place, state, asked) {
  const opened = await openFile(place, state, asked.file);
  if (!opened) return;
  const { base } = state;
  const wanted = { file: opened.id, status: asked.status, reason: asked.reason, search: asked.search, page: asked.page };
  const file = await ask(withQuery("/page/summary", { file: opened.id }));
  const askRows = latestOnly();
  const rows = h("div");
  const found = h("p", { class: "soft", role: "status" });
  const pages = pager("the rows", (page) => change({ page }).then(() => found.scrollIntoView()));

  async function change(changes) {
    Object.assign(wanted, { page: null }, changes);
    const page = await askRows(withQuery("/page/rows", wanted));
    if (!page || !place.isConnected) return;
    remember("results", wanted);
    found.textContent = page.total ? count(page.total, "row") : "No row fits. Widen the filters, or search for fewer words.";
    const opener = (own) => named(link(own.doubt ? "Decide" : "Open", "review", { ...wanted, row: own.row }, "button small"), `${own.doubt ? "Decide" : "Open"} row ${own.number}`);
    fill(rows, page.total > 0 && answerTable(page.rows, base, opener));
    pages.update(page);
    if (asked.row) rows.querySelector(`[href$="row=${CSS.escape(asked.row)}"]`)?.focus();
    asked.row = null;
  }

  async function undo() {
    const { step } = await takeBack(file.id, steps, (last) => ask(withQuery("/page/review", { file: file.id }), { action: "undo", step: last }));
    go("results", wanted, `Took back this step: ${step.name}.`);
  }

  async function retain() {
    await ask(withQuery("/page/retain", { file: file.id }), {});
    go("results", wanted, "The file's decisions are in force. Learned can undo that.");
  }

  const steps = stepsOf(file.id);
  const located = Object.values(file.located).reduce((sum, own) => sum + own, 0);
  const statuses = Object.fromEntries(Object.keys(base.statuses).filter((name) => file.statuses[name]).map((name) => [name, file.statuses[name]]));
  const doubtful = file.review.open + file.review.skipped;
  const accepted = Object.entries(statuses).reduce((sum, [name, own]) => sum + (base.statuses[name].accepted ? own : 0), 0);
  const used = Object.entries(file.columns).filter(([, column]) => column).map(([field, column]) => (field === column.toLowerCase() ? column : `${column} as ${spaced(field)}`));
  fill(
    place,
    title(`${file.name}: ${count(file.rows, "row")}`),
    soft(`Columns used: ${used.join(", ")}. `, link("Change the sheet or the columns", "columns", { file: file.id })),
    h(
      "div",
      { class: "top" },
      h("dl", { class: "figures" }, figure(accepted, "accepted", "good"), figure(doubtful, "to review", "doubt"), figure(file.rows - accepted - doubtful, "with no case"), located > 0 && figure(located, "on the map")),
      row(doubtful > 0 && link("Review the doubtful rows", "review", { file: file.id }, "button main"), download(file.id, doubtful ? "" : "main"), steps.length > 0 && keyed("u", "Undo", undo)),
    ),
    file.pending > 0 && h("div", { class: "doubt-note" }, h("p", {}, `This file's column cbr_decision holds ${count(file.pending, "decision")} not yet in force. Each would replace any earlier one on its row.`), button("Apply the file's decisions", retain)),
    notes(file.notes),
    about(file, base, statuses),
    row(
      labelled("Search the rows", searchBox(wanted.search, (search) => change({ search }))),
      labelled("Status", countedSelect(statuses, wanted.status, (status) => change({ status }))),
      file.reasons.length > 0 && labelled("Reason", countedSelect(Object.fromEntries(file.reasons), wanted.reason, (reason) => change({ reason }))),
    ),
    found,
    rows,
    pages.element,
  );
  await change({ page: wanted.page });
}

const figure = (rows, label, kind = "") => h("div", { class: kind }, h("dt", {}, label), h("dd", {}, number(rows)));

export function answerTable(rows, base, opener) {
  const cells = (own) => [
    h("span", { class: "soft" }, String(own.number)),
    marked(own.typed),
    [base.statuses[own.status].accepted || (own.located && !own.id) ? marked(own.listed) : own.label && h("span", { class: "soft" }, "Perhaps ", marked(own.listed)), own.reason && h("div", { class: "why" }, base.cases || !own.located ? base.reasons[own.reason] : "Placed by the centrelines. No list confirms it.")],
    [badge(own.status, base.statuses[own.status]), own.decided_by && h("div", { class: "why" }, own.decided_by.startsWith("decision") ? "your decision" : "by a rule")],
    ...(opener ? [opener(own)] : []),
  ];
  return table(["Row", "Typed", base.text_field ? "Corrected" : "Answer", "Status", ...(opener ? [""] : [])], rows.map(cells), "answers");
}

// What the counts mean, what the file has taught, and its map.
function about(file, base, statuses) {
  const located = Object.entries(file.located);
  const map = h("div");
  const toggle = () => located.length > 0 && fill(map, h("img", { class: "map", alt: "Map of the located rows", src: withQuery("/page/map", { file: file.id }) }));
  return h(
    "details",
    { toggle },
    h("summary", {}, ["Counts", file.learned.length > 0 && "what the file taught", located.length > 0 && "map"].filter(Boolean).join(", ")),
    table(["Status", "Rows", "Meaning"], Object.entries(statuses).map(([name, rows]) => [badge(name, base.statuses[name]), rows, base.statuses[name].meaning])),
    file.reasons.length > 0 && [h("h2", {}, "Why rows are not accepted"), table(["Reason", "Rows", "Meaning"], file.reasons.map(([reason, ...rest]) => [spaced(reason), ...rest]))],
    file.learned.length > 0 && [h("h2", {}, "Learned from this file"), table(["Kind", "Typed", "Means", "Addresses"], file.learned)],
    located.length > 0 && [h("h2", {}, "Located rows"), soft(located.map(([how, rows]) => `${how}: ${number(rows)}`).join(" · ")), map],
  );
}
