// The doubtful rows, one group at a time, from the keyboard. With `row` in the address, that one row.

import { card } from "./card.js";
import { download, openFile } from "./files.js";
import { keyed } from "./keys.js";
import { button, countedSelect, fill, h, labelled, link, row, title } from "./parts.js";
import { go, remember, tell, withQuery } from "./server.js";
import { reviewing } from "./steps.js";
import { count, number } from "./words.js";

const ALL_OPEN = { status: "", reason: "", skipped: false };
const ALL_SKIPPED = { ...ALL_OPEN, skipped: true };

export async function review(place, state, asked) {
  const file = await openFile(place, state, asked.file);
  if (!file) return;
  const isOneRow = asked.row !== undefined;
  const scope = isOneRow ? {} : { status: asked.status ?? "", reason: asked.reason ?? "", skipped: Boolean(asked.skipped) };

  const { move, undoKey } = reviewing(place, {
    route: withQuery("/page/review", { file: file.id }),
    name: file.id,
    asked: () => ({ scope, open: isOneRow ? Number(asked.row) : null }),
    draw: isOneRow ? drawOneRow : drawQueue,
    leave(action, news) {
      const isDone = isOneRow && action === "decide";
      if (isDone) go("results", asked, news);
      return isDone;
    },
  });

  function narrow(changes) {
    Object.assign(scope, changes);
    tell();
    return move("show");
  }

  function cardOf(group) {
    const shown = { row: group.row, stamp: group.stamp };
    const skip = !isOneRow && keyed("s", scope.skipped ? "Skip again" : "Skip", () => move("skip", shown));
    const decide = (value, whole) => move("decide", { ...shown, value, whole, edition: group.edition });
    return card(group, state.base, { file: file.id, scope, decide, isWhole: !isOneRow, keys: [skip, undoKey()] });
  }

  function drawOneRow({ card: group }) {
    const back = link("Back to the rows", "results", asked, "button");
    fill(place, title(`Row ${number(group.number)} of ${file.name}`), cardOf(group), row(back));
  }

  function drawQueue({ card: group, counts }) {
    remember("review", { file: file.id, ...scope });
    const top = h("div", { class: "top" }, title(heading(group, counts)), filters(counts));
    const allRows = link(`All rows of ${file.name}`, "results", { file: file.id }, "button");
    fill(place, top, group ? cardOf(group) : end(counts), row(allRows, group && download(file.id)));
  }

  function heading(group, counts) {
    if (!group) return counts.open + counts.skipped ? "No row is left here" : "The review is done";
    if (scope.skipped) return `Review: ${count(counts.skipped, "skipped row")} left`;
    const narrowed = counts.in_scope < counts.open ? `${number(counts.in_scope)} of ` : "";
    return `Review: ${narrowed}${count(counts.open, "doubtful row")} left`;
  }

  function filters(counts) {
    const bar = h("div", { class: "row filters" });
    if (scope.skipped) return fill(bar, button(`Open rows (${number(counts.open)})`, () => narrow(ALL_OPEN)));
    const hasReasons = Object.keys(state.base.reasons).length > 0;
    return fill(
      bar,
      labelled("Status", countedSelect("status", counts.statuses, scope.status, (status) => narrow({ status }))),
      hasReasons && labelled("Reason", countedSelect("reason", counts.reasons, scope.reason, (reason) => narrow({ reason }))),
      button(`Skipped rows (${number(counts.skipped)})`, () => narrow(ALL_SKIPPED)),
    );
  }

  function end({ open, skipped }) {
    const left = [open > 0 && `Still in doubt: ${count(open, "row")}.`, skipped > 0 && `You skipped ${count(skipped, "row")}.`];
    return [
      h("p", {}, left.filter(Boolean).join(" ") || "No doubtful row is left."),
      row(
        download(file.id, open ? "" : "main"),
        open > 0 && button("Go on with the others", () => narrow(ALL_OPEN), "main"),
        skipped > 0 && button("Go through the skipped rows", () => narrow(ALL_SKIPPED)),
        link("Check a sample", "check", { file: file.id }, "button"),
        undoKey(),
      ),
    ];
  }

  await move("show");
}
