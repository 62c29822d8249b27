"""What stays the same throughout a game, as the pages draw it. None of it is hidden from any seat."""

from collections.abc import Iterable, Sequence
from typing import Any

from cluedo_agents.play.sheets import holders
from cluedo_agents.play.words import variant_in_words, words_in
from cluedo_env import Game, Rules, View
from cluedo_env.render.colours import card_colours, seat_colours
from cluedo_env.render.layout import Point, layout_of
from cluedo_env.render.naming import initials, seat_names, short_name
from cluedo_env.render.story import Happening, Narrator
from cluedo_env.variant.names import display_name


def scene_of(view: View, agents: Sequence[str | None], language: str) -> dict[str, Any]:
    rules, short = view.rules, seat_names(view, language, short=True)
    pawns = [rules.cards.index(pawn) for pawn in view.characters]
    letters = initials(short, 3) if pawns else list(map(str, range(rules.players)))
    sizes: dict[int | str, int] = {"face_up": len(view.face_up), "face_down": rules.row_length, "envelope": 3}
    sizes.update(enumerate(view.hand_sizes))
    seats = [
        {
            "name": name,
            "short": short[seat],
            "initials": letters[seat],
            "colour": colour,
            "pawn": pawns[seat] if pawns else None,
            "agent": agents[seat],
        }
        for seat, (name, colour) in enumerate(zip(seat_names(view, language), seat_colours(view), strict=True))
    ]
    return {
        "variant": variant_in_words(rules, language),
        "cards": cards_of(rules, language),
        "seats": seats,
        "holders": holders(view),
        "sizes": [sizes[holder] for holder in holders(view)],
        "board": _board(rules, language),
    }


def cards_of(rules: Rules, language: str) -> list[dict[str, str]]:
    colours = card_colours(rules.card_set)
    return [
        {
            "id": card,
            "kind": kind,
            "name": display_name(card, language),
            "short": short_name(card, language),
            "initials": letters,
            "colour": colours[card],
        }
        for kind, cards in zip(("suspect", "weapon", "room"), rules.card_set.kinds, strict=True)
        for card, letters in zip(cards, initials([short_name(card, language) for card in cards]), strict=True)
    ]


def _path(loops: Iterable[Sequence[Point]]) -> str:
    return "".join(f"M{' '.join(f'{x},{y}' for x, y in loop[:-1])}Z" for loop in loops)


def _board(rules: Rules, language: str) -> dict[str, Any] | None:
    if (board := rules.floor_plan) is None:
        return None
    layout, names = layout_of(board), [display_name(name, language) for name in board.place_names]
    areas = [
        {
            "place": area.place,
            "card": None if area.place == board.centre else rules.cards.index(board.rooms[area.place]),
            "name": names[area.place],
            "outline": _path(area.outline),
            "box": area.box,
            "passages": [names[room] for room in area.links],
        }
        for area in layout.areas
    ]
    squares = [
        {"place": place, "x": column, "y": row, "bonus": rules.bonus_cards and board.grid[row][column] == "?"}
        for (row, column), place in board.squares.items()
    ]
    return {
        "columns": len(board.grid[0]),
        "rows": len(board.grid),
        "areas": areas,
        "squares": squares,
        "corridor": _path(layout.corridor),
        "walls": layout.walls,
        "doors": layout.doors,
    }


def story_lines(view: View, events: Iterable[Happening], language: str) -> list[dict[str, Any]]:
    narrator = Narrator(view, language, grammar=language)
    return [event._asdict() | {"text": narrator.tell(event)} for event in events]


def ending_in_words(game: Game, language: str) -> str:
    words = words_in(language)
    if game.outcome is None:
        return words["unfinished"].format(turns=game.turn)
    winner = None if game.winner is None else seat_names(game.view(0), language)[game.winner]
    return words[f"ended_{game.outcome}"].format(who=winner)
