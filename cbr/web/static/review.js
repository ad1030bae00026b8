// The doubtful rows, one group at a time, from the keyboard.

import { download } from "./file.js";
import { badge, button, chance, count, fill, h, showMap, soft, title } from "./parts.js";
import { ask, attempt, finished, tell } from "./server.js";

const marked = (words) => words.map(([word, differs]) => [differs ? h("mark", {}, word) : word, " "]);

// Each shortcut presses the button that shows it.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, select")) return;
  const key = event.key === "Enter" && !event.target.matches("a, button") ? "1" : event.key.toLowerCase();
  const pressed = [...document.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.getAttribute("aria-keyshortcuts") === key);
  if (!pressed) return;
  event.preventDefault();
  pressed.click();
});

export function keyed(key, label, work, kind) {
  const element = button([h("kbd", { "aria-hidden": "true" }, key), " ", label], work, kind);
  element.setAttribute("aria-keyshortcuts", key);
  return element;
}

export async function review(place, state) {
  if (!state.file) return fill(place, title("Review"), h("p", {}, "There is no file yet. ", h("a", { href: "#file" }, "Drop one in"), " first."));
  let isBusy = false;

  // A key pressed twice must not decide a row that was never shown.
  async function move(action, fields = {}, news = "") {
    if (isBusy) return;
    isBusy = true;
    try {
      const next = await ask("/page/review", { action, ...fields });
      if (!place.isConnected) return;
      tell(next.settled === null ? news : `Saved. That settled ${count(next.settled, "other row")}.`);
      const undo = keyed("u", "Undo", () => move("undo", {}, "Took back the last decision."));
      fill(place, next.group ? doubt(next, undo) : end(next, undo));
      place.querySelector("h1").focus({ preventScroll: true });
    } finally {
      isBusy = false;
    }
  }

  function doubt({ group, rows_left }, undo) {
    const status = state.base.statuses[group.status];
    const decide = (value) => () => move("decide", { key: group.key, value, edition: group.edition });
    const typed = h("p", { class: "address" });
    const list = h("div");
    const map = h("div");

    function offer(choices) {
      attempt(() => showMap(map, choices.map(({ id }) => id), group.place))();
      fill(typed, choices.length ? marked(choices[0].typed) : group.text);
      fill(list, choices.length ? choices.slice(0, 9).map((choice, at) => {
        const about = [choice.id, choice.confidence !== null && chance(choice.confidence)].filter(Boolean).join(" · ");
        const label = [h("span", {}, marked(choice.listed)), h("span", { class: "soft" }, about)];
        const element = keyed(String(at + 1), label, decide(choice.id), "choice");
        for (const kind of ["focus", "mouseenter"]) element.addEventListener(kind, () => fill(typed, marked(choice.typed)));
        return element;
      }) : soft("No candidate. Search for one, or say none."));
    }

    const back = () => place.querySelector("h1").focus({ preventScroll: true });
    const box = h("input", { type: "search", autocomplete: "off", keydown: (event) => event.key === "Escape" && (offer(group.choices), back()) });
    const submit = attempt(async () => {
      offer(box.value.trim() ? await ask("/page/search", { text: box.value, typed: group.text }) : group.choices);
      back();
    });
    offer(group.choices);
    return [
      title(`Review: ${count(rows_left, "doubtful row")} left`),
      h(
        "div",
        { class: "card" },
        soft(group.rows > 1 ? `Typed. ${count(group.rows, "row")} share this doubt.` : "Typed"),
        typed,
        h("p", {}, badge(group.status, status), " ", status.meaning),
        group.notes.length > 0 && group.notes.map((note) => soft(note)),
        group.others.length > 0 && soft(`Also: ${group.others.join(" · ")}`),
      ),
      h("h2", {}, "Which is meant?"),
      list,
      h(
        "div",
        { class: "row" },
        keyed("n", "None of these", decide("none")),
        state.base.can_add && keyed("a", "Add as new", decide("new")),
        keyed("/", "Search", () => box.focus()),
        keyed("s", "Skip", () => move("skip", { key: group.doubt }, "Skipped.")),
        undo,
      ),
      h("form", { class: "row", submit }, h("label", {}, state.base.wording.search, box), h("button", {}, "Find")),
      map,
      h("div", { class: "row" }, download()),
    ];
  }

  const end = ({ rows_left }, undo) => [
    title("The review is done"),
    h("p", {}, rows_left ? `You skipped ${count(rows_left, "row")}.` : "No doubtful row is left."),
    h("div", { class: "row" }, download("main"), rows_left > 0 && button("Go through the skipped rows", () => move("unskip")), undo),
  ];

  if (state.progress.running) await finished(place);
  fill(place, title("Review"), soft("Finding the doubtful rows…"));
  await move("show");
}
