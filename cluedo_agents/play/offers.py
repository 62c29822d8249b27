"""Putting the legal actions to a person."""

from cluedo_env import Rules, View
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.variant.actions import Action
from cluedo_env.variant.names import display_name


def objects_of(rules: Rules, action: Action, language: str) -> str:
    """The names of an action's cards, or of its place."""
    if action.kind == "move" and rules.floor_plan and action.place is not None:
        return display_name(rules.floor_plan.place_names[action.place], language)
    names = [display_name(rules.cards[card], language) for card in action.cards]
    return ", ".join(names) if action.place is None else str(action.place)


def is_walk(rules: Rules, action: Action) -> bool:
    """Whether the action is a move to a corridor square."""
    return action.kind == "move" and action.place is not None and action.place > len(rules.card_set.rooms)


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
