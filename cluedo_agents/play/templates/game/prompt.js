// Asking the person for a decision. What is offered follows from the kinds of the legal actions, in any variant.

const NAMES_CARDS = ["suggest", "accuse", "name", "ask", "send"];
const sameCards = (one, other) => String(one) === String(other);

class Prompt {
  // `game` has the scene, the state, the board and the sheet, and plays what is chosen.
  constructor(game) {
    this.game = game;
    this.form = byId("prompt");
    this.form.onkeydown = (event) => !(event.repeat && event.key === "Enter");
    this.clear();
  }

  clear(...content) {
    this.game.board?.light([], null);
    this.form.className = "";
    this.form.onchange = null;
    this.form.onsubmit = () => false;
    this.form.replaceChildren(...content);
    this.picking = this.commitment = null;
  }

  // The choices go at once, so that none is made twice. Words take their place only if the answer is late.
  awaitServer() {
    const line = html("p", { class: "waiting" });
    this.clear(line);
    setTimeout(() => (line.textContent = say("waiting_for_server")), 1000);
  }

  // A function that puts back what has been picked so far, once the prompt has been drawn anew.
  kept() {
    const { commitment } = this, picks = [...new FormData(this.form)];
    return () => {
      if (commitment) this.pickAccusation(commitment);
      for (const [name, card] of picks) check(name, card);
      this.form.onchange?.();
    };
  }

  // A button that a double click presses once: its second click must not land on whatever has taken its place.
  button(label, onPress, attributes = {}) {
    return html("button", { type: "button", onclick: (event) => event.detail > 1 || onPress(), ...attributes }, label);
  }

  choiceButton(choice, label, primary = false) {
    return this.button(label, () => this.choose(choice), { class: primary && "primary", "data-action": choice.action });
  }

  heading(text) {
    return html("div", { class: "heading" }, html("h2", {}, text), data.hints && this.button(say("hint"), () => this.hint(), { id: "hint", "aria-keyshortcuts": "h" }));
  }

  placeName(choice) {
    return this.game.scene.board.areas.find((area) => area.place === choice.place)?.name;
  }

  // Declaring, or entering the centre, cannot be taken back. So the cards are named first, and both are then played.
  choose(choice) {
    if (choice.commits) this.pickAccusation(choice);
    else this.game.play(choice);
  }

  show() {
    const { state, scene } = this.game, choices = state.choices;
    const ofKind = (...kinds) => choices.filter((choice) => kinds.includes(choice.kind));
    const bare = ofKind("roll", "stay", "pass", "declare").map((choice) => this.choiceButton(choice, say(`do_${choice.kind}`), ["roll", "pass"].includes(choice.kind)));
    const naming = ofKind(...NAMES_CARDS), shows = ofKind("show"), peeks = ofKind("peek"), moves = ofKind("move");
    this.clear();
    if (naming.length) {
      const groups = naming[0].cards.map((_, slot) => [...new Set(naming.map((choice) => choice.cards[slot]))]);
      const find = (cards) => naming.find((choice) => sameCards(choice.cards, cards));
      const room = state.phase === "suggest" && scene.cards[state.room];
      const title = room ? say("ask_suggest_in", { room: room.name }) : say(`ask_${naming[0].kind}`);
      this.pick(title, groups, naming[0].kind, find, (cards) => this.game.play(find(cards)), bare);
    } else if (shows.length) {
      const cards = shows.map((choice) => this.choiceButton(choice, cardFace(scene.cards[choice.cards[0]])));
      this.form.append(this.heading(say("ask_show", { who: scene.seats[state.active].short })), html("div", { class: "cards" }, cards));
    } else if (peeks.length) {
      const cards = peeks.map((choice) => {
        const seen = state.story.find((line) => line.kind === "peek" && line.place === choice.place && line.cards.length);
        const back = this.choiceButton(choice, cardBack(say("card_number", { number: choice.place + 1 })));
        return fill(back, { "aria-label": choice.text }, [html("small", {}, seen ? scene.cards[seen.cards[0]].short : "?")]);
      });
      this.form.append(this.heading(say("ask_peek")), html("div", { class: "cards" }, cards));
    } else {
      const rooms = moves.filter((choice) => this.placeName(choice));
      const enter = rooms.map((choice) => this.choiceButton(choice, choice.commits ? say("do_centre") : this.placeName(choice), !bare.length && !choice.commits));
      const headFor = state.towards.map((way) => this.button(`→ ${this.placeName(way)}`, () => this.choose(moves.find((move) => move.action === way.action)), { class: "quiet", title: say("head_for") }));
      const title = say(state.phase === "end" ? "ask_end" : bare.length ? "ask_turn" : "ask_move");
      this.form.append(this.heading(title), html("div", { class: "buttons moves" }, bare, enter, headFor));
      this.game.board?.light(moves, (choice) => this.choose(choice));
    }
    this.takeFocus();
  }

  pickAccusation(commitment) {
    const { cards } = this.game.scene;
    const groups = KINDS.map((kind) => [...cards.keys()].filter((card) => cards[card].kind === kind));
    const accuse = (named) =>
      this.game.play(commitment, (state) => state.choices.find((choice) => choice.kind === "accuse" && sameCards(choice.cards, named)));
    this.clear();
    this.pick(say("ask_accuse"), groups, "accuse", () => true, accuse, [this.button(say("cancel"), () => this.show(), { id: "cancel" })]);
    this.commitment = commitment;
    this.takeFocus();
  }

  // One card from each group, and then a button. `allowed(cards)` says whether they make a legal action.
  pick(title, groups, kind, allowed, onPick, others) {
    const chosen = () => groups.map((_, slot) => Number(new FormData(this.form).get(`slot-${slot}`) ?? NaN));
    const confirm = html("button", { class: "primary", id: "confirm" }, say(`do_${kind}`));
    const fields = groups.map((group, slot) => {
      const kinds = new Set(group.map((card) => this.game.scene.cards[card].kind));
      const chips = group.map((card) => this.chip(card, slot, group.length === 1));
      return html("div", { class: "chips", role: "radiogroup", "aria-label": say(kinds.size > 1 ? "card" : [...kinds][0]) }, chips);
    });
    this.form.className = "picking";
    this.form.append(this.heading(title), html("div", { class: "groups" }, fields), html("div", { class: "buttons" }, confirm, others));
    this.form.onchange = () => (confirm.disabled = chosen().some(Number.isNaN) || !allowed(chosen()));
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (!confirm.disabled) onPick(chosen());
    };
    this.form.onchange();
    this.picking = kind;
    this.annotate();
  }

  chip(number, slot, checked) {
    const card = this.game.scene.cards[number];
    const radio = html("input", { type: "radio", name: `slot-${slot}`, value: number, checked });
    return html("label", { class: "chip", title: card.name, style: tint(card) }, radio, emblem(card), html("span", {}, html("b", {}, card.short), html("small")));
  }

  // Under each card goes what the clue sheet says of it, since a phone cannot show both at once.
  // Asking and sending name players, pawns and rooms, of which the sheet says nothing.
  annotate() {
    if (["ask", "send"].includes(this.picking)) return;
    for (const radio of this.form.querySelectorAll("input")) {
      const card = Number(radio.value), { verdict, odds } = this.game.sheet.verdicts[card];
      const likelihood = typeof odds === "number" ? `${odds}%` : "";
      radio.parentNode.className = `chip ${verdict}`;
      radio.parentNode.querySelector("small").textContent = this.game.state.hand.includes(card) ? say("yours") : verdict === "open" ? likelihood : say(verdict);
    }
  }

  // The keyboard follows the game, unless its user is busy elsewhere on the page.
  takeFocus() {
    if (!document.activeElement.closest("#notes, #settings, #telling")) {
      const first = (this.game.state.phase === "move" && document.querySelector(".lit")) || this.form.querySelector("input, button:not(#hint)");
      first?.focus({ preventScroll: true });
    }
  }

  // Point at what the adviser would do. The person still has to do it.
  async hint() {
    const { step } = this.game.state, button = byId("hint");
    button.disabled = true;
    const { action, advised, risk, read, reading } = await request(`${this.game.path}/hint`, { step }).finally(() => (button.disabled = false));
    const choice = step === this.game.state.step && this.game.state.choices.find((each) => each.action === action);
    if (!choice || !button.isConnected) return;
    if (choice.commits) this.pickAccusation(choice);
    else this.show();
    const targets = document.querySelectorAll(`[data-action="${action}"]`);
    targets.forEach((target) => target.classList.add("hinted"));
    if (!targets.length) {
      advised.cards.forEach((card, slot) => check(`slot-${slot}`, card));
      this.form.onchange();
    }
    const text = advised.kind === "move" && !this.placeName(advised) ? say("marked_square") : advised.text;
    const figures = [html("b", {}, risk), read && html("b", { class: "read-words" }, ` ${read}`)];
    this.form.firstChild.after(html("p", { id: "advice", role: "status" }, html("b", {}, say("hint")), ` · ${text}. `, figures));
    (this.form.querySelector(".hinted") ?? targets[0] ?? byId("confirm")).focus();

    if (!reading) return;
    this.game.reading = { ...reading, step };
    this.game.drawSheet();
    // A phone cannot show the sheet too, so it has the first reason beside the cards.
    if (this.picking && reading.reasons.length) byId("advice").after(readNote(reading.reasons[0]));
  }
}
