"""A seat's view as plain text, for terminals and for language models."""

from cluedo_env import checks
from cluedo_env.game.game import View
from cluedo_env.render.story import listed, tell
from cluedo_env.variant.board import Board
from cluedo_env.variant.names import LANGUAGES, display_name
from cluedo_env.variant.rules import Rules

_CELL = 3


def starting_places(rules: Rules) -> dict[str, str]:
    places = rules.setting["starts"][0]
    return {
        pawn: rules.floor_plan.place_names[place] for pawn, place in zip(rules.card_set.suspects, places, strict=False)
    }


def story(view: View, language: str = "en") -> list[str]:
    return tell(view.history(), view.characters, starting_places(view.rules), language)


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
    """The floor plan with row and column numbers. A number in brackets is the pawn of that seat."""
    board, places = view.rules.floor_plan, view.places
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
    heads: dict[int | str, str] = {
        seat: display_name(pawn, language).split()[0] for seat, pawn in enumerate(view.characters)
    }
    heads |= {pile: pile.replace("_", " ") for pile in ("face_up", "face_down", "envelope") if odds[pile].any()}
    width = max(map(len, cards))
    lines = [" " * width + "".join(f"{head:>10}" for head in heads.values())]
    for number, card in enumerate(cards):
        lines.append(f"{card:<{width}}" + "".join(f"{percent(odds[holder][number]):>10}" for holder in heads))
    return "\n".join(lines)


def percent(chance: float) -> str:
    """Rounding never makes a doubt look like a certainty."""
    if chance in (0, 1):
        return "yes" if chance else "-"
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"


def seats_as_text(view: View, language: str = "en") -> str:
    def names(cards: list[str]) -> str:
        return listed([display_name(card, language) for card in cards])

    lines = [
        f"Seat {seat}{' (you)' * (seat == view.seat)}: {names([pawn])}, "
        f"at {names([view.places[pawn]])}{', out' * (seat in view.out)}"
        for seat, pawn in enumerate(view.characters)
    ]
    return "\n".join(
        [*lines, f"Your hand: {names(view.hand)}", *([f"Face up: {names(view.face_up)}"] if view.face_up else [])]
    )


def view_as_text(view: View, language: str = "en", *, beliefs: bool = True, last: int | None = None) -> str:
    """The board, the seats, the story (or its `last` lines), the clue sheet and the legal actions."""
    language = checks.choice(language, "language", LANGUAGES)
    lines = story(view, language)
    legal = [view.describe(action) for action in view.legal_actions()]
    if view.phase == "accuse" and legal:
        legal = ["accuse SUSPECT WEAPON ROOM, with any three such cards"]
    parts = [
        board_as_text(view, language),
        seats_as_text(view, language),
        "\n".join(lines if last is None else lines[max(len(lines) - last, 0) :]),
        sheet_as_text(view, language) if beliefs else "",
        f"Your legal actions: {'; '.join(legal)}" if legal else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
