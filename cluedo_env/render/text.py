"""A seat's view as plain text, for terminals and for language models."""

from cluedo_env import checks
from cluedo_env.game.game import View
from cluedo_env.render.story import listed, seat_names, story
from cluedo_env.variant.board import Board
from cluedo_env.variant.names import LANGUAGES, display_name

_CELL = 3
_COLUMN = 10


def _rows_of(board: Board, place: int) -> list[list[tuple[int, int]]]:
    """The unbroken runs of an area's cells, longest first and then from the top."""
    runs: list[list[tuple[int, int]]] = []
    for row, column in board.place_cells[place]:
        if runs and runs[-1][-1] == (row, column - 1):
            runs[-1].append((row, column))
        else:
            runs.append([(row, column)])
    return sorted(runs, key=len, reverse=True)


def board_as_text(view: View, language: str = "en") -> str:
    """The floor plan with row and column numbers, if there is one. A number in brackets is the pawn of that seat."""
    board, places = view.rules.floor_plan, view.places
    if board is None:
        return ""
    bonus = " ? " if view.rules.bonus_cards else " . "
    cells = [[{" ": "   ", ".": " . ", "?": bonus}.get(cell, ":::") for cell in row] for row in board.grid]
    for _, (row, column) in board.doors:
        cells[row][column] = " + "
    for place, name in enumerate(board.place_names):
        seats = [str(seat) for seat, pawn in enumerate(view.characters) if places[pawn] == name]
        runs = _rows_of(board, place)
        if place > board.centre and seats:
            row, column = runs[0][0]
            cells[row][column] = f"[{seats[0]}]" if len(seats) == 1 else "[*]"
        elif place <= board.centre:
            labels = [display_name(name, language), *([f"[{' '.join(seats)}]"] if seats else [])]
            for label, run in zip(labels, runs, strict=False):
                line = label[: _CELL * len(run)].center(_CELL * len(run), ":")
                for index, (row, column) in enumerate(run):
                    cells[row][column] = line[_CELL * index : _CELL * (index + 1)]
    header = " " * _CELL + "".join(f"{column:^{_CELL}}" for column in range(len(cells[0])))
    return "\n".join(line.rstrip() for line in [header, *(f"{n:>2} {''.join(row)}" for n, row in enumerate(cells))])


def sheet_as_text(view: View, language: str = "en") -> str:
    """The exact chance of each card at each holder: `yes`, `-` or a percentage."""
    odds = view.probabilities()
    cards = [display_name(card, language) for card in view.rules.cards]
    heads: dict[int | str, str] = dict(enumerate(seat_names(view, language, short=True)))
    heads |= {pile: pile.replace("_", " ") for pile in ("face_up", "face_down", "envelope") if odds[pile].any()}
    width, column = max(map(len, cards)), max(_COLUMN, *(len(head) + 1 for head in heads.values()))
    lines = [" " * width + "".join(f"{head:>{column}}" for head in heads.values())]
    for number, card in enumerate(cards):
        lines.append(f"{card:<{width}}" + "".join(f"{percent(odds[holder][number]):>{column}}" for holder in heads))
    return "\n".join(lines)


def percent(chance: float) -> str:
    """Rounding never makes a doubt look like a certainty."""
    if chance in (0, 1):
        return "yes" if chance else "-"
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"


def seats_as_text(view: View, language: str = "en") -> str:
    """Write a line about each seat, and then the viewer's hand and the face-up cards."""

    def names(cards: list[str]) -> str:
        return listed([display_name(card, language) for card in cards])

    lines = []
    sizes = view.hand_sizes
    for seat, name in enumerate(seat_names(view, language)):
        heading = name
        facts = []
        if view.characters:
            heading = f"Seat {seat}"
            facts.append(f"{name}, at {names([view.places[view.characters[seat]]])}")
        if seat == view.seat:
            heading += " (you)"
        if not view.characters or len(set(sizes)) > 1:
            facts.append("1 card" if sizes[seat] == 1 else f"{sizes[seat]} cards")
        if seat in view.out:
            facts.append("out")
        lines.append(f"{heading}: {', '.join(facts)}")
    lines.append(f"Your hand: {names(view.hand)}")
    if view.face_up:
        lines.append(f"Face up: {names(view.face_up)}")
    return "\n".join(lines)


def _legal_as_text(view: View) -> list[str]:
    """Any three cards may be named, so one line stands for all the actions that name three."""
    actions = [view.rules.action_table[number] for number in view.legal_actions()]
    any_three = "{} SUSPECT WEAPON ROOM, with any three such cards"
    return list(dict.fromkeys(any_three.format(each.kind) if len(each.cards) == 3 else each.text for each in actions))


def view_as_text(view: View, language: str = "en", *, beliefs: bool = True, last: int | None = None) -> str:
    """Describe a seat's view in plain text, for a terminal or a language model.

    The text has the board, the seats, the story of the game so far, the clue sheet and the legal actions. The clue
    sheet is a table of the exact probability of each card in each place.

    Args:
        view: What the seat knows.
        language: `"en"` or `"fi"`, for the names of the cards and seats. The sentences are always English.
        beliefs: Whether to include the clue sheet, which does the reader's deduction for them.
        last: How many of the story's latest lines to include. The default is all.

    Returns:
        Several lines of text, ending in a newline.
    """
    language = checks.choice(language, "language", LANGUAGES)
    lines, legal, edition = story(view, language), _legal_as_text(view), view.rules.card_set
    # With neither a floor plan nor a sheet, nothing else would name all the cards.
    kinds = zip(("Suspects", "Weapons", "Rooms"), edition.kinds, strict=True)
    cards = [f"{kind}: {', '.join(display_name(card, language) for card in ids)}" for kind, ids in kinds]
    parts = [
        board_as_text(view, language) or ("" if beliefs else "\n".join(cards)),
        seats_as_text(view, language),
        "\n".join(lines if last is None else lines[max(len(lines) - last, 0) :]),
        sheet_as_text(view, language) if beliefs else "",
        f"Your legal actions: {'; '.join(legal)}" if legal else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
