// Talking to the server, moving between views, and telling the user how it went.

import { inWords } from "./words.js";

const WAIT_SHOWS_AFTER_MS = 200;
let pending = 0;
let nextNotices = [];
let shownAddress;

export function withQuery(path, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0)).toString();
  return query ? `${path}?${query}` : path;
}

export async function ask(path, body, method = body === undefined ? "GET" : "POST") {
  const isJson = method === "POST";
  const wait = document.getElementById("wait");
  const timer = setTimeout(() => (wait.textContent = "Working…"), WAIT_SHOWS_AFTER_MS);
  pending++;
  try {
    const response = await fetch(path, {
      method,
      headers: isJson ? { "content-type": "application/json" } : {},
      body: isJson ? JSON.stringify(body) : body,
    }).catch(() => {
      throw new Error("cbr does not answer. Start it again, and reload this page. No decision is lost.");
    });
    const answer = await response.json().catch(() => ({ detail: "This failed unexpectedly. The window in which cbr was started has the details." }));
    if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
    return answer;
  } finally {
    clearTimeout(timer);
    if (--pending === 0) wait.textContent = "";
  }
}

export const upload = (role, file, lines) => ask(withQuery(`/page/upload/${role}`, { name: file.name, lines }), file, "PUT");

// Says how a step went. The notices stay in view, wherever the page is scrolled to.
export function tell(news = "", problem = "") {
  document.getElementById("news").textContent = inWords(news);
  document.getElementById("problem").textContent = problem;
  document.getElementById("dismiss").hidden = !news && !problem;
}

// Shows a view, also if it is the one that is shown, with some news or a problem above it.
export function go(view, values = {}, news = "", problem = "") {
  nextNotices = [news, problem];
  const hash = withQuery(`#${view}`, values);
  if (location.hash === hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

export function takeNotices() {
  const notices = nextNotices;
  nextNotices = [];
  return notices;
}

// Returns the address of the view that is about to be drawn.
export const takeAddress = () => (shownAddress = location.hash);

// Keeps a view's choices in the address, for a reload, unless the user is on the way to another view.
export function remember(view, values) {
  if (location.hash !== shownAddress) return;
  history.replaceState(null, "", withQuery(`#${view}`, values));
  takeAddress();
}

// An event handler whose failure is shown on the page.
export const attempt = (work) => async (event) => {
  event?.preventDefault();
  try {
    await work(event);
  } catch (error) {
    tell("", error.message);
  }
};

// Returns a way to ask whose answer is null once a later question has been asked.
export function latestOnly() {
  let latest = 0;
  return async (...question) => {
    const turn = ++latest;
    const answer = await ask(...question).catch((error) => {
      if (turn === latest) throw error;
    });
    return turn === latest ? answer : null;
  };
}

// Waits for the server's long task, showing it in `place`, and gives its end.
export async function finished(place) {
  const bar = document.createElement("progress");
  const label = document.createElement("label");
  const words = document.createTextNode("");
  label.append(words, bar);
  for (let pause = 30; ; pause = Math.min(2 * pause, 300)) {
    const progress = await ask("/page/progress");
    const { running, step, done, total, error } = progress;
    if (!running) label.remove();
    if (error) throw new Error(error);
    if (!running) return progress;
    if (label.parentNode !== place) place.replaceChildren(label);
    words.data = total ? `${step}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${step}…`;
    if (total) Object.assign(bar, { max: total, value: done });
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
