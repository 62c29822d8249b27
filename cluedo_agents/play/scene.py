"""What every seat knows of a game, as the pages draw it: the cards, the board, who plays, and how it ended."""

from collections.abc import Iterable, Sequence
from typing import Any

from cluedo_agents.play.saved import SavedGame
from cluedo_agents.play.sheets import holder_sizes, holders
from cluedo_agents.play.words import Teller, agent_in_words, variant_in_words
from cluedo_env import Rules, View
from cluedo_env.render.artwork import card_colours, seat_colours
from cluedo_env.render.layout import Point, layout_of
from cluedo_env.render.story import initials, short_name
from cluedo_env.variant.names import display_name


def scene_of(view: View, saved: SavedGame, teller: Teller) -> dict[str, Any]:
    rules, language = view.rules, teller.language
    pawns = [rules.cards.index(pawn) for pawn in view.characters]
    letters = initials(teller.seats, 3) if pawns else [str(seat + 1) for seat in range(rules.players)]
    seats = [
        {
            "short": teller.seats[seat],
            "initials": letters[seat],
            "colour": colour,
            "pawn": pawns[seat] if pawns else None,
            "agent": player_of(saved, seat, teller),
        }
        for seat, colour in enumerate(seat_colours(view))
    ]
    return {
        "variant": variant_in_words(rules, language),
        "cards": cards_of(rules, language),
        "seats": seats,
        "you": teller.you,
        "holders": holders(view),
        "sizes": holder_sizes(view),
        "board": _board(rules, language),
    }


def player_of(saved: SavedGame, seat: int, teller: Teller) -> str:
    """Who plays a seat: you, a person, an agent, or "" if the record does not say."""
    if seat == saved.seat:
        return teller.words["you"] if seat == teller.you else saved.person.label or teller.words["person"]
    return agent_in_words(saved.agents[seat] or "", teller.language)


def seat_in_full(saved: SavedGame, seat: int, teller: Teller) -> str:
    player = player_of(saved, seat, teller)
    return f"{teller.seats[seat]} ({player})" if player else teller.seats[seat]


def ending_of(saved: SavedGame, teller: Teller) -> str:
    game = saved.game
    if game.outcome is None:
        return teller.say("unfinished", turns=game.turn)
    if game.winner is None:
        return teller.say(f"ended_{game.outcome}")
    key = "ended_stand_in" if saved.winner is None else f"ended_{game.outcome}"
    return teller.say(key, saved.winner, who=seat_in_full(saved, game.winner, teller))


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
