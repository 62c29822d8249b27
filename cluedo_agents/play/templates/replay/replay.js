// Stepping through a recorded game. All follows from the step, and from the seat whose sheet is wanted.

const data = JSON.parse(byId("data").textContent);
const { scene, story, positions, sheets, readings, steps, forfeits, reviews } = data;
words = data.words;

const slider = byId("slider"), picker = byId("seat"), list = byId("story");
const board = scene.board && new Board(byId("board"), scene);
const sheet = new Sheet(byId("sheet"), scene);
const blankSheet = scene.cards.map(() => scene.holders.map(() => null));
let timer = null, wantedSeat = data.first_sheet, reviewedSeat = data.first_sheet;
const regretsAt = (step) => reviews[reviewedSeat]?.regrets.filter((each) => each.step === step) ?? [];

// The tab remembers its place through a reload. A page in a sandboxed frame has no storage, and does without.
function storage(use) {
  try {
    return use(sessionStorage, `cluedo replay ${location.pathname} ${story.length}`);
  } catch {}
}

// Only the part of the story around the present step is on the page, since a long game has many thousands of lines.
const CHAPTER = 250;
let chapter = null, lines = [];

function listStory(step) {
  if (chapter === Math.floor(step / CHAPTER)) return;
  chapter = Math.floor(step / CHAPTER);
  const first = Math.max(0, (chapter - 1) * CHAPTER), end = Math.min((chapter + 2) * CHAPTER, story.length);
  lines = [];
  list.replaceChildren();
  for (let index = first; index <= end; index++) {
    list.append(...forfeits.filter((each) => each.step === index).map((each) => html("li", { class: "forfeit" }, each.text)));
    list.append(...regretsAt(index).map((each) => html("li", { class: "regret" }, each.text)));
    if (index < end) list.append((lines[index] = fill(storyLine(scene, story[index]), { onclick: () => show(index + 1) }, [])));
  }
}

// An accusation brings up the accuser's sheet, unless `seat` asks for another.
function show(wanted, seat = null) {
  const step = Math.max(0, Math.min(wanted, story.length)), line = story[step - 1], last = step === story.length;
  const question = latestQuestion(story, step), accusing = line?.kind === "accuse";
  const active = line?.kind === "show" ? line.other : line?.seat;
  slider.value = step;
  picker.value = seat ??= accusing ? line.seat : wantedSeat;
  storage((store, key) => store.setItem(key, JSON.stringify([step, wantedSeat, reviewedSeat])));
  byId("step").textContent = `${step} / ${story.length}`;
  byId("now").replaceChildren(html("span", {}, line ? lineText(line) : say("dealt")));

  board?.show(positions[steps[step].position], scene.cards[scene.seats[active]?.pawn]?.id);
  board?.point(regretsAt(step)[0]?.place);
  showQuestion(byId("question"), scene, question);
  showSeats(byId("seats"), scene, {
    active,
    question,
    out: story.slice(0, step).filter((each) => each.kind === "accuse" && !each.result).map((each) => each.seat),
    winner: last ? data.winner : null,
    forfeited: forfeits.filter((each) => each.step <= step).map((each) => each.seat),
  });

  // An accusation is judged by what was known when it was made, and not by how it turned out.
  const known = steps[step - accusing], beliefs = sheets[known.sheets[seat]], reading = readings[known.readings[seat]];
  sheet.read(reading);
  sheet.belongsTo(seat);
  sheet.show(beliefs ?? blankSheet, { named: question?.fresh ? question.cards : [] });
  byId("remark").textContent = say(!beliefs ? "uncountable" : accusing ? "before_accusation" : "help_exact");
  byId("reading").replaceChildren(...(reading ? [readNote(...reading.reasons)] : []));

  listStory(step);
  list.querySelector(".now")?.classList.remove("now");
  lines[step - 1]?.classList.add("now");
  list.scrollTop = step ? lines[step - 1].offsetTop - list.clientHeight / 2 : 0;
  if (timer && last) togglePlay();
}

// The review is of one player at a time. A costly decision is shown as it lay before its maker.
function showReview() {
  const { scope, regrets, method } = reviews[reviewedSeat];
  const button = (regret) => html("button", { onclick: () => visit(regret) }, regret.text);
  const visit = (regret) => {
    show(regret.step, (wantedSeat = reviewedSeat));
    (document.querySelector(".lit") ?? byId("board")).scrollIntoView({ block: "center" });
  };
  byId("reviewed").value = reviewedSeat;
  byId("findings").replaceChildren(
    html("p", {}, scope),
    ...regrets.map(button),
    html("small", { hidden: !regrets.length }, method),
  );
  chapter = null; // the story lists this player's regrets, so it is drawn anew
}

const move = (by) => show(Number(slider.value) + by);

function togglePlay() {
  if (!timer && Number(slider.value) === story.length) show(0);
  timer = timer ? clearInterval(timer) : setInterval(() => move(1), 900);
  byId("play").textContent = say(timer ? "pause" : "play");
}

slider.oninput = () => move(0);
picker.onchange = () => show(Number(slider.value), (wantedSeat = Number(picker.value)));
byId("reviewed")?.addEventListener("change", ({ target }) => {
  reviewedSeat = Number(target.value);
  showReview();
  move(0);
});
byId("ask-review")?.addEventListener("click", ({ target }) => (target.textContent = say("review_wait")));
byId("back").onclick = () => move(-1);
byId("on").onclick = () => move(1);
byId("play").onclick = togglePlay;
document.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -story.length, End: story.length }[event.key];
  if (by === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  move(by);
};
const [firstStep, ...firstSeats] = storage((store, key) => JSON.parse(store.getItem(key))) ?? [0, wantedSeat, reviewedSeat];
[wantedSeat, reviewedSeat = wantedSeat] = firstSeats.map((seat) => Math.min(seat, scene.seats.length - 1));
if (reviews.length) showReview();
show(firstStep);
