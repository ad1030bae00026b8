// The list: which one is loaded, and importing the first or another, with its changes shown beforehand.

import { fileForm } from "./columns.js";
import { button, dropZone, figure, fill, h, labelled, notes, recordTable, row, select, soft, table, title } from "./parts.js";
import { ask, finished, go, tell, upload, withQuery } from "./server.js";
import { count, inWords, number, spaced } from "./words.js";

const KINDS = { address: "Addresses", records: "Any other table", streets: "Street centrelines" };
const MOST_STALE = 20;

export async function list(place, state) {
  const { base } = state;
  if (state.has_list_upload) return listForm(place, state);
  const listZone = (label) => dropZone(label, async (file) => (await upload("list", file), go("list")));
  const streetsZone = dropZone("Drop street centrelines here, or choose them", async (file) => (await upload("list", file, true), go("list")));
  if (!base) {
    return fill(
      place,
      title("Start with the official list"),
      soft("Typed addresses will be checked against it. Any other table of past cases works too. Nothing leaves this computer."),
      listZone("Drop the official list here, or choose it"),
      soft("CSV, Excel, Parquet, GeoJSON, a GeoPackage and a zipped shapefile all work."),
      h("h2", {}, "No list? Start with street centrelines"),
      soft("Rows are then placed on the map, but none is accepted."),
      streetsZone,
    );
  }
  const { source, rows, earlier } = await ask("/page/list");
  const back = ([name, listed]) => button(`Go back to ${listed ? `${listed} (${name})` : name}`, async () => {
    await ask(withQuery("/page/earlier-list", { name }), {});
    go("list", {}, `The earlier list is back, with its decisions. The other is now kept in ${name}.`);
  });
  fill(
    place,
    title("The list"),
    h("p", {}, base.cases ? [source && [h("strong", {}, source), ": "], `${count(base.cases, "case")}. The first are:`] : "No list is loaded."),
    recordTable(rows),
    Object.keys(earlier).length > 0 && [h("h2", {}, "Earlier lists"), row(Object.entries(earlier).map(back))],
    h("h2", {}, base.cases ? "Replace the list" : "Add a list"),
    soft("You will see the changes first. Your decisions follow their cases, and Learned can undo it."),
    listZone(`Drop ${base.cases ? "another" : "the official"} list here, or choose it`),
    base.domain === "address" && [
      h("h2", {}, "Street centrelines"),
      soft(base.streets ? `Loaded: ${count(base.streets, "line")}. Another file takes their place.` : "With these, corners and blocks get a place too."),
      streetsZone,
      areas(base),
    ],
  );
}

function areas(base) {
  async function take(file) {
    const imported = await upload("areas", file);
    go("list", {}, imported.notes.join("\n"));
  }
  const layers = Object.entries(base.areas).map(([name, layer]) => [name, layer.count, layer.fields.join(", ")]);
  return [
    h("h2", {}, "Areas"),
    soft("With wards, precincts or school zones, each located row gets its own. A file takes the place of a layer of its name."),
    layers.length > 0 && table(["Layer", "Areas", "Fields"], layers),
    dropZone("Drop areas here, or choose them", take),
  ];
}

async function listForm(place, { base, domains }) {
  // The stamp of the upload that this tab has shown. Another tab may put its own in that one's place.
  let file = null;

  const cancel = () => button("Cancel", async () => {
    await ask(withQuery("/page/remove/list", { file }), {}).catch(showPresentList);
    go("list");
  });

  function showPresentList(error) {
    if (error.status === 400) go("list", {}, "", error.message);
    throw error;
  }

  async function run(how, form) {
    const progress = h("div");
    tell();
    await ask(withQuery("/page/import", { how, file }), form).catch(showPresentList);
    place.querySelector(".foot").replaceChildren(progress);
    return finished(progress).catch(async (error) => {
      await listForm(place, { base, domains });
      throw error;
    });
  }

  const store = (how, form) => async () => {
    const ended = await run(how, form);
    go(form.kind === "records" ? "lookup" : "file", {}, ended.notes.join("\n"));
  };

  function confirm(heading, shown, next) {
    fill(place, title(heading), shown, h("div", { class: "row foot" }, next, button("Back to the columns", () => go("list")), cancel()));
    place.querySelector("h1").focus();
  }

  // Returns the label and the work of the form's main button.
  function next(name, form) {
    if (!base || form.kind === "streets") return { label: "Import", work: store("first", form) };
    const again = (kind) => button("Start again with this list", store("again", form), kind);
    const kept = `Starting again leaves out ${whatStartingAgainLeaves(base, form.kind)}. They are kept with the present list, in a file beside this one.`;

    async function showChanges() {
      if (form.kind !== (base.domain ?? "records")) return confirm(`${name} holds another kind of case`, h("p", {}, kept), again("main"));
      const { result } = await run("compare", form);
      const otherTarget = `The column to predict would be ${form.target ?? "none"}, where it is now ${base.target ?? "none"}.`;
      const shown = [changes(result), form.target !== base.target && h("p", {}, otherTarget), result.warning && soft(kept)];
      const replace = button("Replace the list", store("replace", form), result.warning ? "danger" : "main");
      confirm(`What ${name} would change`, shown, [replace, result.warning && again()]);
    }
    return { label: "Show the changes", work: showChanges };
  }

  await fileForm(place, "list", null, (preview, form, change) => {
    file = preview.id;
    const choice = (label, name, choices, also = {}) => labelled(label, select({ id: name, change: ({ target }) => change({ [name]: target.value || null, ...also }) }, choices, form[name] ?? ""));
    // Until she chooses a column herself, the import finds them in the whole list, and not in its first rows.
    const chosen = { columns: preview.form.columns };
    const text = (label, name) => labelled(label, h("input", { id: name, value: form[name] ?? "", change: ({ target }) => change({ [name]: target.value || null, ...chosen }) }));
    const found = ["", "Found for you"];
    return {
      heading: `Check the columns of ${preview.name}`,
      hasPlaces: ["address", "streets"].includes(form.kind),
      before: choice("The list holds", "kind", [...domains, ...(!base || base.domain === "address" ? ["streets"] : [])].map((name) => [name, KINDS[name] ?? spaced(name)]), { columns: null, types: {}, target: null, city: null, state: null }),
      more: form.kind === "address" ? row(text("Town, for rows that name none", "city"), text("State, for rows that name none", "state")) : !preview.fields.length && row(
        choice("Column to predict", "target", [["", "None"], ...preview.sample.map(({ column }) => [column, column])]),
        choice("Decimal mark", "decimal", [found, [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]]),
        choice("Dates", "date_format", [found, ["%m/%d/%Y", "Month first: 12/31/2024"], ["%d/%m/%Y", "Day first: 31/12/2024"]]),
      ),
      shown: preview.rows.length > 0 && [h("h2", {}, `The first ${form.kind === "streets" ? "lines" : "cases"}, as they will be stored`), recordTable(preview.rows)],
      next: next(preview.name, { ...form, ...chosen }),
      back: cancel(),
    };
  });
}

// Only a base of addresses can take over the centrelines and areas.
function whatStartingAgainLeaves(base, kind) {
  const hasLayers = base.streets > 0 || Object.keys(base.areas).length > 0;
  if (hasLayers && kind !== base.domain) return "your decisions, your rules, and the street centrelines and areas";
  return base?.domain === "address" ? "your decisions and rules" : "your decisions and the present schema";
}

function changes({ before, after, counts, examples, own, dropped, stale, warning, notes: said }) {
  const kept = Object.entries(own).filter(([kind, cases]) => cases && kind !== "listed").map(([kind, cases]) => `${number(cases)} ${kind}`);
  const some = Object.entries(examples).flatMap(([kind, cases]) => cases.map(([id, line]) => [kind, id, inWords(line)]));
  return [
    warning && h("p", { class: "doubt-note" }, warning),
    h("p", {}, `From ${count(before, "case")} to ${number(after)}. Nothing has been changed yet.`),
    h("dl", { class: "figures" }, Object.entries(counts).map(([kind, cases]) => figure(cases, kind))),
    notes([
      ...said,
      dropped.length > 0 && `The new list has no values in these columns, which had some: ${dropped.join(", ")}.`,
      kept.length > 0 && `Your own changes to the cases stay: ${kept.join(", ")}.`,
    ].filter(Boolean)),
    some.length > 0 && [h("h2", {}, "For example"), table(["Change", "Id", "Case"], some)],
    stale.length > 0 && [h("h2", {}, `${count(stale.length, "decision")} would no longer apply`), table(["Typed", "Why"], stale.slice(0, MOST_STALE).map(({ input, why }) => [input, why]))],
  ];
}
