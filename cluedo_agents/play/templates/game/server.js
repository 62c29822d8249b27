// Talking to the server, and what this browser remembers of its user.

const data = JSON.parse(byId("data").textContent);
const token = new URLSearchParams(location.search).get("token");
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const RETRY_AFTER = 1000;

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

class Refusal extends Error {
  constructor(status) {
    super({ 403: "refused_link", 404: "refused_game" }[status] ?? "refused");
  }

  tell() {
    notify(this.message, this.message === "refused" ? 8 : null);
  }
}

// GET, or POST if there is a body. Every POST is safe to repeat, so a server that is away or busy is asked again.
// Each attempt first waits for `before()`.
async function request(path, body, before = () => {}) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (; ; await sleep(RETRY_AFTER)) {
    let response, content;
    await before();
    try {
      response = await fetch(address(path), options);
      content = await response.json();
    } catch {
      notify("server_away");
      continue;
    }
    if (byId("notice").dataset.word === "server_away") notify("server_back", 2);
    if (response.ok) return content;
    if (response.status !== 429) throw new Refusal(response.status);
    notify("refused_busy", 2);
  }
}

window.addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  event.reason.tell();
});
