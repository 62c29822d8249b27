"""Putting the legal actions to a person."""

from typing import Any

from cluedo_agents.play.words import Teller
from cluedo_env import Rules, View
from cluedo_env.encodings.encoding import Encoding


def is_walk(rules: Rules, number: int) -> bool:
    """Whether the action is a move to a corridor square."""
    action = rules.action_table[number]
    return action.kind == "move" and action.place is not None and action.place > len(rules.card_set.rooms)


def commits(rules: Rules, number: int) -> bool:
    """Whether the action binds one to accuse: it declares, or enters the centre."""
    action = rules.action_table[number]
    return action.kind == "declare" or (action.kind == "move" and action.place == len(rules.card_set.rooms))


def ways_towards(view: View) -> dict[int, int]:
    """After a roll: for each room and the centre, the move that takes the pawn there or nearest to it."""
    if view.phase != "move":
        return {}
    mask = view.action_mask("compact", beliefs=False)
    return {
        choice.place: view.expand(number, "compact", beliefs=False)
        for number, choice in enumerate(Encoding("compact").action_table(view.rules))
        if choice.kind == "go" and choice.place is not None and mask[number]
    }


def _nearest_room(view: View, square: int) -> int:
    assert view.rules.floor_plan is not None
    names, rooms = view.rules.floor_plan.place_names, range(len(view.rules.card_set.rooms))
    return min(rooms, key=lambda room: view.steps(names[square], names[room]) or len(names))


def action_in_words(teller: Teller, number: int) -> str:
    """As on a button. A square has no name, so it goes by the nearest room."""
    rules, action = teller.rules, teller.rules.action_table[number]
    if action.place is None:
        first, last = (teller.card(action.cards[end]) if action.cards else "" for end in (0, -1))
        key = "choose_suggest_here" if action.kind == "suggest" and len(action.cards) == 2 else f"choose_{action.kind}"
        return teller.say(key, cards=teller.named(action.cards), first=first, last=last)
    if action.kind == "peek":
        return teller.say("choose_peek", number=action.place + 1)
    if is_walk(rules, number):
        return teller.say("choose_walk", room=teller.place(_nearest_room(teller.view, action.place)))
    return teller.say("choose_centre" if commits(rules, number) else "choose_move", room=teller.place(action.place))


def square_in_words(teller: Teller, number: int) -> str:
    """Name a walk by its square's row and column, counted from 1 at the top left, and by the nearest room."""
    board, square = teller.rules.floor_plan, teller.rules.action_table[number].place
    assert board is not None and square is not None
    row, column = next(cell for cell, place in board.squares.items() if place == square)
    room = teller.place(_nearest_room(teller.view, square))
    return teller.say("choose_square", row=row + 1, column=column + 1, room=room)


def choice_of(teller: Teller, number: int) -> dict[str, Any]:
    action = teller.rules.action_table[number]
    return {
        "action": number,
        "kind": action.kind,
        "cards": action.cards,
        "place": action.place,
        "text": action_in_words(teller, number),
        "commits": commits(teller.rules, number),
    }
