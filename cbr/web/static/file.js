// A file of typed rows: drop it in, see the counts, and download the results.

import { badge, button, count, dropZone, fill, h, mappingForm, notes, readingForm, soft, spaced, streetsZone, table, title } from "./parts.js";
import { ask, finished, tell, upload } from "./server.js";

export const download = (kind) => button("Download the results", async () => {
  tell("Applying the decisions…");
  if (!(await ask("/page/state")).file.fresh) {
    await ask("/page/answer", {});
    await finished(document.getElementById("news"));
  }
  h("a", { href: "/page/download", download: "" }).click();
  tell("Downloaded, with every decision applied.");
}, kind);

export async function file(place, state, show) {
  const below = h("div");

  async function answer(columns) {
    await ask("/page/answer", { columns });
    fill(below, summary(await finished(below), check));
  }

  async function take(typed) {
    tell();
    await check(await upload("file", typed));
  }

  function check(preview) {
    if (!preview.doubt && Object.keys(preview.mapping).length) return answer(preview.mapping);
    const form = mappingForm(preview);
    const go = button("Use these columns", () => (tell(), answer(form.chosen())), "main");
    fill(below, h("h2", {}, `Choose the columns of ${preview.name}`), notes(preview.notes), readingForm("file", preview, check), form.element, h("div", { class: "row" }, go));
  }

  const { wording } = state.base;
  const streets = state.base.domain === "address" && h(
    "details",
    {},
    h("summary", {}, state.base.streets ? `Street centrelines: ${state.base.streets.toLocaleString("en")}` : "Add street centrelines, to place corners and blocks"),
    streetsZone("Drop street centrelines here, or choose them", show),
  );
  fill(place, title(wording.file), dropZone(`Drop a file of ${wording.rows} here, or choose it`, take), below, streets);
  if (state.progress.running) fill(below, summary(await finished(below), check));
  else if (state.file?.fresh) fill(below, summary(state, check));
  else if (state.file) await answer(null);
}

function summary({ file, base }, check) {
  const rows = Object.entries(base.statuses).map(([name, status]) => [badge(name, status), file.statuses[name] ?? 0, status.meaning]);
  const located = Object.entries(file.located);
  const used = Object.entries(file.columns).filter(([, column]) => column);
  return [
    h("h2", {}, `${file.name}: ${count(file.rows, "row")}`),
    notes(file.notes),
    readingForm("file", file, check),
    soft(`Columns used: ${used.map(([field, column]) => (field === column ? column : `${column} as ${spaced(field)}`)).join(", ")}`),
    h("div", { class: "row" }, button("Review the doubtful rows", () => (location.hash = "review"), "main"), download()),
    Object.keys(file.statuses).length > 0 && table(["Status", "Rows", "Meaning"], rows),
    located.length > 0 && [
      h("h2", {}, "Located rows"),
      soft(located.map(([how, rows]) => `${how}: ${rows.toLocaleString("en")}`).join(" · ")),
      h("img", { class: "map", alt: "Map of the located rows", src: `/page/map?at=${Date.now()}` }),
    ],
    file.reasons.length > 0 && [
      h("h2", {}, "Why rows are not accepted"),
      table(["Reason", "Rows", "Meaning"], file.reasons.map(([reason, ...rest]) => [spaced(reason), ...rest])),
    ],
    file.learned.length > 0 && [h("h2", {}, "Learned from this file"), table(["Kind", "Typed", "Means", "Addresses"], file.learned)],
  ];
}
