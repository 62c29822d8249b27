// Choosing a variant and rivals, or a saved game.

const check = (name, value) => document.getElementsByName(name).forEach((radio) => (radio.checked = radio.value === String(value)));

async function showLobby() {
  const { variants, agents, first, showcase, games } = await request("lobby");
  if (current) return; // a game has been opened meanwhile
  const form = byId("setup"), value = (name) => new FormData(form).get(name);
  const radio = (name, value, ...label) => html("label", {}, html("input", { type: "radio", name, value }), html("span", {}, ...label));
  // A form that is on the screen is being drawn anew in another language, and keeps what was chosen.
  const kept = byId("lobby").hidden ? { ...first, sheet: preferences.first_sheet ?? first.sheet } : { variant: value("variant"), players: value("players"), sheet: value("first_sheet"), rivals: [...form.elements.rival].map((select) => select.value) };
  const rivals = () => new FormData(form).getAll("rival");
  // The server starts one game for one key, however often the button is pressed.
  const key = crypto.getRandomValues(new Uint32Array(2)).join("-");

  byId("showcase").replaceChildren(...showcase.map((card) => cardFace(card)));
  byId("variants").replaceChildren(...variants.map((each) => radio("variant", each.id, html("b", {}, each.name), html("small", {}, each.about))));
  byId("players").replaceChildren(...[2, 3, 4, 5, 6].map((count) => radio("players", count, String(count))));
  byId("rivals").replaceChildren(
    ...[0, 1, 2, 3, 4].map((index) => {
      const options = agents.map(({ id, name, level }) => html("option", { value: id, selected: id === kept.rivals[index % kept.rivals.length] }, `${name} · ${level}`));
      return html("select", { name: "rival", "aria-label": `${say("rival")} ${index + 1}` }, options);
    }),
  );
  check("variant", kept.variant);
  check("players", kept.players);
  check("first_sheet", kept.sheet);

  form.onchange = () => {
    const sizes = variants.find((each) => each.id === value("variant")).players;
    for (const each of form.elements.players) each.disabled = !sizes.includes(Number(each.value));
    if (!value("players")) check("players", sizes.includes(first.players) ? first.players : sizes[0]);
    form.elements.rival.forEach((select, index) => (select.hidden = select.disabled = index >= value("players") - 1));
    const chosen = agents.filter((agent) => rivals().includes(agent.id));
    byId("about-rivals").replaceChildren(...chosen.map((agent) => html("div", {}, html("dt", {}, agent.name), html("dd", {}, agent.about))));
  };
  form.onchange();
  form.onsubmit = async (event) => {
    event.preventDefault();
    prefer("first_sheet", value("first_sheet"));
    byId("deal").disabled = true;
    const game = request("games", { key, variant: value("variant"), rivals: rivals(), sheet: value("first_sheet") });
    location.hash = `game-${(await game.finally(() => (byId("deal").disabled = false))).number}`;
  };

  const unfinished = games.find((game) => !game.over);
  byId("participant").textContent = data.label ? say("participant", { label: data.label }) : "";
  // A participant finishes one game before the next is dealt.
  form.hidden = Boolean(data.label && unfinished);
  byId("resume").hidden = !unfinished;
  byId("resume").href = `#game-${unfinished?.number}`;
  byId("resume").textContent = say("continue_game", { number: unfinished?.number });
  byId("saved").hidden = !games.length;
  byId("saved").lastChild.replaceChildren(
    ...games.map((game) =>
      html(
        "li",
        {},
        html("span", {}, html("b", {}, `${say("game")} ${game.number} · ${game.status}`), html("small", {}, game.about)),
        html("a", { class: `button ${game.over ? "" : "primary"}`, href: `#game-${game.number}` }, say(game.over ? "open" : "continue")),
      ),
    ),
  );
  byId("lobby").hidden = false;
}
