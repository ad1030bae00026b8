// The pairs of cases that are worth a person's answer, one at a time.

import { keyed } from "./keys.js";
import { button, fill, h, link, row, soft, table, title } from "./parts.js";
import { remember, tell } from "./server.js";
import { reviewing } from "./steps.js";
import { chance, count, number } from "./words.js";

export async function pairs(place, _, asked) {
  const scope = { skipped: Boolean(asked.skipped) };
  const { move, undoKey } = reviewing(place, { route: "/page/duplicates/review", name: "pairs", asked: () => ({ scope }), draw });

  function showSkipped(skipped) {
    scope.skipped = skipped;
    tell();
    return move("show");
  }

  function draw({ card: pair, counts }) {
    remember("pairs", scope);
    const otherView = scope.skipped
      ? button("Open pairs", () => showSkipped(false))
      : button(`Skipped pairs (${number(counts.skipped)})`, () => showSkipped(true));
    const top = h("div", { class: "top" }, title(heading(pair, counts.skipped)), h("div", { class: "row filters" }, otherView));
    const back = link("Back to the groups", "duplicates", {}, "button");
    fill(place, top, pair && pairCard(pair, move, scope.skipped ? "Skip again" : "Skip", undoKey()), row(!pair && undoKey(), back));
  }

  function heading(pair, skippedCount) {
    if (pair) return "Are these the same?";
    if (scope.skipped) return "No skipped pair is left";
    return skippedCount ? `Still in doubt: the ${count(skippedCount, "pair")} that you skipped` : "No other pair is in doubt";
  }

  await move("show");
}

// Two cases side by side, with the keys that answer them.
export function pairCard(pair, move, skipLabel, undoKey) {
  const plain = (text) => text.toLowerCase().replace(/[\s.,()-]/g, "");
  const differ = (one, other) => one && other && plain(one) !== plain(other);
  const line = ([name, one, other]) => [h("span", { class: "soft" }, name), one, differ(one, other) ? h("mark", {}, other) : other];
  const answer = (value) => () => move("decide", { stamp: pair.stamp, value });
  const skip = keyed("s", skipLabel, () => move("skip", { stamp: pair.stamp }));
  const sideBySide = table(["", `Case ${pair.id}`, `Case ${pair.other_id}`], pair.values.map(line));
  return [
    h("div", { class: "card" }, sideBySide, soft(`The chance is ${chance(pair.confidence)}.`), soft(pair.reason)),
    h("div", { class: "row actions" }, keyed("y", "Same", answer("same")), keyed("n", "Different", answer("different")), skip, undoKey),
  ];
}
