// How a file is read: its sheet, its header row and its columns, with a preview. The server keeps the form.

import { button, fill, h, labelled, link, notes, options, row, select, spaced, table, title } from "./parts.js";
import { answerTable } from "./results.js";
import { ask, attempt, go, tell, withQuery } from "./server.js";

export async function columns(place, { base }, { file }) {
  await fileForm(place, "file", file, (preview, form, change) => {
    const building = h("input", { type: "checkbox", id: "level", checked: Boolean(form.level), change: () => change({ level: building.checked ? base.levels[1] : null }) });
    const use = async () => {
      await ask(withQuery("/page/answer", { file: preview.id }), form);
      go("results", { file: preview.id });
    };
    return {
      heading: `The columns of ${preview.name}`,
      more: base.levels.length > 1 && h("label", { class: "check" }, building, "Accept the building when only the unit is in doubt"),
      shown: preview.rows.length > 0 && [h("h2", {}, "The first answers"), answerTable(preview.rows, base)],
      next: [button("Use these columns", use, "main"), link("Back to the files", "file", {}, "button")],
    };
  });
}

// Draws a file's form, and again after each change. `parts` gives what differs between a list and a typed file.
export async function fileForm(place, role, file, parts) {
  let changes = Promise.resolve();
  let latest = 0;
  const kept = () => ask(withQuery(`/page/form/${role}`, { file }), null);

  function send(path, body) {
    const turn = ++latest;
    document.getElementById("next").disabled = true;
    changes = changes.then(attempt(async () => {
      const preview = await ask(withQuery(`/page/${path}/${role}`, { file, draft: role === "file" }), body).catch(async (error) => {
        draw(await kept());
        throw error;
      });
      if (turn === latest) draw(preview);
    }));
  }

  function draw(preview) {
    const focused = place.contains(document.activeElement) && document.activeElement.id;
    const blank = Object.fromEntries(preview.fields.map((field) => [field, ""]));
    const form = { ...preview.form, columns: preview.fields.length ? { ...blank, ...preview.mapping } : null };
    const change = (changed) => (tell(), send("form", Object.assign(form, changed)));
    const { heading, before, hasPlaces, more, shown, next } = parts(preview, form, change);
    next[0].disabled = Boolean(preview.doubt);
    next[0].id = "next";
    next[0].classList.toggle("main", !preview.caution);
    fill(
      place,
      title(heading),
      preview.caution ? h("p", { class: "doubt-note", role: "alert" }, preview.caution) : null,
      notes(preview.notes),
      row(before, reading(preview, hasPlaces, (chosen) => (tell(), send("reading", chosen)))),
      h("h2", {}, "What each column holds"),
      mapping(preview, form, change),
      more,
      preview.doubt && h("p", { class: "doubt-note", role: "alert" }, preview.doubt),
      shown,
      h("div", { class: "row foot" }, next),
    );
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    else if (preview.caution) place.querySelector("h1").focus();
    else (preview.doubt ? place.querySelector("table select") ?? place.querySelector("h1") : next[0]).focus({ preventScroll: !preview.doubt });
  }

  draw(await kept());
}

function reading({ sheets, reading: now }, hasPlaces, choose) {
  const choices = [["", "The first with a table"], ["*", "All with the same columns"], ...sheets.map((name) => [name, name])];
  const change = () => {
    const isAll = sheet.value === "*";
    const [row, code] = [header, system].map(({ value }) => (value ? Math.min(Math.max(Math.trunc(value), 0), 1e6) : null));
    // Codes of six digits are Esri's own.
    const crs = code && `${code < 1e5 ? "EPSG" : "ESRI"}:${code}`;
    choose({ sheet: (!isAll && sheet.value) || null, all_sheets: isAll, header_row: row, crs: crs || null });
  };
  const sheet = select({ id: "sheet", change }, choices, now.all_sheets ? "*" : now.sheet ?? "");
  const header = h("input", { id: "header", type: "number", min: 0, placeholder: "Found for you", value: now.header_row ?? "", change });
  const system = h("input", { id: "crs", type: "number", min: 1, placeholder: "The file's own", value: now.crs?.split(":")[1] ?? "", change });
  return [sheets.length > 1 && labelled("Sheet", sheet), labelled("Header row (0 for none)", header), hasPlaces && labelled("Coordinate system (EPSG code)", system)];
}

// A choice of field for each column. A field that goes to another column leaves the one that had it.
function mapping({ sample, fields, labels }, form, change) {
  const first = (values) => h("span", { class: "soft sample" }, values.join(" · "));
  if (!fields.length) return table(["Column", "First values"], sample.map(({ column, values }) => [column, first(values)]));
  const rare = fields.filter((field) => labels[field] && !labels[field].usual);
  const offered = (some, chosen) => options(some.map((field) => [field, labels[field]?.label ?? spaced(field)]), chosen);
  const rows = sample.map(({ column, values }, at) => {
    const chosen = fields.find((field) => form.columns[field] === column);
    const choose = ({ target: { value } }) => {
      const others = Object.entries(form.columns).map(([field, name]) => [field, name === column ? "" : name]);
      change({ columns: { ...Object.fromEntries(others), ...(value && { [value]: column }) } });
    };
    const menu = h(
      "select",
      { id: `column${at}`, "aria-label": `${column} holds`, class: chosen ? "used" : "", change: choose },
      h("option", { value: "" }, form.kind === "streets" ? "Not used" : "Only carried along"),
      offered(fields.filter((field) => !rare.includes(field)), chosen),
      rare.length > 0 && h("optgroup", { label: "Smaller parts" }, offered(rare, chosen)),
    );
    return [h("strong", {}, column), first(values), menu];
  });
  return table(["Column", "First values", "Holds"], rows);
}
