// With no case base yet: take the official list, confirm its columns, and import it.

import { button, dropZone, fill, h, mappingForm, select, soft, title } from "./parts.js";
import { ask, finished, tell, upload } from "./server.js";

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
    const preview = await upload("list", list);
    const form = mappingForm(preview);
    const kind = select({}, [["address", "Addresses"], ["auto", "Other cases"]], "address");
    const target = select({}, [["", "(nothing)"], ...preview.sample.map(({ column }) => [column, column])]);
    const targetLabel = h("label", { hidden: true }, "Column to predict", target);
    kind.addEventListener("change", () => {
      form.element.hidden = kind.value !== "address";
      targetLabel.hidden = kind.value === "address";
    });
    const begin = button("Import", async () => {
      tell();
      const plan = kind.value === "address" ? { columns: form.chosen() } : { target: target.value || null };
      await ask("/page/import", { kind: kind.value, ...plan });
      await watch();
    }, "main");
    const row = h("div", { class: "row" }, h("label", {}, "The list holds", kind), targetLabel, begin);
    fill(below, h("h2", {}, `Check the columns of ${preview.name}`), row, progress, form.element);
    begin.focus();
  }

  fill(
    place,
    title("Start with the official list"),
    soft("Typed addresses will be checked against it. CSV, Excel, Parquet and JSON Lines all work."),
    dropZone("Drop the official list here, or choose it", take),
    fill(below, progress),
  );
  if (state.progress.running) await watch();
}
