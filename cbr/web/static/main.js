// Shows the view that the address names, so that a reload keeps the user's place.

import { duplicates } from "./duplicates.js";
import { file } from "./file.js";
import { learned } from "./learned.js";
import { lookup } from "./lookup.js";
import { count, h } from "./parts.js";
import { review } from "./review.js";
import { ask, attempt, tell } from "./server.js";
import { start } from "./start.js";

const views = { lookup, file, review, duplicates, learned };
let latest = 0;

async function show(news = "") {
  const turn = ++latest;
  const state = await ask("/page/state");
  if (turn !== latest) return;
  const name = Object.hasOwn(views, location.hash.slice(1)) ? location.hash.slice(1) : "lookup";
  const place = h("div");
  document.querySelector("nav").hidden = !state.base;
  document.querySelector('nav [href="#file"]').textContent = state.base?.wording.file ?? "";
  document.querySelector('nav [href="#duplicates"]').hidden = !state.base?.can_prune;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.getElementById("size").textContent = state.base ? count(state.base.cases, "case") : "";
  document.getElementById("view").replaceChildren(place);
  tell(news);
  await (state.base ? views[name] : start)(place, state, show);
}

addEventListener("hashchange", attempt(() => show()));
// A file dropped beside the drop zone must not replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
attempt(() => show())();
