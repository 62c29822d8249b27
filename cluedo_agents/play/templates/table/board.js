// The board and its pieces, in units of one cell. Names are HTML laid over it, so that they stay legible on a phone.

class Board {
  constructor(box, scene) {
    const { columns, rows, areas, squares, corridor, walls, doors } = scene.board;
    const margin = 0.2, width = columns + 2 * margin, height = rows + 2 * margin;
    const line = (name) => ([[x1, y1], [x2, y2]]) => svg("line", { class: name, x1, y1, x2, y2 });
    this.plan = scene.board;
    this.lights = svg("g", { class: "lights" });
    this.pieces = new Map(scene.cards.filter((card) => card.kind !== "room").map((card) => [card.id, Board.piece(card, scene)]));
    this.picture = svg(
      "svg",
      { viewBox: `${-margin} ${-margin} ${width} ${height}`, role: "group", "aria-label": say("board") },
      svg("path", { class: "corridor", d: corridor }),
      squares.map(({ x, y, bonus }) =>
        svg("rect", { class: `square ${(x + y) % 2 ? "odd" : ""} ${bonus ? "bonus" : ""}`, x: x + 0.04, y: y + 0.04, width: 0.92, height: 0.92, rx: 0.1 }),
      ),
      areas.map((area) => Board.floor(area, scene.cards[area.card])),
      [corridor, ...areas.map((area) => area.outline)].map((d) => svg("path", { class: "wall", d })),
      walls.map(line("wall")),
      doors.map(line("doorway")),
      doors.map(line("door")),
      this.lights,
      squares.filter((square) => square.bonus).map(({ x, y }) => svg("use", { class: "bonus-mark", href: "#lens", x: x + 0.15, y: y + 0.15, width: 0.7, height: 0.7 })),
      // Weapons first, so that pawns stand in front of them.
      [...this.pieces.values()].reverse(),
    );
    const percent = (length, whole) => `${(100 * length) / whole}%`;
    const labels = areas.map(({ box: [x, y, across, down], name, passages, card }) =>
      html(
        "div",
        {
          class: `label ${card === null ? "centre" : ""}`,
          style: `left: ${percent(x + margin, width)}; top: ${percent(y + margin, height)}; width: ${percent(across, width)}; height: ${percent(down, height)}`,
        },
        html("b", {}, name),
        passages.length > 0 && html("small", {}, `⇄ ${passages.join(", ")}`),
      ),
    );
    box.replaceChildren(html("div", { class: "plan", style: `--shape: ${width / height}` }, this.picture, labels));
  }

  static floor(area, card) {
    const [x, y, across, down] = area.box, size = Math.min(across, down, 5) * 0.62;
    return svg(
      "g",
      { class: card ? "room" : "centre", style: card && tint(card) },
      svg("path", { class: "floor", d: area.outline }),
      svg("path", { class: "grain", d: area.outline, fill: `url(#floor-${area.place % 3})` }),
      svg("use", { class: "motif", href: card ? `#room-${card.id}` : "#envelope", x: x + (across - size) / 2, y: y + (down - size) / 2 + 0.2, width: size, height: size }),
    );
  }

  static piece(card, scene) {
    const square = (href, size) => svg("use", { href, x: -size / 2, y: -size / 2, width: size, height: size });
    const initials = (y, size) => svg("text", { transform: `translate(0 ${y}) scale(${size / 10})` }, card.initials);
    const seated = scene.seats.some((seat) => scene.cards[seat.pawn] === card), drawn = byId(`${card.kind}-${card.id}`);
    const parts =
      card.kind === "suspect"
        ? [svg("ellipse", { class: "halo", cy: 0.32, rx: 0.55, ry: 0.28 }), square("#pawn", seated ? 1.15 : 0.85), !drawn && initials(0.22, 0.3)]
        : [svg("circle", { r: 0.4 }), drawn ? square(`#weapon-${card.id}`, 0.62) : initials(0, 0.4)];
    return svg("g", { class: `piece ${card.kind}`, id: `piece-${card.id}`, style: tint(card) }, svg("title", {}, card.name), parts);
  }

  // `positions` has [x, y, size] for each piece that is on the board.
  show(positions, activePawn) {
    for (const [id, piece] of this.pieces) {
      const at = positions[id];
      piece.style.display = at ? "" : "none";
      piece.classList.toggle("active", id === activePawn);
      if (at) piece.style.transform = `translate(${at[0]}px, ${at[1]}px) scale(${at[2]})`;
    }
  }

  // The shape of a room or a square, and its middle.
  outline(place) {
    const area = this.plan.areas.find((each) => each.place === place);
    const square = this.plan.squares.find((each) => each.place === place);
    const [x, y, across, down] = area?.box ?? [square.x, square.y, 1, 1];
    const shape = area ? svg("path", { d: area.outline }) : svg("rect", { x: x + 0.1, y: y + 0.1, width: 0.8, height: 0.8, rx: 0.16 });
    return { shape, x: x + across / 2, y: y + down / 2 };
  }

  // Mark one place, or none.
  point(place) {
    this.lights.replaceChildren(...(place == null ? [] : [fill(this.outline(place).shape, { class: "lit hinted" }, [])]));
  }

  // Light the places that the pawn may move to. Each of `moves` has a `place` and a `text`.
  light(moves, onPick) {
    const targets = moves.map((move) => {
      const { shape, x, y } = this.outline(move.place);
      fill(shape, { class: "lit", role: "button", tabindex: -1, "aria-label": move.text, "data-action": move.action }, [svg("title", {}, move.text)]);
      return { move, shape, x, y };
    });
    const unlit = this.plan.areas.filter((area) => moves.length && !moves.some((move) => move.place === area.place));
    this.lights.replaceChildren(...unlit.map((area) => svg("path", { class: "shade", d: area.outline })), ...targets.map((target) => target.shape));
    targets[0]?.shape.setAttribute("tabindex", 0);
    const nearest = (among, distance) => among.toSorted((one, other) => distance(one) - distance(other))[0];

    this.picture.onclick = (event) => {
      if (event.detail > 1) return;
      // A square is smaller than a finger, so a near miss counts.
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.picture.getScreenCTM().inverse());
      const distance = (target) => Math.hypot(target.x - at.x, target.y - at.y);
      const hit = targets.find((target) => target.shape === event.target) ?? nearest(targets.filter((target) => distance(target) < 0.8), distance);
      if (hit) onPick(hit.move);
    };
    this.lights.onkeydown = (event) => {
      const here = targets.find((target) => target.shape === event.target), way = ARROWS[event.key];
      if (!way && !["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      if (!way) return event.repeat || onPick(here.move);
      const ahead = (target) => (target.x - here.x) * way[0] + (target.y - here.y) * way[1];
      const aside = (target) => Math.abs((target.x - here.x) * way[1] + (target.y - here.y) * way[0]);
      nearest(targets.filter((target) => ahead(target) > 0), (target) => ahead(target) + 2.5 * aside(target))?.shape.focus();
    };
  }
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
