// Keyboard shortcuts. Each presses the button that shows it, and only on a card that was on screen when it was pressed.

import { button, h } from "./parts.js";

let isBusy = false;
// When the last step ended, on the clock of events.
let readyAt = 0;

export function keyed(key, label, work, kind) {
  const element = button([h("kbd", { "aria-hidden": "true" }, key), " ", label], work, kind);
  element.setAttribute("aria-keyshortcuts", key);
  return element;
}

// Runs one step at a time. What is pressed or clicked meanwhile was meant for a card that is gone, and is dropped.
export async function step(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
  } finally {
    isBusy = false;
    readyAt = performance.now();
  }
}

// Runs a step that decides nothing, such as showing another card, once the present one has ended.
export async function stepInTurn(work) {
  while (isBusy) await new Promise((resume) => setTimeout(resume, 10));
  await step(work);
}

function belongsToControl({ key, target }) {
  if (target.matches("input:not([type=checkbox]), select, textarea")) return true;
  return key === "Enter" && target.matches("a, button, summary, input");
}

addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier || event.repeat || belongsToControl(event)) return;
  if (isBusy || event.timeStamp < readyAt) return;
  const selector = event.key === "Enter" ? "[data-default]" : `[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`;
  const pressed = document.querySelector(selector);
  if (!pressed) return;
  event.preventDefault();
  pressed.click();
});
