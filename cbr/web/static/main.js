// Shows the view that the address names, so that a reload keeps the user's place.

import { check, checkMerged } from "./check.js";
import { columns } from "./columns.js";
import { duplicates } from "./duplicates.js";
import { files } from "./files.js";
import { learned } from "./learned.js";
import { list } from "./list.js";
import { lookup } from "./lookup.js";
import { pairs } from "./pairs.js";
import { h } from "./parts.js";
import { results } from "./results.js";
import { review } from "./review.js";
import { ask, attempt, finished, takeAddress, takeNotices, tell } from "./server.js";
import { count } from "./words.js";

const VIEWS = { file: files, results, columns, review, check, lookup, duplicates, pairs, merged: checkMerged, learned, list };
// The link that is marked for a view that has none of its own.
const UNDER = { results: "file", columns: "file", check: "review", pairs: "duplicates", merged: "duplicates" };
let latest = 0;

async function show() {
  const turn = ++latest;
  let state = await ask("/page/state");
  if (turn !== latest) return;
  const [asked, query] = takeAddress().slice(1).split("?");
  const usual = state.base?.text_field ? "file" : "lookup";
  const name = !state.base ? "list" : Object.hasOwn(VIEWS, asked) ? asked : usual;
  const place = h("div");
  document.querySelector("nav").hidden = !state.base;
  document.querySelector('nav [href="#duplicates"]').hidden = !state.base?.can_prune;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${UNDER[name] ?? name}` ? "page" : null;
  document.getElementById("size").textContent = state.base ? count(state.base.cases, "case") : "";
  document.getElementById("view").replaceChildren(place);
  tell(...takeNotices());
  scrollTo(0, 0);
  if (state.progress.running && !["lookup", "learned"].includes(name)) {
    await finished(place);
    if (!state.base) return show();
    state = await ask("/page/state");
  }
  await VIEWS[name](place, state, Object.fromEntries(new URLSearchParams(query)));
  if (place.isConnected && !place.contains(document.activeElement)) place.querySelector("h1")?.focus({ preventScroll: true });
}

document.getElementById("dismiss").addEventListener("click", () => tell());
addEventListener("hashchange", attempt(show));
// A file dropped beside the drop zone must not replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
attempt(show)();
