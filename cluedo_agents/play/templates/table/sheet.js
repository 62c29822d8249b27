// The clue sheet: a row for each card and a column for each holder.
// A cell is a percentage (0 and 100 are certain), "maybe", or null if nothing is known.

class Sheet {
  // With `onMark(card, column)`, the cells that the sheet does not fill are buttons.
  constructor(table, scene, onMark = null) {
    this.envelope = scene.holders.indexOf("envelope");
    const isSeat = (holder) => typeof holder === "number";
    const nameOf = (holder) => (isSeat(holder) ? scene.seats[holder].short : say(holder));
    this.scene = scene;
    this.table = table;
    this.corner = html("td");
    this.heads = scene.holders.map((holder) =>
      html(
        "th",
        { scope: "col", title: nameOf(holder), "aria-label": nameOf(holder) },
        isSeat(holder) ? seatEmblem(scene, holder) : html("span", { class: "emblem pile" }, icon(holder)),
        html("small", {}, isSeat(holder) ? scene.board && scene.seats[holder].initials : say(`${holder}_short`)),
      ),
    );
    this.cells = scene.cards.map((card, row) =>
      scene.holders.map((holder, column) => {
        const cell = html(onMark ? "button" : "span", onMark ? { tabindex: row + column ? -1 : 0, onclick: () => onMark(row, column) } : {});
        cell.title = `${card.name}: ${nameOf(holder)}`;
        return cell;
      }),
    );
    this.rows = scene.cards.map((card, row) =>
      html(
        "tr",
        {},
        html("th", { scope: "row", title: card.name }, html("div", {}, emblem(card), html("span", {}, card.short))),
        this.cells[row].map((cell, column) => html("td", { class: column === this.envelope && "envelope" }, cell)),
        html("td", { class: "read", title: `${card.name}: ${say("read_short")}` }),
      ),
    );
    table.replaceChildren(
      html("thead", {}, html("tr", {}, this.corner, this.heads, html("th", { scope: "col", class: "read", title: say("read") }, html("b", {}, "~"), html("small", {}, say("read_short"))))),
      ...KINDS.map((kind) => html("tbody", {}, this.rows.filter((_, row) => scene.cards[row].kind === kind))),
      html("tfoot", {}, html("tr", {}, html("th", { scope: "row" }, say("cards_held")), scene.sizes.map((size) => html("td", {}, String(size))))),
    );
    table.style.setProperty("--holders", scene.holders.length);
    table.style.setProperty("--cards", scene.cards.length);
    table.onkeydown = (event) => {
      const row = this.cells.findIndex((cells) => cells.includes(event.target)), way = ARROWS[event.key];
      if (row < 0 || !way) return;
      event.preventDefault();
      this.cells[row + way[1]]?.[this.cells[row].indexOf(event.target) + way[0]]?.focus();
    };
  }

  // The heading stays in view, so it is the place to say whose sheet this is.
  belongsTo(seat) {
    this.corner.textContent = say(seat === this.scene.you ? "sheet_of_you" : "sheet_of", { who: this.scene.seats[seat].short });
    this.heads.forEach((head, column) => head.classList.toggle("owner", column === seat));
  }

  // Read odds have a column of their own, which is there only while there is a reading.
  // A card that the facts settle gets its sign there, since a plain sheet may not show whether it is in or out.
  read(reading) {
    this.table.classList.toggle("has-reading", Boolean(reading));
    this.rows.forEach((row, card) => {
      const odds = reading?.odds[card] ?? "", settled = ["yes", "no"].includes(odds);
      row.lastChild.replaceChildren(settled ? html("span", { class: `cell settled ${odds}` }, html("span", { class: "unseen" }, say(odds))) : odds);
    });
  }

  // `marks` are a person's own, by "row,column". They show wherever the sheet itself knows nothing certain.
  // A `closed` sheet takes no more of them.
  show(values, { marks = {}, named = [], closed = false } = {}) {
    const written = { yes: 100, no: 0, maybe: "maybe" };
    this.verdicts = values.map((known, row) => {
      const shown = known.map((value, column) => {
        const mark = typeof value === "number" ? undefined : marks[`${row},${column}`];
        const cell = this.cells[row][column], seen = mark ? written[mark] : value;
        const sign = { 100: "yes", 0: "no", maybe: "maybe" }[seen];
        cell.className = `cell ${sign ?? (seen === null ? "" : "odds")} ${mark ? "written" : ""} ${closed || typeof value === "number" ? "fixed" : ""}`;
        cell.style.setProperty("--heat", typeof seen === "number" ? seen : 0);
        cell.replaceChildren(sign ? html("span", { class: "unseen" }, say(sign)) : seen === null ? "" : `${seen}%`);
        return seen;
      });
      const elsewhere = shown.some((value, column) => value === 100 && column !== this.envelope);
      const verdict = shown[this.envelope] === 100 ? "guilty" : shown[this.envelope] === 0 || elsewhere ? "cleared" : "open";
      this.rows[row].className = `${verdict} ${named.includes(row) ? "named" : ""}`;
      return { verdict, odds: shown[this.envelope] };
    });
  }
}

// What is read from the rivals' play looks the same everywhere, and like nothing that is certain.
const readNote = (...sentences) => html("p", { class: "read-note" }, html("b", {}, `${say("read")}. `), sentences.filter(Boolean).join(" ") || say("read_nothing"));
