// The history, the rules and the weights.

import { button, fill, h, labelled, named, pager, row, searchBox, soft, table, title, withLinks } from "./parts.js";
import { ask, latestOnly, tell, withQuery } from "./server.js";
import { count, nameOf, number } from "./words.js";

const MOST_DECISIONS = 3;

export async function learned(place, { base }, asked) {
  const act = (path, body, news) => async () => {
    const effects = await ask(path, body);
    await Promise.all([history.draw(), rules.draw()]);
    tell([news, ...effects].join(" "));
    place.querySelector("h1").focus({ preventScroll: true });
  };

  function past({ action, name, typed, meant, state, source, at, size }) {
    const label = size > 1 ? `Undo all ${number(size)}` : "Undo";
    const news = `Took back: ${typed}${size > 1 ? `, and ${number(size - 1)} more` : ""}.`;
    const undo = named(button(label, act("/page/undo", { action, at }, news), "small"), `${label}: ${name ?? typed}`);
    const [word, why] = state.split(": ");
    const when = new Date(at).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    return [
      [h(word === "in force" ? "span" : "s", {}, typed), h("div", { class: "why" }, [name && `${name[0].toUpperCase()}${name.slice(1)}: `, `${source}, ${when}`])],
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
      [decisions.slice(0, MOST_DECISIONS).map((own) => h("div", {}, withLinks(own))), more > 0 && h("div", { class: "why" }, `and ${count(more, "more decision")}`)],
      h("span", { class: suggests ? "status" : "status accepted" }, suggests ? "only suggests" : "applies"),
      named(button("Remove", remove, "small"), `Remove the rule for ${typed}`),
    ];
  }

  const history = section("History", "history", ["Typed", "Means", "State", ""], past, "Nothing yet. Decisions from a review appear here.", asked.search);
  const rules = section("Rules", "rules", ["Rule", "Taught by", "State", ""], rule, "None yet. A decision on a spelling becomes a rule for the rows like it.");
  const heaviest = Math.max(...Object.values(base.fields).map((field) => field.weight));
  const weights = Object.entries(base.fields)
    .sort(([, one], [, other]) => other.weight - one.weight)
    .map(([name, { weight }]) => [nameOf(name), h("span", { class: "weight" }, h("meter", { max: heaviest, value: weight, "aria-label": `Weight of ${name}` }), weight.toFixed(2))]);
  await Promise.all([history.draw(), rules.draw()]);
  fill(place, title("What it has learned"), history.element, base.text_field && rules.element, h("details", {}, h("summary", {}, "Weights of the fields"), soft(`From ${base.weights_from}.`), table(["Field", "Weight"], weights)));
}

// A list that can be searched and paged.
function section(heading, route, header, cells, empty, firstSearch = "") {
  const wanted = { search: firstSearch, page: 1 };
  const askPage = latestOnly();
  const rows = h("div");
  const pages = pager(`the ${route}`, (page) => draw({ page }));
  const search = row(labelled(`Search the ${route}`, searchBox(firstSearch, (text) => draw({ search: text, page: 1 }))));

  async function draw(changes) {
    const page = await askPage(withQuery(`/page/${route}`, Object.assign(wanted, changes)));
    if (!page) return;
    search.hidden = !page.total && !wanted.search;
    fill(rows, page.total ? table(header, page.rows.map(cells)) : soft(wanted.search ? "Nothing fits this search." : empty));
    pages.update(page);
  }

  return { draw, element: h("section", { "aria-label": heading }, h("div", { class: "top" }, h("h2", {}, heading), search), rows, pages.element) };
}
