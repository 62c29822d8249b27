// Talking to the server, and what this browser remembers of its user.

const data = JSON.parse(byId("data").textContent);
const token = new URLSearchParams(location.search).get("token");
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const RETRY_AFTER = 1000;
const FIRST_PATIENCE = 5000; // milliseconds to wait for an answer; it doubles with each attempt that gets none

// Each link has a memory of its own, so the next person at this browser inherits nothing.
const recall = (name) => JSON.parse(localStorage.getItem(`cluedo ${data.profile} ${name}`) ?? "{}");
function remember(name, changes) {
  const text = JSON.stringify({ ...recall(name), ...changes }), key = `cluedo ${data.profile} ${name}`;
  if (text === "{}") localStorage.removeItem(key);
  else localStorage.setItem(key, text);
}
const preferences = { language: data.language, theme: "system", pace: "normal", ...recall("preferences") };
function prefer(name, value) {
  preferences[name] = value;
  remember("preferences", { [name]: value });
}

const address = (path) => `${path}?${new URLSearchParams({ token, language: preferences.language })}`;

// `word` names the sentence, so that it follows a change of language. One that needs no action goes away by itself.
function notify(word, seconds = null) {
  const notice = byId("notice");
  clearTimeout(notice.timer);
  notice.hidden = !word;
  if (word) notice.textContent = say((notice.dataset.word = word));
  if (seconds) notice.timer = setTimeout(() => notify(null), 1000 * seconds);
}

// Its message is the word that the server chose for it.
class Refusal extends Error {
  tell() {
    notify(this.message, this.message === "refused" ? 8 : null);
  }
}

// GET, or POST if there is a body. Every POST is safe to repeat, so a server that is away, silent or busy is asked
// again. Each attempt first waits for `before()`.
async function request(path, body, before = () => {}) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // An agent may think for long, but a healthy server answers the repeat of such a request at once.
  const awaitsAgent = /\/(rival|hint)$/.test(path);
  for (let patience = FIRST_PATIENCE; ; await sleep(RETRY_AFTER)) {
    let response, content;
    await before();
    const signal = AbortSignal.timeout(patience);
    try {
      response = await fetch(address(path), { ...options, signal });
      content = await response.json();
    } catch {
      if (!signal.aborted) notify("server_away");
      else if (!awaitsAgent || patience > FIRST_PATIENCE) notify("server_silent");
      if (signal.aborted) patience *= 2;
      continue;
    }
    if (["server_away", "server_silent"].includes(byId("notice").dataset.word)) notify("server_back", 2);
    if (response.ok) return content;
    if (response.status !== 429) throw new Refusal(content.word);
    notify("refused_busy", 2);
  }
}

window.addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  event.reason.tell();
});
