// How a file is read: its sheet, its header row and its columns, with a preview. The server keeps the form.

import { button, fill, h, labelled, link, notes, options, row, select, table, title } from "./parts.js";
import { answerTable } from "./results.js";
import { ask, attempt, go, tell, withQuery } from "./server.js";
import { spaced } from "./words.js";

// A whole address and these parts of one exclude each other.
const LINE_PARTS = ["number", "street"];
const ROLES = {
  id: "The id",
  carried: "Only carried along",
  text: "Text",
  symbol: "One of some values",
  number: "Number",
  date: "Date",
  boolean: "Yes or no",
  set: "Several values (a;b)",
  point: "Latitude, longitude",
  name: "A person's name",
  organisation: "An organisation",
  address: "An address",
  phone: "Phone",
  email: "Email",
  birth_date: "Date of birth",
  identifier: "A registered number",
};

let pointerIsDown = false;
addEventListener("pointerdown", () => (pointerIsDown = true), true);
for (const kind of ["pointerup", "pointercancel", "change"]) {
  // A menu that was chosen from sends no `pointerup`.
  addEventListener(kind, (event) => (pointerIsDown &&= kind === "change" && !event.target.matches("select")), true);
}

// A click on a button is lost if the button is drawn anew between the press and the release.
async function clickIsOver() {
  do await new Promise((resume) => setTimeout(resume, 0));
  while (pointerIsDown);
}

export async function columns(place, { base }, { file }) {
  await fileForm(place, "file", file, (preview, form, change) => {
    const building = h("input", { type: "checkbox", id: "level", checked: Boolean(form.level) });
    building.addEventListener("change", () => change({ level: building.checked ? base.levels[1] : null }));
    async function use() {
      await ask(withQuery("/page/answer", { file: preview.id }), form);
      go("results", { file: preview.id });
    }
    return {
      heading: `The columns of ${preview.name}`,
      hasPlaces: base.domain === "address",
      more: base.levels.length > 1 && h("label", { class: "check" }, building, "Accept the building when only the unit is in doubt"),
      shown: preview.rows.length > 0 && [h("h2", {}, "The first answers"), answerTable(preview.rows, base)],
      next: { label: "Use these columns", work: use },
      back: link("Back to the files", "file", {}, "button"),
    };
  });
}

// Draws a file's form, and again after each change. `parts` gives what differs between a list and a typed file.
export async function fileForm(place, role, fileId, parts) {
  let file = fileId;
  let changes = Promise.resolve();
  let latestChange = 0;
  // What the main button does with the form as it is drawn, or null while that cannot be used.
  let nextWork = null;
  const kept = () => ask(withQuery(`/page/form/${role}`, { file }), null);

  function send(path, body) {
    const turn = ++latestChange;
    tell();
    async function update() {
      nextWork = null;
      try {
        const preview = await ask(withQuery(`/page/${path}/${role}`, { file, draft: role === "file" }), body);
        await clickIsOver();
        if (turn === latestChange) draw(preview);
      } catch (error) {
        await kept().then(draw, () => {});
        nextWork = null;
        throw error;
      }
    }
    changes = changes.then(attempt(update));
  }

  // Leaving a box for the main button changes the form, so the click waits for that.
  async function goOn() {
    await changes;
    if (nextWork) await nextWork();
    else draw(await kept());
  }

  function draw(preview) {
    file = preview.id;
    const focusedId = place.contains(document.activeElement) && document.activeElement.id;
    const wereOptionsOpen = place.querySelector("details")?.open;
    const blank = Object.fromEntries(preview.fields.map((field) => [field, ""]));
    // Her own choice stands as she made it, whatever was made of it.
    const chosen = { ...blank, ...(preview.form.columns ?? preview.mapping) };
    const form = { ...preview.form, columns: preview.fields.length ? chosen : null };
    const change = (changed) => send("form", Object.assign(form, changed));
    const { heading, before, hasPlaces, more, shown, next, back } = parts(preview, form, change);
    const [sheet, header, system] = readingControls(preview, (reading) => send("reading", reading));
    const needsSystem = Boolean(preview.reading.crs) || [preview.doubt, ...preview.notes].some((note) => note?.includes("EPSG"));

    nextWork = preview.doubt ? null : next.work;
    const nextButton = button(next.label, goOn, preview.caution ? "" : "main");
    nextButton.id = "next";
    nextButton.disabled = Boolean(preview.doubt);
    fill(
      place,
      title(heading),
      preview.caution ? h("p", { class: "doubt-note", role: "alert" }, preview.caution) : null,
      notes(preview.notes),
      h("div", { class: "row fields" }, before, sheet, header),
      hasPlaces && h("details", { open: Boolean(needsSystem || wereOptionsOpen) }, h("summary", {}, "More options"), h("div", { class: "row fields" }, system)),
      h("h2", {}, "What each column holds"),
      preview.fields.length ? fieldTable(preview, form, change) : typeTable(preview, form, change),
      more,
      preview.doubt && h("p", { class: "doubt-note", role: "alert" }, preview.doubt),
      shown,
      h("div", { class: "row foot" }, nextButton, back),
    );
    if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
    else if (preview.caution) place.querySelector("h1").focus();
    else if (preview.doubt) (place.querySelector("table select") ?? place.querySelector("h1")).focus();
    else nextButton.focus({ preventScroll: true });
  }

  draw(await kept());
}

// Returns the controls for the sheet, the header's row and the coordinate system.
function readingControls({ sheets, reading }, choose) {
  const wholeNumber = ({ value }) => (value ? Math.min(Math.max(Math.trunc(value), 0), 1e6) : null);
  function change() {
    const isAll = sheet.value === "*";
    const code = wholeNumber(system);
    // Codes of six digits are Esri's own.
    const crs = code ? `${code < 1e5 ? "EPSG" : "ESRI"}:${code}` : null;
    choose({ sheet: (!isAll && sheet.value) || null, all_sheets: isAll, header_row: wholeNumber(header), crs });
  }
  const choices = [["", "The first with a table"], ["*", "All with the same columns"], ...sheets.map((name) => [name, name])];
  const sheet = select({ id: "sheet", change }, choices, reading.all_sheets ? "*" : (reading.sheet ?? ""));
  const header = h("input", { id: "header", type: "number", min: 0, placeholder: "Found for you", value: reading.header_row ?? "", change });
  const system = h("input", { id: "crs", type: "number", min: 1, placeholder: "The file's own", value: reading.crs?.split(":")[1] ?? "", change });
  return [sheets.length > 1 && labelled("Sheet", sheet), labelled("Header row (0 for none)", header), labelled("Coordinate system (EPSG code)", system)];
}

// A table with each column, its first values, and a menu for what it holds.
function columnTable(sample, menuOf) {
  const line = ({ column, values }, position) => {
    const { choices, isUsed, choose } = menuOf(column);
    const attributes = { id: `column${position}`, "aria-label": `${column} holds`, class: isUsed ? "used" : "" };
    const menu = h("select", { ...attributes, change: (event) => choose(event.target.value) }, choices);
    return [h("strong", {}, column), h("span", { class: "soft sample" }, values.join(" · ")), menu];
  };
  return table(["Column", "First values", "Holds"], sample.map(line));
}

// A choice of field for each column. A field that goes to another column leaves the one that had it.
function fieldTable({ sample, fields, labels }, form, change) {
  const isRare = (field) => labels[field] && !labels[field].usual;
  return columnTable(sample, (column) => {
    const chosen = fields.find((field) => form.columns[field] === column);
    const offered = (some) => options(some.map((field) => [field, labels[field]?.label ?? spaced(field)]), chosen);
    const rareFields = fields.filter(isRare);
    function choose(field) {
      const isReplaced = (other) => form.columns[other] === column || (field === "address" && LINE_PARTS.includes(other));
      const others = Object.keys(form.columns).map((other) => [other, isReplaced(other) ? "" : form.columns[other]]);
      change({ columns: { ...Object.fromEntries(others), ...(field && { [field]: column }) } });
    }
    const choices = [
      h("option", { value: "" }, form.kind === "streets" ? "Not used" : "Only carried along"),
      offered(fields.filter((field) => !isRare(field))),
      rareFields.length > 0 && h("optgroup", { label: "Smaller parts" }, offered(rareFields)),
    ];
    return { choices, isUsed: Boolean(chosen), choose };
  });
}

// For a plain table, a choice of type for each column, and of the one that holds the ids.
function typeTable({ sample, types }, form, change) {
  const foundTypes = new Map(Object.entries(types));
  const chosenTypes = new Map(Object.entries(form.types));
  return columnTable(sample, (column) => {
    const chosen = chosenTypes.get(column) ?? "";
    const found = !chosen && foundTypes.get(column);
    function choose(role) {
      const others = [...chosenTypes].filter(([other, otherRole]) => other !== column && !(role === "id" && otherRole === "id"));
      change({ types: Object.fromEntries(role ? [...others, [column, role]] : others) });
    }
    const choices = options([["", found ? `Found: ${(ROLES[found] ?? found).toLowerCase()}` : "Found for you"], ...Object.entries(ROLES)], chosen);
    return { choices, isUsed: Boolean(chosen), choose };
  });
}
