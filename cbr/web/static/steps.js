// What every review shares, be it of rows, pairs or a sample: taking a step, telling what it did, and undoing it.

import { keyed, step, stepInTurn } from "./keys.js";
import { ask, tell } from "./server.js";
import { count } from "./words.js";

const MOST_STEPS = 200;

// The steps that this tab has taken in one review. They are its own to undo, and outlast a reload.
export class Steps {
  constructor(name) {
    this.key = `steps ${name}`;
    this.taken = JSON.parse(sessionStorage.getItem(this.key) ?? "[]");
  }

  get last() {
    return this.taken.at(-1);
  }

  add(done) {
    if (done.action || done.skipped || done.checked) this.keep([...this.taken, done]);
  }

  // Takes back the last step by `undo`. After a failure it is still the last, unless it is no longer in force.
  async takeBack(undo) {
    if (!this.last) throw new Error("This tab has no step to undo. Earlier decisions are under Learned.");
    const earlier = this.taken.slice(0, -1);
    try {
      const answer = await undo(this.last);
      this.keep(earlier);
      return answer;
    } catch (error) {
      if (error.status === 400) this.keep(earlier);
      throw error;
    }
  }

  keep(steps) {
    this.taken = steps.slice(-MOST_STEPS);
    sessionStorage.setItem(this.key, JSON.stringify(this.taken));
  }
}

// Returns `move`, which sends one step to a review's `route` and draws what comes back, and `undoKey`.
// `asked` gives what every request carries. `leave` may show another view after a step, and then returns true.
export function reviewing(place, { route, name, asked, draw, leave = () => false }) {
  const steps = new Steps(name);
  const send = (action, fields) => ask(route, { action, ...asked(), ...fields });

  async function take(action, fields) {
    try {
      return await (action === "undo" ? steps.takeBack((last) => send(action, { step: last })) : send(action, fields));
    } catch (error) {
      // A refused card is out of date, so the present one takes its place.
      await send("show").then(show, () => {});
      throw error;
    }
  }

  function show(reply) {
    if (!place.isConnected) return;
    const focusedId = place.contains(document.activeElement) && document.activeElement.id;
    draw(reply);
    // The focus stays in a filter, so that more keys go to it and not to the card.
    const focused = (focusedId && document.getElementById(focusedId)) || place.querySelector("h1");
    focused.focus({ preventScroll: true });
    scrollTo(0, 0);
    place.querySelector(".card")?.scrollIntoView({ block: "nearest" });
  }

  async function takeAndShow(action, fields) {
    const reply = await take(action, fields);
    if (reply.step && action !== "undo") steps.add(reply.step);
    const news = reply.step ? newsOf(action, reply.step) : "";
    if (!place.isConnected || leave(action, news)) return;
    if (news) tell(news);
    show(reply);
  }

  function move(action, fields = {}) {
    const run = action === "show" ? stepInTurn : step;
    return run(() => takeAndShow(action, fields));
  }

  function undoKey() {
    const key = keyed("u", "Undo", () => move("undo"));
    key.title = steps.last?.name ?? "";
    return key;
  }

  return { move, undoKey };
}

export function newsOf(action, done) {
  if (action === "undo") return [`Took back this step: ${done.name}.`, ...done.news].join(" ");
  const sentences = [done.action ? `Saved: ${done.name}.` : `${done.name}.`];
  if (done.settled > 0) sentences.push(`That settled ${count(done.settled, "other row")}.`);
  return [[...sentences, ...done.news].join(" "), ...done.settled_lines].join("\n");
}
