// Talking to the server, and telling the user how it went.

export async function ask(path, body, method = body === undefined ? "GET" : "POST") {
  const isJson = method === "POST";
  const response = await fetch(path, {
    method,
    headers: isJson ? { "content-type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("The server does not answer. Start it again with cbr serve; no decision is lost.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export const upload = (role, file) => ask(`/page/upload/${role}?name=${encodeURIComponent(file.name)}`, file, "PUT");

export function tell(news = "", problem = "") {
  document.getElementById("news").textContent = news;
  document.getElementById("problem").textContent = problem;
}

// An event handler whose failure is shown on the page.
export const attempt = (work) => async (event) => {
  event?.preventDefault();
  try {
    await work(event);
  } catch (error) {
    tell("", error.message);
    scrollTo(0, 0);
  }
};

// Waits for the server's long task, showing it in `place`, and gives the state at its end.
export async function finished(place) {
  const bar = document.createElement("progress");
  const label = document.createElement("label");
  const words = document.createTextNode("");
  label.append(words, bar);
  for (;;) {
    const state = await ask("/page/state");
    const { running, step, done, total, error } = state.progress;
    if (!running) label.remove();
    if (error) throw new Error(error);
    if (!running) return state;
    if (label.parentNode !== place) place.replaceChildren(label);
    words.data = total ? `${step}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${step}…`;
    if (total) Object.assign(bar, { max: total, value: done });
    await new Promise((resume) => setTimeout(resume, 250));
  }
}
