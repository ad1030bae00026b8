// With no case base yet: take the official list, confirm its columns, and import it.

import { button, dropZone, fill, h, mappingForm, notes, readingForm, select, soft, spaced, streetsZone, title } from "./parts.js";
import { ask, attempt, finished, tell, upload } from "./server.js";

const KINDS = { address: "Addresses", records: "Other cases" };

export async function start(place, state, show) {
  const below = h("div");
  const progress = h("div");

  async function watch() {
    const ended = await finished(progress);
    history.replaceState(null, "", "#file");
    await show(ended.progress.notes.join("\n"));
  }

  async function take(list) {
    tell();
    check(await upload("list", list));
  }

  function check(preview) {
    let form = mappingForm(preview);
    const columns = h("div", {}, form.element);
    const kind = select({}, state.domains.map((name) => [name, KINDS[name] ?? spaced(name)]));
    const target = select({}, [["", "(nothing)"], ...preview.sample.map(({ column }) => [column, column])]);
    const targetLabel = h("label", { hidden: true }, "Column to predict", target);
    // A kind with no fields of its own takes them from the list, and may predict one.
    kind.addEventListener("change", attempt(async () => {
      const next = await ask("/page/preview", { kind: kind.value });
      form = next.fields.length > 0 && mappingForm(next);
      fill(columns, form && form.element);
      targetLabel.hidden = Boolean(form);
    }));
    const begin = button("Import", async () => {
      tell();
      const plan = form ? { columns: form.chosen() } : { target: target.value || null };
      await ask("/page/import", { kind: kind.value, ...plan });
      await watch();
    }, "main");
    const row = h("div", { class: "row" }, h("label", {}, "The list holds", kind), targetLabel, begin);
    fill(below, h("h2", {}, `Check the columns of ${preview.name}`), notes(preview.notes), readingForm("list", preview, check), row, progress, columns);
    begin.focus();
  }

  fill(
    place,
    title("Start with the official list"),
    soft("Typed addresses will be checked against it. CSV, Excel, Parquet, GeoJSON, a GeoPackage and a zipped shapefile all work."),
    dropZone("Drop the official list here, or choose it", take),
    fill(below, progress),
    h("details", {}, h("summary", {}, "No list? Start with street centrelines"), streetsZone("Drop street centrelines here, or choose them", show)),
  );
  if (state.progress.running) await watch();
}
