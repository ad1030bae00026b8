// Checking a random sample of a file's accepted rows, or of the merged cases, and what that shows of all of them.

import { card } from "./card.js";
import { openFile } from "./files.js";
import { keyed } from "./keys.js";
import { pairCard } from "./pairs.js";
import { button, fill, h, labelled, link, row, title } from "./parts.js";
import { ask, attempt, go, remember, tell, withQuery } from "./server.js";
import { reviewing } from "./steps.js";
import { count, inWords, number } from "./words.js";

const USUAL_SIZE = 300;

export async function check(place, state, asked) {
  const file = await openFile(place, state, asked.file);
  if (!file) return;
  const wanted = { size: sizeIn(asked), repair: "" };
  let offeredRepair = "";
  const { move, undoKey } = reviewing(place, {
    route: withQuery("/page/check", { file: file.id }),
    name: `check ${file.id}`,
    asked: () => wanted,
    draw,
  });

  function change(changes) {
    Object.assign(wanted, changes);
    offeredRepair = "";
    tell();
    return move("show");
  }

  async function useThreshold(accept) {
    await ask(withQuery("/page/answer", { file: file.id }), { columns: file.columns, level: file.level, accept });
    go("results", { file: file.id }, `Rows are now accepted from a confidence of ${accept}.`);
  }

  function cardOf(group) {
    const shown = { row: group.row, stamp: group.stamp };
    return card(group, state.base, {
      file: file.id,
      confirm: () => move("confirm", shown),
      decide: (value) => move("decide", { ...shown, value, edition: group.edition }),
      isWhole: false,
      keys: [keyed("s", "Cannot tell", () => move("skip", shown)), undoKey()],
    });
  }

  function draw({ card: group, counts, step }) {
    remember("check", { file: file.id, size: wanted.size });
    if (step?.repair && !wanted.repair) offeredRepair = step.repair;
    const allRows = link(`All rows of ${file.name}`, "results", { file: file.id }, "button");
    if (wanted.repair) {
      const heading = title(`${count(counts.with_repair, "row")} left with this repair`);
      const back = keyed("r", "Back to the sample", () => change({ repair: "" }));
      fill(place, heading, h("p", {}, inWords(wanted.repair)), group && cardOf(group), row(back, !group && undoKey(), allRows));
      return;
    }
    const offer = offeredRepair && row(keyed("r", "Go through the rows with the same repair", () => change({ repair: offeredRepair })));
    const top = findings(counts, wanted.size, { isDone: !group, resize: (size) => change({ size }), useThreshold });
    fill(place, top, offer, group && cardOf(group), row(!group && undoKey(), allRows));
  }

  await move("show");
}

export async function checkMerged(place, _, asked) {
  const wanted = { size: sizeIn(asked) };
  const { move, undoKey } = reviewing(place, { route: "/page/duplicates/check", name: "merged", asked: () => wanted, draw });

  function resize(size) {
    wanted.size = size;
    return move("show");
  }

  function draw({ card: pair, counts }) {
    async function useThreshold(accept) {
      await ask("/page/duplicates/rule", { ...counts.rule, accept });
      go("duplicates", {}, `Cases are now merged from a chance of ${accept}.`);
    }
    remember("merged", wanted);
    const top = findings(counts, wanted.size, { isDone: !pair, resize, useThreshold });
    const back = link("Back to the groups", "duplicates", {}, "button");
    fill(place, top, pair && [h("h2", {}, "Are these the same?"), pairCard(pair, move, "Cannot tell", undoKey())], row(!pair && undoKey(), back));
  }

  await move("show");
}

const sizeIn = (asked) => Math.max(Math.trunc(asked.size), 1) || USUAL_SIZE;

// How far the check has come, what it shows, and the size of the sample.
function findings({ checked, total, sentence, threshold }, size, { isDone, resize, useThreshold }) {
  if (!total) return title("Nothing is accepted, so there is nothing to check");
  const sizeBox = h("input", { id: "size-of-sample", type: "number", min: 1, value: size });
  sizeBox.addEventListener("change", attempt(() => resize(sizeIn({ size: sizeBox.value }))));
  const heading = isDone ? "The sample is checked" : `Check a sample: ${number(checked)} of ${number(Math.min(size, total))}`;
  const invitation = "They are drawn at random, the less sure ones more often. You can stop, and go on later.";
  return [
    h("div", { class: "top" }, title(heading), h("div", { class: "row filters" }, labelled("Size of the sample", sizeBox))),
    h("p", { class: isDone ? "finding" : "soft" }, sentence ?? invitation),
    threshold && (isDone || threshold.accept) && h("p", {}, threshold.sentence, " ", threshold.accept && button("Use this threshold", () => useThreshold(threshold.accept), "small")),
  ];
}
