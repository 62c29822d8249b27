// Small pieces that the game and the replay are both made of. Text only ever enters the page as text.

const byId = (id) => document.getElementById(id);

// An element. Attributes that are null or false are left out, and those named on… are listeners.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The page's words in its present language; `say` fills in their {blanks}.
let words = {};
const say = (key, blanks = {}) => words[key].replace(/{(\w+)}/g, (_, name) => blanks[name]);

// A card's or seat's colour, and the length of its longest word, which sets how large its name can be.
const tint = (thing) => `--tint: ${thing.colour}; --letters: ${Math.max(...thing.short.split(" ").map((word) => word.length))}`;
const icon = (id) => svg("svg", { class: "icon", viewBox: "0 0 48 48", "aria-hidden": "true" }, svg("use", { href: `#${id}` }));

// The picture of a card, or of a seat that has no pawn: its drawing if we have one, or else its initials.
function emblem(thing) {
  const id = `${thing.kind}-${thing.id}`;
  return html(
    "span",
    { class: `emblem ${thing.kind ?? "suspect"}`, style: tint(thing), "aria-hidden": "true" },
    byId(id) ? icon(id) : html("b", {}, thing.initials),
  );
}

const seatEmblem = (scene, seat) => emblem(scene.cards[scene.seats[seat].pawn] ?? scene.seats[seat]);

const cardFace = (card, extra = "") =>
  html("span", { class: `card ${card.kind} ${extra}`, style: tint(card), title: card.name }, emblem(card), html("span", { class: "name" }, card.short));

const KINDS = ["suspect", "weapon", "room"];
const cardBack = (label) => html("span", { class: "card back" }, icon("lens"), html("span", { class: "name" }, label));

// Two dice that make the total. The game knows only their sum, so `variety` picks the faces.
function dice(total, variety) {
  const low = Math.max(1, total - 6), first = low + (variety % (Math.min(6, total - 1) - low + 1));
  const spots = [[4], [0, 8], [0, 4, 8], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];
  return [first, total - first].map((face) =>
    svg(
      "svg",
      { class: "die", viewBox: "-1 -1 4 4", "aria-hidden": "true" },
      spots[face - 1].map((spot) => svg("circle", { cx: spot % 3, cy: Math.floor(spot / 3), r: 0.36 })),
    ),
  );
}

const lineText = (line) => [line.text, line.read && html("i", { class: "read-words" }, ` ${line.read}`)];

function storyLine(scene, line) {
  const minor = !["suggest", "accuse", "show", "peek", "name"].includes(line.kind);
  return html("li", { class: minor && "minor", style: tint(scene.seats[line.seat]) }, lineText(line));
}

// The latest suggestion or accusation among the first `step` lines of a story, and what has come of it.
function latestQuestion(story, step) {
  const at = story.slice(0, step).findLastIndex((line) => ["suggest", "accuse"].includes(line.kind));
  if (at < 0) return null;
  const since = story.slice(at + 1, step), end = since.findIndex((line) => line.kind !== "show");
  const shows = since.slice(0, end < 0 ? undefined : end);
  return {
    ...story[at],
    at,
    passed: [story[at], ...shows].flatMap((line) => line.passed_next),
    answered: [story[at].other, ...shows.map((line) => line.seat)],
    shown: shows.flatMap((line) => line.cards),
    fresh: since.every((line) => ["show", "peek"].includes(line.kind)),
  };
}

// The three cards that are being talked about. They are dealt anew only when the question changes.
function showQuestion(box, scene, question) {
  const key = String(question?.at);
  if (box.dataset.key !== key) {
    box.dataset.key = key;
    box.replaceChildren(...(question ? question.cards.map((card) => cardFace(scene.cards[card])) : KINDS.map((kind) => cardBack(say(kind)))));
  }
  box.classList.toggle("stale", !question?.fresh);
  question?.cards.forEach((card, index) => box.children[index].classList.toggle("shown", question.shown.includes(card)));
}

// The players along the edge of the table: whose turn it is, who is out or has won, and who could answer.
function showSeats(list, scene, { active, out, winner, question, forfeited }) {
  const badge = (seat) => {
    if (seat === winner) return "won";
    if (forfeited.includes(seat)) return "forfeited";
    if (question?.fresh && question.kind === "suggest") {
      if (seat === question.seat) return "asks";
      if (question.answered.includes(seat)) return "shows";
      if (question.passed.includes(seat)) return "passes";
    }
    return out.includes(seat) ? "out" : null;
  };
  list.replaceChildren(
    ...scene.seats.map((each, seat) =>
      html(
        "li",
        { class: `${seat === active ? "active" : ""} ${out.includes(seat) ? "is-out" : ""}`, title: [each.short, each.agent].filter(Boolean).join(": ") },
        seatEmblem(scene, seat),
        html("span", { class: "who" }, html("b", {}, each.short), html("small", {}, forfeited.includes(seat) ? say("stood_in") : each.agent)),
        badge(seat) && html("em", { class: `badge ${badge(seat)}` }, say(`badge_${badge(seat)}`)),
      ),
    ),
  );
}
