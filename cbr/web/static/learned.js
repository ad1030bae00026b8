// The history, the rules and the weights.

import { button, count, fill, h, labelled, named, number, pager, row, searchBox, soft, spaced, table, title } from "./parts.js";
import { ask, latestOnly, tell, withQuery } from "./server.js";

const MOST_DECISIONS = 3;

export async function learned(place, { base }) {
  const act = (path, body, news) => async () => {
    await ask(path, body);
    await Promise.all([history.draw(), rules.draw()]);
    tell(news);
    place.querySelector("h1").focus();
  };

  function past({ action, typed, meant, state, source, at, size }) {
    const label = size > 1 ? `Undo all ${number(size)}` : "Undo";
    const undo = named(button(label, act("/page/undo", { action, at }, `Took back: ${typed}${size > 1 ? `, and ${number(size - 1)} more` : ""}.`), "small"), `${label}: action ${action}`);
    const [word, why] = state.split(": ");
    const when = new Date(at).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    return [
      [h(word === "in force" ? "span" : "s", {}, typed), h("div", { class: "why" }, `Action ${action}: ${source}, ${when}`)],
      meant,
      [h("span", { class: word === "in force" ? "status accepted" : "status plain" }, word), why && h("div", { class: "why" }, why)],
      state !== "undone" && undo,
    ];
  }

  function rule({ kind, scope, typed, meant, decisions, suggests }) {
    const remove = act("/page/remove-rule", { kind, scope, typed, meant }, `Removed the rule that ${typed} means ${meant}. Its decisions stay, and the history can undo this.`);
    const more = decisions.length - MOST_DECISIONS;
    return [
      [`${typed} → ${meant}`, h("div", { class: "why" }, scope ? `${kind}, in ${scope}` : kind)],
      [decisions.slice(0, MOST_DECISIONS).map((own) => h("div", {}, own)), more > 0 && h("div", { class: "why" }, `and ${count(more, "more decision")}`)],
      h("span", { class: suggests ? "status" : "status accepted" }, suggests ? "only suggests" : "applies"),
      named(button("Remove", remove, "small"), `Remove the rule for ${typed}`),
    ];
  }

  const history = section("History", "history", ["Typed", "Means", "State", ""], past, "Nothing yet. Decisions from a review appear here.");
  const rules = section("Rules", "rules", ["Rule", "Taught by", "State", ""], rule, "None yet. A decision on a spelling becomes a rule for the rows like it.");
  const heaviest = Math.max(...Object.values(base.fields).map((field) => field.weight));
  const weights = Object.entries(base.fields)
    .sort(([, one], [, other]) => other.weight - one.weight)
    .map(([name, { weight }]) => [spaced(name), h("span", { class: "weight" }, h("meter", { max: heaviest, value: weight, "aria-label": `Weight of ${name}` }), weight.toFixed(2))]);
  await Promise.all([history.draw(), rules.draw()]);
  fill(place, title("What it has learned"), history.element, base.text_field && rules.element, h("details", {}, h("summary", {}, "Weights of the fields"), soft(`From ${base.weights_from}.`), table(["Field", "Weight"], weights)));
}

// A list that can be searched and paged.
function section(heading, route, header, cells, empty) {
  const wanted = { search: "", page: 1 };
  const askPage = latestOnly();
  const rows = h("div");
  const pages = pager(`the ${route}`, (page) => draw({ page }));
  const search = row(labelled(`Search the ${route}`, searchBox("", (text) => draw({ search: text, page: 1 }))));

  async function draw(changes) {
    const page = await askPage(withQuery(`/page/${route}`, Object.assign(wanted, changes)));
    if (!page) return;
    search.hidden = !page.total && !wanted.search;
    fill(rows, page.total ? table(header, page.rows.map(cells)) : soft(wanted.search ? "Nothing fits this search." : empty));
    pages.update(page);
  }

  return { draw, element: h("section", { "aria-label": heading }, h("div", { class: "top" }, h("h2", {}, heading), search), rows, pages.element) };
}
