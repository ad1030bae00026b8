// The cases that are one entity, and what counts as a duplicate.

import { button, fill, groupedTable, h, labelled, link, notes, pager, row, searchBox, select, soft, title } from "./parts.js";
import { ask, attempt, go, latestOnly, remember, withQuery } from "./server.js";
import { chance, count, number } from "./words.js";

export async function duplicates(place, _, asked) {
  fill(place, title("Duplicates"), soft("Comparing the cases…"));
  const found = await ask("/page/duplicates");
  const wanted = { search: asked.search, page: asked.page };
  const askGroups = latestOnly();
  const groups = h("div");
  const total = h("p", { class: "soft", role: "status" });
  const pages = pager("the groups", (page) => change({ page }).then(() => total.scrollIntoView()));

  async function change(changes) {
    Object.assign(wanted, { page: null }, changes);
    const page = await askGroups(withQuery("/page/duplicates/groups", wanted));
    if (!page || !place.isConnected) return;
    remember("duplicates", wanted);
    total.textContent = page.total ? count(page.total, "group") : "No group fits.";
    fill(groups, page.total > 0 && groupedTable([...found.columns, "Confidence"], page.rows.map(rowsOf), "groups"));
    pages.update(page);
  }

  const download = (kind, label) => button(label, () => h("a", { href: `/page/duplicates/${kind}.xlsx`, download: "" }).click());
  const hasGroups = found.with_duplicates > 0;
  fill(
    place,
    title("Duplicates"),
    h("p", {}, `${count(found.cases, "case")} seem to be ${number(found.entities)} entities, ${number(found.with_duplicates)} of them with duplicates. Nothing is deleted.`),
    found.held > 0 && h("p", {}, `${number(found.held)} look like others, and are held apart for you to check.`),
    found.checked && h("p", { class: "finding" }, found.checked),
    notes(found.notes),
    ruleForm(found),
    row(
      button("Check the doubtful pairs", () => go("pairs"), "main"),
      found.skipped > 0 && link(`Skipped pairs (${number(found.skipped)})`, "pairs", { skipped: true }, "button"),
      hasGroups && link("Check a sample", "merged", {}, "button"),
      download("groups", "Download the groups"),
      download("merged", "Download one row for each"),
    ),
    hasGroups && [row(labelled("Search the groups", searchBox(wanted.search, (search) => change({ search })))), total, groups, pages.element],
  );
  await change({ page: wanted.page });
}

function rowsOf({ size, cases }) {
  const rows = cases.map(({ cells, confidence }) => [...cells, chance(confidence)]);
  const unshown = size - cases.length;
  return unshown > 0 ? [...rows, [`and ${number(unshown)} more`]] : rows;
}

function ruleForm({ rule, columns }) {
  const level = select({}, [["person", "Person or thing"], ["household", "Household"]], rule.level);
  const accept = h("input", { type: "number", min: 50, max: 100, step: "any", required: "", value: Math.round(rule.accept * 1000) / 10 });
  const boxes = columns.slice(1).map((name) => h("input", { type: "checkbox", value: name, checked: rule.agree.includes(name) }));

  async function submit() {
    const agree = boxes.filter((box) => box.checked).map((box) => box.value);
    await ask("/page/duplicates/rule", { level: level.value, accept: accept.value / 100, agree });
    go("duplicates", {}, "The cases are grouped again.");
  }

  const form = h(
    "form",
    { submit: attempt(submit) },
    h("div", { class: "row fields" }, labelled("One entity is a", level), labelled("Least chance, in percent", accept)),
    h("fieldset", {}, h("legend", {}, "Columns that must agree"), boxes.map((box) => h("label", { class: "check" }, box, box.value))),
    row(h("button", {}, "Group again")),
  );
  const isChanged = rule.level !== "person" || rule.accept !== 0.5 || rule.agree.length > 0;
  return h("details", { open: isChanged }, h("summary", {}, "What counts as a duplicate"), form);
}
