// The page as a whole: its settings, and which screen the address asks for.

const data = JSON.parse(byId("data").textContent);
let current = null;

function showTab(tab) {
  preferences.tab = document.body.dataset.tab = tab;
  check("tab", tab);
  scrollTo(0, 0);
}

function applyPreferences() {
  const { language = data.language, theme = "system" } = preferences;
  preferences.pace ??= "normal";
  words = data.words[language];
  document.documentElement.lang = language;
  document.documentElement.dataset.theme = theme;
  for (const [name, value] of Object.entries({ language, theme, pace: preferences.pace })) check(name, value);
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = say(node.dataset.word);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = say(node.dataset.label);
}

async function route() {
  const number = location.hash.match(/^#game-(\d+)$/)?.[1];
  if (current) current.open = false;
  current = number && new GameScreen(number);
  byId("lobby").hidden = byId("game").hidden = true;
  byId("variant").textContent = "";
  document.body.classList.toggle("playing", Boolean(number));
  notify("");
  showTab("table");
  await (current ? current.begin() : showLobby());
}

byId("settings").onchange = ({ target }) => {
  prefer(target.name, target.value);
  applyPreferences();
  if (target.name === "language") route();
};
byId("tabs").onchange = ({ target }) => showTab(target.value);
byId("notes").onchange = ({ target }) => current.useSheet(target.value);
document.addEventListener("keydown", (event) => {
  if (event.key === "h" && !event.ctrlKey && !event.metaKey && !event.altKey && current) byId("hint")?.click();
});
// The story keeps its latest line in view as the panels above it grow and shrink.
new ResizeObserver(([{ target }]) => (target.scrollTop = target.scrollHeight)).observe(byId("story"));
window.onhashchange = route;
applyPreferences();
route();
