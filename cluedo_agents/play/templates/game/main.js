// The page as a whole: its settings, and which screen the address asks for.

let current = null;

function showTab(tab) {
  document.body.dataset.tab = tab;
  check("tab", tab);
}

function applyPreferences() {
  words = data.words[preferences.language];
  document.documentElement.lang = preferences.language;
  document.documentElement.dataset.theme = preferences.theme;
  for (const name of ["language", "theme", "pace"]) check(name, preferences[name]);
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = say(node.dataset.word);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = say(node.dataset.label);
}

// Show the game that the address names, or else the start page. No address leaves the page blank.
async function route() {
  const number = location.hash.match(/^#game-(\d+)$/)?.[1];
  const game = switchTo(number ? new GameScreen(number) : null);
  notify(null);
  if (!game) return location.hash.length > 1 ? backToLobby("refused_game") : showLobby();
  try {
    await game.begin();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (game.open) await backToLobby(error.message);
  }
}

function switchTo(game) {
  if (current) current.open = false;
  current = game;
  byId("lobby").hidden = byId("game").hidden = true;
  byId("variant").textContent = "";
  document.body.classList.toggle("playing", Boolean(game));
  showTab("table");
  return game;
}

// The start page, with the word that says why the game could not be opened.
async function backToLobby(word) {
  history.replaceState(null, "", location.pathname + location.search);
  switchTo(null);
  await showLobby();
  notify(word);
}

byId("settings").onchange = ({ target }) => {
  prefer(target.name, target.value);
  applyPreferences();
  if (target.name === "language") current ? current.translate() : showLobby();
};
byId("tabs").onchange = ({ target }) => showTab(target.value);
byId("notes").onchange = ({ target }) => current.useSheet(target.value);
byId("to-table").onclick = () => showTab("table");
byId("skip").onclick = () => current.skip();
document.addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() === "h" && !event.ctrlKey && !event.metaKey && !event.altKey && current) byId("hint")?.click();
});
followEnd(byId("story"));
window.onhashchange = route;
applyPreferences();
route();
