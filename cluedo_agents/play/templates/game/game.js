// One game on the screen. The server holds the truth: the page sends what is chosen, and draws what comes back.
// Each request names the step that it was made at, so that a repeat, or another tab's, plays nothing twice.

const PACES = { slow: 1.8, normal: 1, fast: 0.35, instant: 0 };
const READING_TIME = { roll: 650, move: 750, suggest: 2300, show: 1400, peek: 1600, accuse: 3000, name: 2000, send: 1500, ask: 1200, pass: 250 };
const NEXT_MARK = { "": "no", no: "yes", yes: "maybe", maybe: "" };
const WATCH_EVERY = 2500; // for what another tab may have done

// Keep a list's last line in view as the list and its box grow, unless its reader has scrolled up.
function followEnd(list) {
  let following = true, top = 0;
  const follow = () => following && (list.scrollTop = list.scrollHeight);
  list.onscroll = () => {
    following = list.scrollHeight - list.scrollTop - list.clientHeight < 8 || (following && list.scrollTop >= top);
    top = list.scrollTop;
  };
  new ResizeObserver(follow).observe(list);
  new MutationObserver(follow).observe(list, { childList: true });
}

class GameScreen {
  constructor(number) {
    this.number = number;
    this.path = `games/${number}`;
    this.open = true;
    this.marking = Promise.resolve();
    this.edits = 0;
  }

  // Marks go first, so that all reach the record before the game can end.
  // A state remembers which edits of the sheet it was asked for after, so that a late one does not undo newer ones.
  async ask(route, body) {
    let edits, language;
    const before = async () => {
      edits = this.edits;
      await this.marking;
      language = preferences.language;
    };
    const state = await request(this.path + route, body, before);
    return language === preferences.language ? { ...state, edits } : this.ask("");
  }

  async begin() {
    this.sendMarks();
    const [scene, state] = [await request(`${this.path}/scene`), await this.ask("")];
    if (!this.open) return;
    this.prompt = new Prompt(this);
    this.drawScene(scene, state);
    while (this.open && !this.state.ending) {
      // After a refusal, such as that of a full disk, the game goes on as soon as it can.
      await this.goOn().catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        error.tell();
        return sleep(WATCH_EVERY);
      });
    }
  }

  async translate() {
    const [scene, state] = [await request(`${this.path}/scene`), await this.ask("")];
    if (!this.open || !this.state) return;
    if (state.step < this.state.step) return this.translate();
    const restore = state.step === this.state.step && this.prompt.kept();
    this.drawScene(scene, state);
    if (restore) restore();
  }

  drawScene(scene, state) {
    const question = byId("question"), scrolled = ["story", "sheet-box"].map((id) => [byId(id), byId(id).scrollTop]);
    this.scene = scene;
    this.reading = null;
    byId("now").after(question);
    byId("board").replaceChildren(...(scene.board ? [] : [question]));
    // Without a board, there is room on the felt for the question and the hand.
    byId(scene.board ? "turn" : "board").after(byId("holding"));
    question.dataset.key = "";
    this.board = scene.board && new Board(byId("board"), scene);
    this.sheet = new Sheet(byId("sheet"), scene, (row, column) => this.mark(row, column));
    this.sheet.belongsTo(state.seat);
    byId("game").className = scene.board ? "boarded" : "boardless";
    byId("game").hidden = false;
    byId("variant").textContent = scene.variant;
    byId("story").replaceChildren();
    byId("hand").replaceChildren(...state.hand.map((card) => cardFace(scene.cards[card])));
    this.receive(state, true);
    for (const [box, top] of scrolled) box.scrollTop = top;
  }

  get myMove() {
    return this.state.choices.length > 0;
  }

  // Let the rivals play, one action at a time, at a pace that one can follow.
  async goOn() {
    const { step, choices, trouble, story } = this.state;
    const pause = () => this.drawnAt + (READING_TIME[story.at(-1)?.kind] ?? 700) * PACES[this.skipping ? "instant" : preferences.pace] - performance.now();
    if ((this.myMove && !this.automatic) || trouble || document.hidden) {
      if (!(await this.rest(WATCH_EVERY)) && this.open && !document.hidden) this.receive(await this.ask(""));
    } else if (this.myMove) {
      await this.rest(pause());
      if (this.open && step === this.state.step) await this.play(choices[0]);
    } else {
      // The rival thinks while the last action is being read.
      const state = await this.ask("/rival", { step });
      await this.rest(state.step === step && !state.trouble ? 700 : pause());
      this.receive(state);
    }
  }

  // Whether the rest was cut short by something that the person did.
  rest(milliseconds) {
    return Promise.race([new Promise((resolve) => (this.wake = () => resolve(true))), sleep(milliseconds)]);
  }

  skip() {
    this.skipping = true;
    this.drawTurn();
    this.wake?.();
  }

  // There is nothing to choose in showing one's only matching card, nor any card once one skips to the end.
  get automatic() {
    return this.state.choices[0]?.kind === "show" && (this.state.choices.length === 1 || this.skipping);
  }

  // `next(state)` may find a second action that follows at once.
  async play(choice, next = null) {
    const { step } = this.state, seconds = this.automatic ? null : (performance.now() - this.drawnAt) / 1000;
    this.prompt.awaitServer();
    try {
      let state = await this.ask("/move", { step, action: choice.action, seconds });
      if (next?.(state)) state = await this.ask("/move", { step: state.step, action: next(state).action, seconds: 0 });
      this.receive(state);
    } finally {
      if (this.open && this.state.step === step) this.drawTurn();
      this.wake?.();
    }
  }

  async retry(standIn) {
    this.prompt.awaitServer();
    try {
      this.receive(await this.ask("/retry", { step: this.state.step, stand_in: standIn }), true);
    } finally {
      this.drawTurn();
    }
    this.wake?.();
  }

  mark(row, column) {
    if (this.state.ending || typeof this.state.sheet.cells[row][column] === "number") return;
    const marks = this.state.sheet.marks, mark = NEXT_MARK[marks[`${row},${column}`] ?? ""];
    marks[`${row},${column}`] = mark;
    this.drawSheet();
    this.edits++;
    remember(this.path, { [`${row},${column}`]: mark });
    this.sendMarks();
  }

  // The browser keeps each mark until the server has it, so neither a restart nor a closed tab loses one.
  // They go one at a time, so that quick clicks on a cell arrive in their order.
  sendMarks() {
    const send = async () => {
      for (const [cell, mark] of Object.entries(recall(this.path))) {
        const [card, holder] = cell.split(",").map(Number);
        await request(`${this.path}/mark`, { card, holder, mark });
        if (recall(this.path)[cell] === mark) remember(this.path, { [cell]: undefined });
      }
    };
    this.marking = this.marking.then(send).catch((refusal) => refusal.tell());
  }

  async useSheet(mode) {
    this.edits++;
    this.receive(await this.ask("/sheet", { mode }));
  }

  receive(state, redraw = false) {
    const old = this.state;
    if (!this.open || state.step < old?.step) return;
    // Marks that are still on their way are shown too, unless the game is over and its record takes no more.
    if (!state.ending) {
      if (old && state.edits !== this.edits) state.sheet = { ...(state.sheet.mode === old.sheet.mode ? state : old).sheet, marks: old.sheet.marks };
      Object.assign(state.sheet.marks, recall(this.path));
    }
    this.state = state;
    if (redraw || JSON.stringify(state.sheet) !== JSON.stringify(old?.sheet) || state.step !== old.step) this.drawSheet();
    if (!redraw && old?.step === state.step && old.trouble === state.trouble) return;
    if (old?.step !== state.step) this.drawnAt = performance.now();
    this.drawTable();
    this.drawTurn();
    this.drawEnding();
  }

  drawSheet() {
    const { sheet, story, step, ending } = this.state, question = latestQuestion(story, step);
    this.sheet.show(sheet.cells, { marks: sheet.marks, named: question?.fresh ? question.cards : [], closed: Boolean(ending) });
    check("sheet", sheet.mode);
    const reading = this.reading?.step === step ? this.reading : null;
    this.sheet.read(reading);
    const help = sheet.uncountable ? "uncountable" : ending && sheet.mode !== "exact" ? "help_over" : `help_${sheet.mode}`;
    byId("sheet-help").replaceChildren(reading ? readNote(...reading.reasons) : html("small", {}, say(help)));
    this.prompt.annotate();
  }

  drawTable() {
    const { scene, state } = this, { story, ending } = state;
    const question = latestQuestion(story, story.length), line = story.at(-1), list = byId("story");
    const active = ending ? null : state.active;
    this.board?.show(state.pieces, scene.cards[scene.seats[active]?.pawn]?.id);
    showSeats(byId("seats"), scene, { active, question, out: state.out, winner: ending?.winner, forfeited: state.forfeited });
    showQuestion(byId("question"), scene, question);
    byId("dice").replaceChildren(...(line?.kind === "roll" ? dice(line.result, state.step) : [seatEmblem(scene, line?.seat ?? state.seat)]));
    byId("now").lastChild.textContent = line?.text ?? say("you_are", { who: scene.seats[state.seat].short });
    for (const each of story.slice(list.children.length)) list.append(storyLine(scene, each));
  }

  drawTurn() {
    const { state, prompt } = this, waiting = this.myMove && !this.automatic;
    const who = this.scene.seats[state.to_move]?.short;
    document.body.classList.toggle("my-move", waiting);
    // This button is never drawn anew, since a click is lost if the button goes between its press and its release.
    byId("skip").hidden = !state.out.includes(state.seat) || Boolean(state.ending || state.trouble || this.skipping);
    if (waiting) return prompt.show();
    prompt.clear();
    if (state.trouble) {
      const buttons = [prompt.button(say("try_again"), () => this.retry(false), { class: "primary", id: "retry" }), prompt.button(say("stand_in"), () => this.retry(true), { id: "stand-in" })];
      prompt.clear(html("p", { class: "trouble", role: "alert" }, say("rival_failed", { who })), html("div", { class: "buttons" }, buttons));
    } else if (!byId("skip").hidden) {
      prompt.clear(html("p", { class: "waiting" }, say("you_are_out")));
    } else if (!state.ending && !this.myMove) {
      prompt.clear(html("p", { class: "waiting" }, say("waiting", { who })));
    }
  }

  drawEnding() {
    const { ending } = this.state, box = byId("ending"), news = box.hidden;
    box.hidden = !ending;
    if (!ending) return;
    box.replaceChildren(
      html("h2", {}, ending.text),
      html("p", { class: "caption" }, icon("envelope"), " ", say("envelope_held")),
      html("div", { class: "cards" }, ending.envelope.map((card) => cardFace(this.scene.cards[card]))),
      html(
        "div",
        { class: "buttons" },
        html("a", { class: "button primary", id: "replay", href: address(`${this.path}/replay`) }, say("watch_replay")),
        html("a", { class: "button", id: "record", href: address(`${this.path}/record`), download: ending.file }, say("download")),
        html("a", { class: "button", href: "#" }, say("new_game")),
      ),
      ...(data.label ? [] : [html("small", {}, say("saved_as", { file: ending.file }))]),
    );
    if (!news) return;
    showTab("table");
    box.focus({ preventScroll: true });
  }
}
