// A line of text with the listed cases that it could be the beginning of. Choosing one submits its form.

import { fill, h, labelled } from "./parts.js";
import { attempt, latestOnly, withQuery } from "./server.js";

export function suggesting(label, input) {
  const list = h("ul", { id: "suggestions", role: "listbox", "aria-label": "Suggestions", hidden: true });
  const askSuggestions = latestOnly();
  let isWanted = false;
  let active = -1;

  function show(labels) {
    const option = (text, at) => h("li", { id: `suggestion${at}`, role: "option", mousedown: (event) => (event.preventDefault(), take(text)) }, text);
    fill(list, labels.map(option));
    list.hidden = !labels.length;
    input.ariaExpanded = String(labels.length > 0);
    activate(-1);
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((option, own) => (option.ariaSelected = String(own === at)));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function close() {
    isWanted = false;
    show([]);
  }

  function take(text) {
    input.value = text;
    close();
    input.form.requestSubmit();
  }

  input.addEventListener("input", attempt(async () => {
    isWanted = true;
    const found = await askSuggestions(withQuery("/page/suggest", { text: input.value || " " }));
    if (found && isWanted) show(found.map(({ label: text }) => text));
  }));
  input.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const size = list.children.length;
    if (move && size) activate((Math.max(active, move > 0 ? -1 : 0) + move + size) % size);
    else if (event.key === "Enter" && active >= 0) take(list.children[active].textContent);
    else return ["Enter", "Escape"].includes(event.key) && close();
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  for (const [name, value] of Object.entries({ role: "combobox", maxlength: 500, "aria-controls": list.id, "aria-autocomplete": "list", "aria-expanded": false })) input.setAttribute(name, value);
  return h("div", { class: "suggesting" }, labelled(label, input), list);
}
