// One file's rows, typed and corrected side by side.

import { download, downloadOptions, openFile } from "./files.js";
import { keyed } from "./keys.js";
import { badge, button, countedSelect, figure, fill, h, labelled, link, marked, named, notes, pager, row, searchBox, select, soft, table, title, withLinks } from "./parts.js";
import { ask, attempt, go, latestOnly, remember, withQuery } from "./server.js";
import { newsOf, Steps } from "./steps.js";
import { count, nameOf, number, placeOf } from "./words.js";

const FILTERS = ["status", "reason", "repaired", "located", "search", "order", "page"];
// With these, the best case is no suggestion: several fit equally, or the list lacks what was typed.
const WITHOUT_SUGGESTION = ["ambiguous", "unknown_number", "unknown_unit", "no_match"];

const sum = (counts) => counts.reduce((total, rows) => total + rows, 0);

export async function results(place, state, asked) {
  const opened = await openFile(place, state, asked.file);
  if (!opened) return;
  const { base } = state;
  const file = await ask(withQuery("/page/summary", { file: opened.id }));
  const wanted = { file: file.id, ...Object.fromEntries(FILTERS.map((name) => [name, asked[name]])) };
  const steps = new Steps(file.id);
  const askRows = latestOnly();
  const rows = h("div");
  const total = h("p", { class: "soft", role: "status" });
  const pages = pager("the rows", (page) => change({ page }).then(() => total.scrollIntoView()));

  function opener(answer) {
    const verb = answer.doubt ? "Decide" : "Open";
    return named(link(verb, "review", { ...wanted, row: answer.row }, "button small"), `${verb} row ${answer.number}`);
  }

  async function change(changes) {
    Object.assign(wanted, { page: null }, changes);
    const page = await askRows(withQuery("/page/rows", wanted));
    if (!page || !place.isConnected) return;
    remember("results", wanted);
    total.textContent = page.total ? count(page.total, "row") : "No row fits. Widen the filters, or search for fewer words.";
    fill(rows, page.total > 0 && answerTable(page.rows, base, opener));
    pages.update(page);
  }

  async function undo() {
    const route = withQuery("/page/review", { file: file.id });
    const { step } = await steps.takeBack((last) => ask(route, { action: "undo", step: last }));
    go("results", wanted, newsOf("undo", step));
  }

  async function retain() {
    const effects = await ask(withQuery("/page/retain", { file: file.id }), {});
    go("results", wanted, ["The file's decisions are in force.", ...effects, "Learned can undo that."].join(" "));
  }

  const pending = h(
    "div",
    { class: "doubt-note" },
    h("p", {}, `This file's column cbr_decision holds ${count(file.pending, "decision")} not yet in force. Each would replace any earlier one on its row.`),
    button("Apply the file's decisions", retain),
  );
  fill(
    place,
    title(`${file.name}: ${count(file.rows, "row")}`),
    overview(file, base, steps.last && keyed("u", "Undo", undo)),
    file.pending > 0 && pending,
    notes(file.notes),
    counts(file, base),
    filters(file, base, wanted, change),
    total,
    rows,
    pages.element,
  );
  await change({ page: wanted.page });
  // Coming back from one row, she is at that row again.
  if (asked.row) rows.querySelector(`[href$="row=${CSS.escape(asked.row)}"]`)?.focus();
}

// Each status that the file has, with its count, in the domain's order.
const statusesOf = (file, base) => Object.keys(base.statuses).filter((name) => file.statuses[name]).map((name) => [name, file.statuses[name]]);

// The figures and the next steps, beside the map.
function overview(file, base, undoKey) {
  const accepted = sum(statusesOf(file, base).filter(([name]) => base.statuses[name].accepted).map(([, rows]) => rows));
  const doubtful = file.review.open + file.review.skipped;
  const unmatched = file.rows - accepted - doubtful;
  const located = sum(Object.values(file.located));
  const usedColumns = Object.entries(file.columns).filter(([, column]) => column);
  const used = usedColumns.map(([field, column]) => (field === column.toLowerCase() ? column : `${column} as ${nameOf(field)}`));
  const figures = [
    figure(accepted, "accepted", "good"),
    figure(doubtful, "to review", "doubt"),
    unmatched > 0 && figure(unmatched, "cannot be matched"),
    located > 0 && figure(located, "on the map"),
  ];
  const about = h(
    "div",
    {},
    soft(`Columns used: ${used.join(", ")}. `, link("Change the sheet or the columns", "columns", { file: file.id })),
    h("dl", { class: "figures" }, figures),
    file.checked && h("p", { class: "finding" }, file.checked),
    row(
      doubtful > 0 && link("Review the doubtful rows", "review", { file: file.id }, "button main"),
      accepted > 0 && link("Check a sample", "check", { file: file.id }, "button"),
      download(file.id, doubtful ? "" : "main"),
      undoKey,
    ),
    downloadOptions(file.id, located > 0),
  );
  const source = withQuery("/page/map", { file: file.id, at: file.answered_at.join() });
  return h("div", { class: "overview" }, about, located > 0 && h("img", { class: "map", alt: "Map of the located rows", width: 800, height: 440, src: source }));
}

function filters(file, base, wanted, change) {
  function filter(label, name, rowsByValue, labelOf) {
    const isUseful = Object.keys(rowsByValue).length > 0 || wanted[name];
    return isUseful && labelled(label, countedSelect(name, rowsByValue, wanted[name], (value) => change({ [name]: value }), labelOf));
  }
  const located = sum(Object.values(file.located));
  const orders = [
    ["", "As in the file"],
    ["typed", "What was typed"],
    ["label", "The answer"],
    ["status", "The outcome"],
    ["confidence", "Least sure first"],
    ["-confidence", "Surest first"],
    ...(file.has_distances ? [["-distance", "Farthest from its own point"]] : []),
  ];
  return h(
    "div",
    { class: "row narrow" },
    labelled("Search the rows", searchBox(wanted.search, (search) => change({ search }))),
    filter("Status", "status", Object.fromEntries(statusesOf(file, base))),
    filter("Reason", "reason", Object.fromEntries(file.reasons)),
    filter("Repaired", "repaired", file.repaired),
    filter("Located", "located", located ? { ...file.located, nowhere: file.rows - located } : {}, placeOf),
    labelled("Sort by", select({ change: attempt((event) => change({ order: event.target.value })) }, orders, wanted.order)),
  );
}

export function answerTable(answers, base, opener) {
  function answerCell(answer) {
    const isSure = base.statuses[answer.status].accepted || (answer.located && !answer.id);
    const isSuggested = answer.label && !WITHOUT_SUGGESTION.includes(answer.status);
    const isOnlyPlaced = !base.cases && answer.located;
    const why = isOnlyPlaced ? "Placed by the centrelines. No list confirms it." : base.reasons[answer.reason];
    return [
      isSure ? marked(answer.listed) : isSuggested && h("span", { class: "soft" }, "Perhaps ", marked(answer.listed)),
      answer.reason && h("div", { class: "why" }, why),
      answer.distance >= 1 && h("div", { class: "why" }, `${number(Math.round(answer.distance))} m from its own point`),
    ];
  }
  function statusCell({ status, decided_by: decidedBy }) {
    const [source] = (decidedBy ?? "").split(":");
    return [badge(status, base.statuses[status]), source && h("div", { class: "why" }, withLinks(source))];
  }
  const cells = (answer) => [h("span", { class: "soft" }, String(answer.number)), marked(answer.typed), answerCell(answer), statusCell(answer)];
  const header = ["Row", "Typed", base.text_field ? "Corrected" : "Answer", "Status"];
  if (!opener) return table(header, answers.map(cells), "answers");
  return table([...header, ""], answers.map((answer) => [...cells(answer), opener(answer)]), "answers");
}

// What the counts mean, the rows by area, and what the file has taught.
function counts(file, base) {
  const section = (heading, header, rows) => rows.length > 0 && [h("h2", {}, heading), table(header, rows)];
  const areas = Object.entries(file.areas);
  const contents = ["Counts", areas.length > 0 && "areas", file.learned.length > 0 && "what the file taught"];
  return h(
    "details",
    {},
    h("summary", {}, contents.filter(Boolean).join(", ")),
    table(["Status", "Rows", "Meaning"], statusesOf(file, base).map(([name, rows]) => [badge(name, base.statuses[name]), rows, base.statuses[name].meaning])),
    section("Why rows are not accepted", ["Reason", "Rows", "Meaning"], file.reasons.map(([reason, ...rest]) => [nameOf(reason), ...rest])),
    areas.map(([name, rows]) => section(`Rows by ${name.replace(".", ": ")}`, ["Area", "Rows"], rows)),
    section("Learned from this file", ["Kind", "Typed", "Means", "Addresses"], file.learned),
  );
}
