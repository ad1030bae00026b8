// The typed files, side by side until they are removed.

import { button, dropZone, fill, h, labelled, link, named, row, select, soft, table, title } from "./parts.js";
import { ask, finished, go, tell, upload, withQuery } from "./server.js";
import { count, number } from "./words.js";

export function files(place, { base, files: all }) {
  async function take(typed) {
    tell();
    const { id, doubt, mapping } = await upload("file", typed);
    go(doubt || !Object.keys(mapping).length ? "columns" : "results", { file: id });
  }

  function listed(file) {
    const accepted = Object.entries(file.statuses).reduce((sum, [name, rows]) => sum + (base.statuses[name]?.accepted ? rows : 0), 0);
    const about = file.answered_at ? `${count(file.rows, "row")}, ${number(accepted)} accepted${file.fresh ? "" : " when last opened"}` : "Not answered yet";
    const added = file.added ? new Date(file.added * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }) : "";
    return [link(file.name, "results", { file: file.id }), about, added, remover(file)];
  }

  fill(
    place,
    title(base.wording.file),
    dropZone(`Drop a file of ${base.wording.rows} here, or choose it`, take),
    all.length > 0 ? [h("h2", {}, "Your files"), table(["File", "Rows", "Added", ""], all.map(listed))] : soft("CSV, Excel, Parquet and JSON all work. The file stays on this computer."),
  );
}

function remover(file) {
  const holder = h("div");
  const remove = async () => {
    await ask(withQuery("/page/remove/file", { file: file.id }), {});
    go("file", {}, `Removed ${file.name} and its results. Your decisions stay.`);
  };
  const offer = () => fill(holder, named(button("Remove", confirm, "small"), `Remove ${file.name}`));
  function confirm() {
    fill(holder, row(button("Yes, remove it", remove, "small danger"), button("Keep it", () => offer().firstChild.focus(), "small")));
    holder.querySelector("button").focus();
  }
  return offer();
}

// Returns the file that the address names, or else the last one of this tab, once its answers are at hand.
export async function openFile(place, { files: all }, asked) {
  const file = all.find(({ id }) => id === (asked ?? sessionStorage.getItem("file"))) ?? (!asked && all[0]);
  if (!file) {
    fill(place, title(asked ? "That file has been removed" : "There is no file yet"), h("p", {}, link("Drop one in", "file"), " first."));
    return null;
  }
  sessionStorage.setItem("file", file.id);
  if (file.open) return file;
  const progress = h("div");
  fill(place, title(file.name), progress, row(link("Change the sheet or the columns", "columns", { file: file.id })));
  await ask(withQuery("/page/answer", { file: file.id }), {});
  await finished(progress);
  return place.isConnected ? file : null;
}

const downloadChoices = (file) => JSON.parse(sessionStorage.getItem(`download ${file}`) ?? "{}");

export const download = (file, kind) => button("Download the results", async () => {
  await ask(withQuery("/page/write", { file }), downloadChoices(file));
  const { notes } = await finished(document.getElementById("news"));
  h("a", { href: withQuery("/page/download", { file }), download: "" }).click();
  tell(["Downloaded, with every stored decision applied.", ...notes].join("\n"));
}, kind);

// The format of a file's download, and whether it has all of the list's columns. They hold for this tab.
export function downloadOptions(file, isLocated) {
  const chosen = downloadChoices(file);
  const formats = [["", "Your file, with columns added"], [".xlsx", "Excel"], [".csv", "CSV"]];
  if (isLocated) formats.push([".geojson", "GeoJSON"], [".gpkg", "GeoPackage"], [".zip", "Zipped shapefile"]);
  const change = () => sessionStorage.setItem(`download ${file}`, JSON.stringify({ suffix: format.value, keeps_all: keepsAll.checked }));
  const format = select({ change }, formats, chosen.suffix);
  const keepsAll = h("input", { type: "checkbox", checked: Boolean(chosen.keeps_all), change });
  return h(
    "details",
    { open: Boolean(chosen.suffix || chosen.keeps_all) },
    h("summary", {}, "Format and columns of the results"),
    h("div", { class: "row fields" }, labelled("Format", format)),
    h("label", { class: "check" }, keepsAll, "Add all of the list's columns"),
  );
}
