// The doubtful rows, one group at a time, from the keyboard. With `row` in the address, that one row.

import { card } from "./card.js";
import { download, openFile } from "./files.js";
import { keyed, step } from "./keys.js";
import { button, count, countedSelect, fill, h, labelled, link, number, row, title } from "./parts.js";
import { keep, stepsOf, takeBack } from "./steps.js";
import { ask, go, remember, tell, withQuery } from "./server.js";

export async function review(place, state, asked) {
  const file = await openFile(place, state, asked.file);
  if (!file) return;
  const open = asked.row === undefined ? null : Number(asked.row);
  const scope = open === null ? { status: asked.status ?? "", reason: asked.reason ?? "", skipped: Boolean(asked.skipped) } : {};
  const askFile = (route, body) => ask(withQuery(`/page/${route}`, { file: file.id }), body);
  const steps = stepsOf(file.id);

  const move = (action, fields = {}) => step(async () => {
    const send = (more) => askFile("review", { action, scope, open, ...more });
    const sent = action === "undo" ? takeBack(file.id, steps, (last) => send({ step: last, open: open === null ? null : last.row })) : send(fields);
    const next = await sent.catch(async (error) => {
      await askFile("review", { action: "show", scope, open }).then(draw, () => fill(place, title("Review"), row(link("Back to the files", "file", {}, "button"))));
      throw error;
    });
    const done = next.step;
    if (done && action !== "undo" && (done.action || done.skipped)) {
      steps.push(done);
      keep(file.id, steps);
    }
    const saved = () => [`Saved: ${done.name}.`, done.settled > 0 && `That settled ${count(done.settled, "other row")}.`, ...done.news].filter(Boolean).join(" ");
    const settled = () => done.settled_lines.map((line) => `\n${line.replace("->", "→")}`).join("");
    const news = !done ? "" : action === "undo" ? `Took back this step: ${done.name}.` : done.skipped ? `${done.name}.` : done.action ? saved() + settled() : done.news.join(" ");
    if (!place.isConnected) return;
    if (open !== null && action === "decide") return go("results", asked, news);
    if (done) tell(news);
    draw(next);
  });

  function undo() {
    if (!steps.length) throw new Error("This tab has no step to undo. Earlier decisions are under Learned.");
    return move("undo");
  }

  const narrow = (changes) => {
    Object.assign(scope, changes);
    tell();
    return move("show");
  };

  function draw({ group, counts }) {
    const undoKey = keyed("u", "Undo", undo);
    undoKey.title = steps.at(-1)?.name ?? "";
    const skip = open === null && !scope.skipped && keyed("s", "Skip", () => move("skip", { row: group.row, stamp: group.stamp }));
    const decide = (value, whole) => move("decide", { row: group.row, value, whole, edition: group.edition, stamp: group.stamp });
    const shown = group && card(group, state.base, { decide, isWhole: open === null, keys: [skip, undoKey], ask: (route, body) => askFile(route, { row: group.row, ...body }), scope });
    if (open !== null) {
      fill(place, title(`Row ${number(group.number)} of ${file.name}`), shown, row(link("Back to the rows", "results", asked, "button")));
    } else {
      remember("review", { file: file.id, ...scope });
      const heading = !group ? "The review is done" : scope.skipped ? `Review: ${count(counts.skipped, "skipped row")} left` : `Review: ${counts.in_scope < counts.open ? `${number(counts.in_scope)} of ` : ""}${count(counts.open, "doubtful row")} left`;
      fill(place, h("div", { class: "top" }, title(group || !(counts.open + counts.skipped) ? heading : "No row is left here"), filters(counts)), shown ?? end(counts, undoKey), row(link(`All rows of ${file.name}`, "results", { file: file.id }, "button"), group && download(file.id)));
    }
    place.querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, 0);
    place.querySelector(".card")?.scrollIntoView({ block: "nearest" });
  }

  const filters = (counts) => h(
    "div",
    { class: "row filters" },
    !scope.skipped && [
      labelled("Status", countedSelect(counts.statuses, scope.status, (status) => narrow({ status }))),
      Object.keys(state.base.reasons).length > 0 && labelled("Reason", countedSelect(counts.reasons, scope.reason, (reason) => narrow({ reason }))),
    ],
    scope.skipped
      ? button(`Open rows (${number(counts.open)})`, () => narrow({ skipped: false }))
      : button(`Skipped rows (${number(counts.skipped)})`, () => narrow({ skipped: true, status: "", reason: "" })),
  );

  function end({ open: others, skipped }, undoKey) {
    const left = [others > 0 && `Still in doubt: ${count(others, "row")}.`, skipped > 0 && `You skipped ${count(skipped, "row")}.`].filter(Boolean);
    return [
      h("p", {}, left.join(" ") || "No doubtful row is left."),
      row(
        download(file.id, others ? "" : "main"),
        others > 0 && button("Go on with the others", () => narrow({ status: "", reason: "", skipped: false }), "main"),
        skipped > 0 && button("Go through the skipped rows", () => narrow({ status: "", reason: "", skipped: true })),
        undoKey,
      ),
    ];
  }

  await move("show");
}
