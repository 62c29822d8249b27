// One game on the screen. The server holds the truth: the page sends what is chosen, and draws what comes back.
// Each request names the step that it was made at, so that a repeat, or another tab's, plays nothing twice.

const PACES = { slow: 1.8, normal: 1, fast: 0.35, instant: 0 };
const READING_TIME = { roll: 650, move: 750, suggest: 2300, show: 1400, peek: 1600, accuse: 3000, name: 2000, send: 1500, ask: 1200, pass: 250 };
const NEXT_MARK = { "": "no", no: "yes", yes: "maybe", maybe: "" };
const WATCH_EVERY = 2500; // for what another tab may have done

class GameScreen {
  constructor(number) {
    this.number = number;
    this.path = `games/${number}`;
    this.open = true;
    this.marking = Promise.resolve();
    this.unsavedMarks = 0;
    this.edits = 0;
  }

  // A state remembers which edits of the sheet it was asked for after, so that a late one does not undo newer ones.
  async ask(route, body) {
    const edits = this.unsavedMarks ? null : this.edits;
    return { ...(await request(this.path + route, body)), edits };
  }

  async begin() {
    const [scene, state] = [await request(`${this.path}/scene`), await this.ask("")];
    if (!this.open) return;
    const question = byId("question");
    this.scene = scene;
    byId("now").after(question);
    byId("board").replaceChildren(...(scene.board ? [] : [question]));
    // Without a board, there is room on the felt for the question and the hand.
    byId(scene.board ? "turn" : "board").after(byId("holding"));
    question.dataset.key = "";
    this.board = scene.board && new Board(byId("board"), scene);
    this.sheet = new Sheet(byId("sheet"), scene, (row, column) => this.mark(row, column));
    this.prompt = new Prompt(this);
    byId("game").className = scene.board ? "boarded" : "boardless";
    byId("game").hidden = false;
    byId("variant").textContent = scene.variant;
    byId("story").replaceChildren();
    byId("hand").replaceChildren(...state.hand.map((card) => cardFace(scene.cards[card])));
    this.receive(state);
    await this.keepGoing();
  }

  get myMove() {
    return this.state.choices.length > 0;
  }

  // Let the rivals play, one action at a time, at a pace that one can follow.
  async keepGoing() {
    while (this.open && !this.state.ending) {
      const { step, choices, trouble, story } = this.state;
      const pause = () => this.drawnAt + (READING_TIME[story.at(-1)?.kind] ?? 700) * PACES[this.skipping ? "instant" : preferences.pace] - performance.now();
      if ((this.myMove && !this.automatic) || trouble || document.hidden) await this.watch();
      else if (this.myMove) await sleep(pause()).then(() => this.open && step === this.state.step && this.play(choices[0]));
      else {
        // The rival thinks while the last action is being read.
        const state = await this.ask("/rival", { step });
        await sleep(state.step === step && !state.trouble ? 700 : pause());
        this.receive(state);
      }
    }
  }

  // There is nothing to choose in showing one's only matching card, nor any card once one skips to the end.
  get automatic() {
    return this.state.choices[0]?.kind === "show" && (this.state.choices.length === 1 || this.skipping);
  }

  async watch() {
    const woken = await Promise.race([new Promise((resolve) => (this.wake = () => resolve(true))), sleep(WATCH_EVERY)]);
    if (!woken && this.open && !document.hidden) this.receive(await this.ask(""));
  }

  // `next(state)` may find a second action that follows at once.
  async play(choice, next = null) {
    const { step } = this.state;
    this.prompt.clear();
    try {
      let state = await this.ask("/move", { step, action: choice.action });
      if (next?.(state)) state = await this.ask("/move", { step: state.step, action: next(state).action });
      this.receive(state);
    } finally {
      if (this.open && this.state.step === step) this.drawTurn();
      this.wake?.();
    }
  }

  async retry(standIn) {
    this.prompt.clear();
    const state = await this.ask("/retry", { step: this.state.step, stand_in: standIn });
    this.scene = await request(`${this.path}/scene`);
    this.receive(state, true);
    this.wake?.();
  }

  mark(row, column) {
    if (typeof this.state.sheet.cells[row][column] === "number") return;
    const marks = this.state.sheet.marks, mark = NEXT_MARK[marks[`${row},${column}`] ?? ""];
    marks[`${row},${column}`] = mark;
    this.drawSheet();
    // One at a time, so that quick clicks on a cell arrive in their order.
    this.unsavedMarks++;
    this.edits++;
    this.marking = this.marking
      .then(() => request(`${this.path}/mark`, { card: row, holder: column, mark }))
      .catch((error) => notify(error.message))
      .finally(() => this.unsavedMarks--);
  }

  async useSheet(mode) {
    await this.marking;
    this.edits++;
    this.receive(await this.ask("/sheet", { mode }));
  }

  receive(state, redraw = false) {
    const old = this.state;
    if (!this.open || state.step < old?.step) return;
    if (old && state.edits !== this.edits) state.sheet = { ...(state.sheet.mode === old.sheet.mode ? state : old).sheet, marks: old.sheet.marks };
    this.state = state;
    if (JSON.stringify(state.sheet) !== JSON.stringify(old?.sheet) || state.step !== old.step) this.drawSheet();
    if (!redraw && old?.step === state.step && old.trouble === state.trouble) return;
    this.drawnAt = performance.now();
    this.drawTable();
    this.drawTurn();
    this.drawEnding();
  }

  drawSheet() {
    const { sheet, story, step } = this.state, question = latestQuestion(story, step);
    this.sheet.show(sheet.cells, { marks: sheet.marks, named: question?.fresh ? question.cards : [] });
    check("sheet", sheet.mode);
    byId("sheet-help").textContent = say(sheet.uncountable ? "uncountable" : `help_${sheet.mode}`);
    this.prompt.annotate();
  }

  drawTable() {
    const { scene, state } = this, { story, ending } = state;
    const question = latestQuestion(story, story.length), line = story.at(-1), list = byId("story");
    const active = ending ? null : state.active;
    this.board?.show(state.pieces, scene.cards[scene.seats[active]?.pawn]?.id);
    showSeats(byId("seats"), scene, { active, question, out: state.out, winner: ending?.winner, you: state.seat, forfeited: state.forfeited });
    showQuestion(byId("question"), scene, question);
    byId("dice").replaceChildren(...(line?.kind === "roll" ? dice(line.result, state.step) : [seatEmblem(scene, line?.seat ?? state.seat)]));
    byId("now").lastChild.textContent = line?.text ?? say("you_are", { who: scene.seats[state.seat].name });
    for (const each of story.slice(list.children.length)) list.append(storyLine(scene, each));
    list.scrollTop = list.scrollHeight;
  }

  drawTurn() {
    const { state, prompt } = this, waiting = this.myMove && !this.automatic;
    const who = this.scene.seats[state.to_move]?.short;
    document.body.classList.toggle("my-move", waiting);
    if (waiting) return prompt.show();
    prompt.clear();
    scrollToTable();
    if (state.trouble) {
      const buttons = [prompt.button(say("try_again"), () => this.retry(false), { class: "primary", id: "retry" }), prompt.button(say("stand_in"), () => this.retry(true), { id: "stand-in" })];
      prompt.clear(html("p", { class: "trouble", role: "alert" }, say("rival_failed", { who })), html("div", { class: "buttons" }, buttons));
    } else if (state.out.includes(state.seat) && !state.ending && !this.skipping) {
      prompt.clear(html("p", { class: "waiting" }, say("you_are_out")), prompt.button(say("skip"), () => (this.skipping = true), { id: "skip" }));
    } else if (!state.ending && !this.myMove) {
      prompt.clear(html("p", { class: "waiting" }, say("waiting", { who })));
    }
  }

  drawEnding() {
    const { ending, seat } = this.state, box = byId("ending");
    box.hidden = !ending;
    if (!ending) return;
    box.replaceChildren(
      html("h2", {}, ending.winner === seat ? say("you_won") : ending.text),
      html("p", { class: "caption" }, icon("envelope"), " ", say("envelope_held")),
      html("div", { class: "cards" }, ending.envelope.map((card) => cardFace(this.scene.cards[card]))),
      html(
        "div",
        { class: "buttons" },
        html("a", { class: "button primary", id: "replay", href: address(`${this.path}/replay`) }, say("watch_replay")),
        html("a", { class: "button", id: "record", href: address(`${this.path}/record`), download: ending.file }, say("download")),
        html("a", { class: "button", href: "#" }, say("new_game")),
      ),
      html("small", {}, say("saved_as", { file: ending.file })),
    );
    showTab("table");
    box.focus();
  }
}
