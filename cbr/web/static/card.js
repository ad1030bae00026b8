// One row with all that is needed to decide it: its columns, the rows that share its doubt, and the choices.

import { keyed, step } from "./keys.js";
import { badge, fill, h, labelled, marked, namedValues, showMap, soft, table, withLinks } from "./parts.js";
import { ask, attempt, withQuery } from "./server.js";
import { chance, count, number } from "./words.js";

const FEW_CHOICES = 3;

// `decide` takes a choice, and whether it is for the whole group. `keys` are the buttons beside the card's own.
// With `confirm`, the card asks whether its first choice is right.
export function card(group, base, { file, scope, decide, confirm, isWhole, keys }) {
  const askFile = (route, body) => ask(withQuery(`/page/${route}`, { file }), { row: group.row, ...body });
  const typed = h("p", { class: "address" });
  const choiceList = h("div");
  const map = h("div");
  const others = h("div");
  const hint = h("p", { class: "soft", role: "status" });
  const searchBox = h("input", { type: "search", autocomplete: "off", keydown: searchKey });
  const whole = h("input", { type: "checkbox", checked: isWhole, "aria-keyshortcuts": "o" });
  const choose = (value) => () => decide(value, group.inputs > 1 && whole.checked);
  let considered;

  // Shows what one choice would make of this row, and of the others in its group.
  async function consider(choice) {
    considered = choice;
    fill(typed, choice ? marked(choice.typed) : group.text);
    if (group.inputs < 2) return;
    const effects = choice ? await askFile("effects", { id: choice.id, scope }) : [];
    if (considered !== choice) return;
    const effectOn = (position) => choice && (effects[position]?.label ?? h("span", { class: "soft" }, "Stays in doubt"));
    const rows = group.others.map((text, position) => [text, effectOn(position)]);
    const unshown = group.inputs - 1 - group.others.length;
    fill(others, table(["Also typed", choice ? `With ${choice.label}` : ""], rows), unshown > 0 && soft(`And ${number(unshown)} more.`));
  }

  function choiceButton(choice, position, areOwn) {
    const about = [!base.target && `id ${choice.id}`, choice.confidence > 0 && chance(choice.confidence)].filter(Boolean);
    const shown = choice.fields.length ? fieldsOf(choice) : marked(choice.listed);
    const label = [h("span", {}, shown), h("span", { class: "soft" }, about.join(" · "))];
    const isAnswer = Boolean(confirm) && areOwn && position === 0;
    const element = isAnswer ? keyed("y", label, confirm, "choice answer") : keyed(String(position + 1), label, choose(choice.id), "choice");
    element.toggleAttribute("data-default", areOwn && group.has_default && position === 0);
    const considerThis = attempt(() => considered !== choice && consider(choice));
    element.addEventListener("focus", considerThis);
    element.addEventListener("mouseenter", considerThis);
    return element;
  }

  function offer(choices) {
    const areOwn = choices === group.choices;
    const ids = choices.map((choice) => choice.id);
    attempt(() => Promise.all([showMap(map, ids, group.place, group.own_point), consider(choices[0])]))();
    const buttons = choices.map((choice, position) => choiceButton(choice, position, areOwn));
    if (confirm && areOwn && buttons.length > 1) buttons.splice(1, 0, soft("If not, is it one of these?"));
    fill(choiceList, buttons.length ? buttons : soft("No candidate. Search for one, or say none."));
  }

  async function search() {
    const text = searchBox.value.trim();
    if (!text) return leaveSearch();
    const found = await askFile("search", { text });
    offer(found);
    hint.textContent = found.length ? "Press ↓ to choose among what was found, or Esc to leave the search." : "";
    // The focus stays in the box, so that more typing decides nothing.
    searchBox.focus();
  }

  function leaveSearch() {
    searchBox.value = "";
    hint.textContent = "";
    offer(group.choices);
    document.querySelector("h1").focus({ preventScroll: true });
  }

  function searchKey(event) {
    if (event.key === "Escape") leaveSearch();
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    choiceList.querySelector("button")?.focus();
  }

  const status = base.statuses[group.status];
  const asTyped = h(
    "div",
    { class: "card" },
    soft(`Row ${number(group.number)}, as typed`),
    base.text_field && typed,
    namedValues(group.cells),
    h("p", {}, badge(group.status, status), " ", (!confirm && group.answer) || status.meaning),
    group.notes.map((note) => soft(withLinks(note))),
  );
  const sharing = [
    group.rows > 1 && h("h2", {}, `${count(group.rows, "row")} share this ${group.doubt ? "doubt" : "input"}`),
    group.inputs > 1 && [
      h("label", { class: "check" }, whole, h("kbd", { "aria-hidden": "true" }, "o"), "A choice, or none, decides them all"),
      others,
      soft("A rule from your choice may reach these rows either way."),
    ],
  ];
  const leave = keyed("escape", "Leave the search", leaveSearch);
  leave.hidden = true;
  const actions = [
    keyed("n", confirm ? "Wrong, and none of these" : "None of these", choose("none")),
    base.can_add && !confirm && keyed("a", "Add as new", choose("new")),
    keyed("/", "Search", () => searchBox.focus()),
    keys,
    leave,
  ];
  const choosing = [
    h("h2", {}, confirm ? "Is this right?" : "Which is meant?"),
    choiceList,
    h("div", { class: "row actions" }, actions),
    h("form", { class: "row", submit: attempt(() => step(search)) }, labelled(base.wording.search, searchBox), h("button", {}, "Find")),
    hint,
  ];
  offer(group.choices);
  // The map goes where there is room for it.
  const hasManyChoices = group.choices.length > FEW_CHOICES;
  return h("div", { class: "review" }, h("div", {}, asTyped, hasManyChoices && map, sharing), h("div", {}, choosing, !hasManyChoices && map));
}

function fieldsOf(choice) {
  const field = ([name, listed, words]) => [h("span", { class: "why" }, name), h("span", {}, listed ? marked(words) : "–")];
  return choice.fields.map((values) => h("span", { class: "field" }, field(values)));
}
