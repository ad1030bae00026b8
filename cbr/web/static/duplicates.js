// The cases that are one entity, and the pairs that are worth a person's answer.

import { keyed, step } from "./keys.js";
import { button, chance, count, fill, h, labelled, notes, number, select, soft, table, title } from "./parts.js";
import { ask, attempt, tell } from "./server.js";

const SAID = { same: "Saved as the same.", different: "Saved as different.", skip: "Skipped.", undo: "Took back the last step." };

export async function duplicates(place) {
  async function groups() {
    fill(place, title("Duplicates"), soft("Comparing the cases…"));
    const found = await ask("/page/duplicates");
    const rows = found.rows.map((row) => [row.cbr_entity, ...found.columns.map((name) => String(row[name] ?? "")), chance(row.cbr_confidence)]);
    const download = (kind, label) => button(label, () => h("a", { href: `/page/duplicates/${kind}.xlsx`, download: "" }).click());
    fill(
      place,
      title("Duplicates"),
      h("p", {}, `${count(found.cases, "case")} seem to be ${found.entities.toLocaleString("en")} entities, ${found.with_duplicates.toLocaleString("en")} of them with duplicates. Nothing is deleted.`),
      found.held > 0 && h("p", {}, `${number(found.held)} look like others, and are held apart for you to check.`),
      notes(found.notes),
      ruleForm(found),
      h("div", { class: "row" }, button("Check the doubtful pairs", () => move("show"), "main"), download("groups", "Download the groups"), download("merged", "Download one row for each")),
      rows.length > 0 && [h("h2", {}, "The first groups"), table(["Entity", ...found.columns, "Confidence"], rows)],
    );
    place.querySelector("h1").focus();
  }

  function ruleForm({ rule, columns }) {
    const level = select({}, [["person", "Person or thing"], ["household", "Household"]], rule.level);
    const accept = h("input", { type: "number", min: 50, max: 100, step: "any", required: "", value: rule.accept * 100 });
    const boxes = columns.slice(1).map((name) => h("input", { type: "checkbox", value: name, checked: rule.agree.includes(name) }));
    const submit = attempt(async (event) => {
      event.preventDefault();
      const agree = boxes.filter((box) => box.checked).map((box) => box.value);
      await ask("/page/duplicates/rule", { level: level.value, accept: accept.value / 100, agree });
      await groups();
    });
    const isChanged = rule.level !== "person" || rule.accept !== 0.5 || rule.agree.length > 0;
    return h("details", { open: isChanged }, h("summary", {}, "What counts as a duplicate"), h(
      "form",
      { submit },
      h("div", { class: "row" }, labelled("One entity is a", level), labelled("Least chance, in percent", accept)),
      h("fieldset", { class: "row" }, h("legend", {}, "Columns that must agree"), boxes.map((box) => h("label", {}, box, box.value))),
      h("button", {}, "Group again"),
    ));
  }

  const move = (action, { id, other_id } = {}) => step(async () => {
    const pair = await ask("/page/duplicates/review", { action, id, other_id });
    tell(SAID[action]);
    const others = [keyed("u", "Undo", () => move("undo")), button("Back to the groups", groups)];
    fill(place, pair ? question(pair, others) : [title("No other pair is in doubt"), h("div", { class: "row" }, others)]);
    place.querySelector("h1").focus();
  });

  const question = (pair, others) => [
    title("Are these the same?"),
    table(["", `Case ${pair.id}`, `Case ${pair.other_id}`], pair.values.map(([name, one, other]) => [name, one, one === other || !other ? other : h("mark", {}, other)])),
    soft(`The chance is ${chance(pair.confidence)}. ${pair.reason}`),
    h("div", { class: "row" }, keyed("y", "Same", () => move("same", pair)), keyed("n", "Different", () => move("different", pair)), keyed("s", "Skip", () => move("skip", pair)), others),
  ];

  await groups();
}
