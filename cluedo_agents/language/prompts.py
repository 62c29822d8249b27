"""The text protocol. A prompt is made from one seat's view alone, and stands alone: a model needs no memory.

Scores are comparable only under one wording, so any change to what a model is sent needs a new PROTOCOL.
"""

from collections import defaultdict

from cluedo_agents.language import rulebook
from cluedo_agents.language.chat import Messages
from cluedo_agents.language.history import history_lines, place_text
from cluedo_env import IllegalActionError, View
from cluedo_env.render.text import percent
from cluedo_env.variant.actions import Action

PROTOCOL = 1

_DECISIONS = {
    "start": "It is your turn.",
    "move": "You rolled {roll}. Choose where to move.",
    "suggest": "You are in {here}, and must make a suggestion.",
    "show": "Seat {active} suggested {question}. You must show one of those cards.",
    "peek": "Your rival had none of the cards. Choose a face-down position to look at.",
    "accuse": "You must now accuse. Name the three cards that you think are in the envelope.",
    "end": "Your turn is ending. You may accuse first.",
    "reveal": "Seat {active} asks you for a card, with a bonus card. You must show one.",
    **{effect: f"Your bonus card lets you {text}." for effect, text in rulebook.EFFECT_TEXTS.items()},
}
# Hundreds of actions are given as a pattern, which also keeps any one of them from being copied.
_PATTERNS = {
    "suggest": "suggest SUSPECT WEAPON ROOM",
    "accuse": "accuse SUSPECT WEAPON ROOM",
    "name": "name CARD",
    "send": "send SUSPECT ROOM",
}


def as_messages(sections: dict[str, list[str]]) -> Messages:
    """One message, since some chat templates have no system role. What never changes comes first, for caches."""
    parts = ["\n".join([f"# {title}", *lines]) for title, lines in sections.items() if lines]
    return [{"role": "user", "content": "\n\n".join(["This is the deduction game Cluedo.", *parts])}]


def move_prompt(view: View, *, beliefs: bool = False) -> Messages:
    """The messages that ask for the seat's next action. `beliefs` adds the exact chance of every card's place."""
    if view.to_move != view.seat:
        raise IllegalActionError(f"seat {view.seat} has nothing to decide; ask the seat that is to move")
    rules = view.rules
    return as_messages(
        {
            "Rules": rulebook.evidence_rules(rules) + rulebook.turn_rules(rules),
            "Cards": rulebook.cards_text(rules),
            "The deal": deal_lines(view),
            "History": history_lines(view, movement=True) or ["Nothing has happened yet."],
            "Now": _position_lines(view),
            "Exact chances, if all deals that fit are equally likely": _belief_lines(view) if beliefs else [],
            "Your decision": [*_decision_lines(view), f"You may reason first. {how_to_move(view)}"],
        }
    )


def how_to_move(view: View) -> str:
    choices = "; ".join(_choices(view))
    return (
        f'End your reply with one line that has "ACTION:" and then exactly one action.\nYour legal actions: {choices}'
    )


def deal_lines(view: View) -> list[str]:
    rules = view.rules
    sizes = ", ".join(f"Seat {seat} has {size}" for seat, size in enumerate(view.hand_sizes))
    lines = [f"You are Seat {view.seat}.", f"Your hand: {', '.join(view.hand)}", f"Cards in each hand: {sizes}"]
    if view.face_up:
        lines.append(f"Face up: {', '.join(view.face_up)}")
    if rules.row_length:
        lines.append(f"Face-down row: {rulebook.count_of(rules.row_length, 'card')}, in positions numbered from 0")
    return lines


def holder_name(holder: int | str) -> str:
    """A key of `View.probabilities` as prompts and answers write it."""
    return f"seat {holder}" if isinstance(holder, int) else holder.replace("_", " ")


def _position_lines(view: View) -> list[str]:
    lines = [f"This is turn {view.turn + 1} of {view.rules.max_turns} at most."]
    lines += [f"Seat {seat} is out." for seat in view.out]
    places = view.places
    for seat, pawn in enumerate(view.characters):
        lines.append(f"Seat {seat}{' (you)' * (seat == view.seat)} has the {pawn} pawn, at {place_text(places[pawn])}.")
    if view.characters and view.phase == "start":
        here = places[view.characters[view.seat]]
        walks = [(goal, view.steps(here, goal)) for goal in _goals(view) if goal != here]
        lines.append(f"Steps on foot from your pawn: {', '.join(f'{goal} {steps}' for goal, steps in walks if steps)}")
    return lines


def _belief_lines(view: View) -> list[str]:
    odds, lines = view.probabilities(), []
    for number, card in enumerate(view.rules.cards):
        places = [(holder_name(holder), chances[number]) for holder, chances in odds.items() if chances[number]]
        chances = (f"{place} {'100%' if chance == 1 else percent(chance)}" for place, chance in places)
        lines.append(f"{card}: {', '.join(chances)}")
    return lines


def _legal(view: View) -> list[Action]:
    return [view.rules.action_table[number] for number in view.legal_actions()]


def _goals(view: View) -> list[str]:
    board = view.rules.floor_plan
    return [] if board is None else [*board.rooms, *([] if board.accuse_anywhere else ["centre"])]


def _decision_lines(view: View) -> list[str]:
    here = view.places[view.characters[view.seat]] if view.characters else None
    facts = {"roll": view.roll, "here": here, "active": view.active, "question": ", ".join(view.question)}
    lines = [_DECISIONS[view.phase].format(**facts)]
    kinds = {action.kind for action in _legal(view)}
    if "declare" in kinds:
        lines.append("If you choose accuse, you are then asked for the three cards, and cannot take it back.")
    if kinds & _PATTERNS.keys():
        lines.append("A word in capitals stands for a card of that kind, which you choose.")
    if view.phase == "send_pawn":
        lines.append("The pawn cannot be your own, or be in that room already.")
    return lines + (_route_lines(view) if view.phase == "move" else [])


def _route_lines(view: View) -> list[str]:
    """Where each square leads, in place of a map: finding the way on a grid is not what is being tested."""
    board = view.rules.floor_plan
    assert board is not None
    stops = [board.place_names[action.place] for action in _legal(view) if action.place is not None]
    squares, ways = [stop for stop in stops if "," in stop], defaultdict(list)
    for goal in _goals(view):
        walks = [(steps, square) for square in squares if (steps := view.steps(square, goal))]
        if walks and goal not in stops:
            steps, square = min(walks)
            ways[square].append(f"{goal} ({rulebook.count_of(steps, 'step')} more)")
    lines = [f"Square {square} is the nearest on foot to {', '.join(goals)}." for square, goals in ways.items()]
    bonus = [name for row, column in board.cells("?") if (name := f"{row},{column}") in squares]
    return lines + ([f"Bonus squares among your moves: {'; '.join(bonus)}"] if bonus and view.rules.bonus_cards else [])


def _choices(view: View) -> list[str]:
    def text(action: Action) -> str:
        if action.kind == "ask":
            return f"ask seat {view.characters.index(view.rules.cards[action.cards[0]])}"
        if action.kind == "suggest" and view.rules.floor_plan:
            return f"suggest SUSPECT WEAPON {view.places[view.characters[view.seat]]}"
        return _PATTERNS.get(action.kind, action.text)

    return list(dict.fromkeys(map(text, _legal(view))))
