// One row with all that is needed to decide it: its columns, the rows that share its doubt, and the choices.

import { keyed, step } from "./keys.js";
import { badge, chance, count, fill, h, labelled, marked, number, showMap, soft, table } from "./parts.js";
import { attempt } from "./server.js";

export function card(group, base, { decide, isWhole, keys, ask, scope }) {
  const status = base.statuses[group.status];
  const typed = h("p", { class: "address" });
  const [list, map, others] = [h("div"), h("div"), h("div")];
  const whole = h("input", { type: "checkbox", checked: isWhole, "aria-keyshortcuts": "o" });
  const choose = (value) => () => decide(value, group.inputs > 1 && whole.checked);
  const back = () => document.querySelector("h1").focus({ preventScroll: true });
  let considered;

  // Shows what one choice would make of this row, and of the others in its group.
  async function consider(choice) {
    considered = choice;
    fill(typed, choice ? marked(choice.typed) : group.text);
    const effects = choice && group.inputs > 1 ? await ask("effects", { id: choice.id, scope }) : [];
    if (considered !== choice || group.inputs < 2) return;
    const becomes = (at) => (!choice ? "" : effects[at]?.label ?? h("span", { class: "soft" }, "Stays in doubt"));
    const hidden = group.inputs - 1 - group.others.length;
    fill(others, table(["Also typed", choice ? `With ${choice.label}` : ""], group.others.map((text, at) => [text, becomes(at)])), hidden > 0 && soft(`And ${number(hidden)} more.`));
  }

  function offer(choices, hasDefault) {
    attempt(() => Promise.all([showMap(map, choices.map(({ id }) => id), group.place), consider(choices[0])]))();
    fill(list, choices.length ? choices.map((choice, at) => {
      const about = [base.target ? null : `id ${choice.id}`, choice.confidence > 0 && chance(choice.confidence)].filter(Boolean).join(" · ");
      const label = [h("span", {}, choice.fields.length ? fields(choice.fields) : marked(choice.listed)), h("span", { class: "soft" }, about)];
      const element = keyed(String(at + 1), label, choose(choice.id), "choice");
      element.toggleAttribute("data-default", hasDefault && at === 0);
      for (const kind of ["focus", "mouseenter"]) element.addEventListener(kind, attempt(() => considered !== choice && consider(choice)));
      return element;
    }) : soft("No candidate. Search for one, or say none."));
  }

  function leaveSearch() {
    box.value = hint.textContent = "";
    offer(group.choices, group.has_default);
    back();
  }

  // The focus stays in the box after a search, so that more typing decides nothing.
  function keydown(event) {
    if (event.key === "Escape") leaveSearch();
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    list.querySelector("button")?.focus();
  }

  const hint = h("p", { class: "soft", role: "status" });
  const box = h("input", { type: "search", autocomplete: "off", keydown });
  const leave = keyed("escape", "Leave the search", leaveSearch);
  leave.hidden = true;
  const submit = attempt(() => step(async () => {
    const text = box.value.trim();
    if (!text) return leaveSearch();
    const found = await ask("search", { text });
    offer(found, false);
    hint.textContent = found.length ? "Press ↓ to choose among what was found, or Esc to leave the search." : "";
    box.focus();
  }));
  offer(group.choices, group.has_default);
  return h(
    "div",
    { class: "review" },
    h(
      "div",
      {},
      h(
        "div",
        { class: "card" },
        soft(`Row ${number(group.number)}, as typed`),
        base.text_field && typed,
        group.cells.length > 0 && h("dl", { class: "cells" }, group.cells.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)))),
        h("p", {}, badge(group.status, status), " ", group.answer ?? status.meaning),
        group.notes.map((note) => soft(note.replaceAll("->", "→"))),
      ),
      group.rows > 1 && h("h2", {}, `${count(group.rows, "row")} share this ${group.doubt ? "doubt" : "input"}`),
      group.inputs > 1 && [h("label", { class: "check" }, whole, h("kbd", { "aria-hidden": "true" }, "o"), "A choice, or none, decides them all"), others, soft("A rule from your choice may reach these rows either way.")],
    ),
    h(
      "div",
      {},
      h("h2", {}, "Which is meant?"),
      list,
      h("div", { class: "row actions" }, keyed("n", "None of these", choose("none")), base.can_add && keyed("a", "Add as new", choose("new")), keyed("/", "Search", () => box.focus()), keys, leave),
      h("form", { class: "row", submit }, labelled(base.wording.search, box), h("button", {}, "Find")),
      hint,
      map,
    ),
  );
}

const fields = (values) => values.map(([name, listed, words]) => h("span", { class: "field" }, h("span", { class: "why" }, name), h("span", {}, listed ? marked(words) : "–")));
