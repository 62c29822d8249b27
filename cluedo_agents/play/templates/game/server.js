// Talking to the server, and what this browser remembers of its user.

const token = new URLSearchParams(location.search).get("token");
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const preferences = JSON.parse(localStorage.getItem("cluedo") ?? "{}");
function prefer(name, value) {
  preferences[name] = value;
  localStorage.setItem("cluedo", JSON.stringify(preferences));
}

const address = (path) => `${path}?${new URLSearchParams({ token, language: document.documentElement.lang })}`;

function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

class Refusal extends Error {}

// GET, or POST if there is a body. Every POST is safe to repeat, so a server that is away is simply asked again.
async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (let failed = false; ; failed = true) {
    let response, content;
    try {
      response = await fetch(address(path), options);
      content = await response.json();
    } catch {
      notify(say("server_away"));
      await sleep(2000);
      continue;
    }
    if (!response.ok) throw new Refusal(response.status === 403 ? say("server_restarted") : content.error);
    if (failed) notify("");
    return content;
  }
}

window.addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  notify(event.reason.message);
});
