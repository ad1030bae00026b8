// Keyboard shortcuts. Each presses the button that shows it, and those pressed during a step wait for its end.

import { button, h } from "./parts.js";

let isBusy = false;
let waiting = [];

// The second click of a double click would land on the next card.
export function keyed(key, label, work, kind) {
  const element = button([h("kbd", { "aria-hidden": "true" }, key), " ", label], (event) => event.detail < 2 && work(event), kind);
  element.setAttribute("aria-keyshortcuts", key);
  return element;
}

function press(key) {
  const wanted = key === "Enter" ? "[data-default]" : `[aria-keyshortcuts="${CSS.escape(key.toLowerCase())}"]`;
  const pressed = document.querySelector(wanted);
  pressed?.click();
  return Boolean(pressed);
}

function replay(key) {
  const box = document.activeElement;
  if (!box.matches("input[type=search]")) press(key);
  else if (key === "Enter") box.form.requestSubmit();
  else if (key === "Escape" || key === "ArrowDown") box.dispatchEvent(new KeyboardEvent("keydown", { key }));
  else box.value = key === "Backspace" ? box.value.slice(0, -1) : box.value + key;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isOurs = key.length === 1 || ["Enter", "Escape", "Backspace", "ArrowDown"].includes(key);
  if (!isOurs || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (isBusy) waiting.push(key);
  else if (target.matches("input:not([type=checkbox]), select") || (key === "Enter" && target.matches("a, button, summary")) || !press(key)) return;
  event.preventDefault();
});

// Runs one step at a time. After a failed one the waiting keys are dropped, as they were meant for another card.
export async function step(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
  } catch (error) {
    waiting = [];
    throw error;
  } finally {
    isBusy = false;
  }
  while (waiting.length && !isBusy) replay(waiting.shift());
}

addEventListener("hashchange", () => (waiting = []));
