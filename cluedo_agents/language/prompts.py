"""The text protocol. A prompt is made from one seat's view alone, and stands alone: a model needs no memory.

Scores are comparable only under one wording, so any change to what a model is sent needs a new PROTOCOL.
"""

from collections import defaultdict

from cluedo_agents.language import rulebook
from cluedo_agents.language.chat import Messages
from cluedo_env import View
from cluedo_env.agents.interface import check_to_move
from cluedo_env.render.story import Happening, happenings
from cluedo_env.render.text import percent
from cluedo_env.variant.actions import Action
from cluedo_env.variant.deck import EFFECTS

PROTOCOL = 1

_MOVEMENT = ("roll", "stay", "pass", "declare", "send", "move")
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
    """Write the prompt that asks for a seat's next action, from its view alone.

    Args:
        view: The view of the seat that is to move.
        beliefs: Add the exact probability of every card's place.

    Returns:
        One user message, in a list, as chat APIs take it.
    """
    check_to_move(view)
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


def history_lines(view: View, *, movement: bool) -> list[str]:
    """A numbered line for each event. Without `movement`, only for those that say something about cards."""
    told = [event for event in happenings(view) if movement or event.kind not in _MOVEMENT]
    return [f"{number}. Seat {event.seat} {_sentence(view, event)}." for number, event in enumerate(told, 1)]


def _sentence(view: View, event: Happening) -> str:
    """Seats are always `Seat N`, so that none is taken for a card."""
    cards, other = ", ".join(view.rules.cards[card] for card in event.cards), f"Seat {event.other}"
    place = view.rules.floor_plan.place_names[event.place or 0] if view.rules.floor_plan else ""
    match event.kind:
        case "suggest":
            asked = sorted(event.passed + event.answered, key=lambda seat: (seat - event.seat) % view.rules.players)
            answers = (
                f"Seat {seat} has {'none' if seat in event.passed else 'at least one'} of them" for seat in asked
            )
            return f"suggests {cards}. {'. '.join(answers)}"
        case "show":
            return f"shows the card {cards} to {other}" if cards else f"shows {other} a card that you do not see"
        case "peek":
            return f"looks at face-down position {event.place}" + (cards and f" and sees the card {cards}")
        case "accuse":
            return f"accuses {cards}. That is " + ("right" if event.result else f"wrong, and Seat {event.seat} is out")
        case "name":
            return f"names the card {cards}. {'No seat has it' if event.other is None else f'{other} shows it to all'}"
        case "ask":
            return f"asks {other} for a card"
        case "send":
            return f"sends the {view.rules.cards[event.cards[0]]} pawn to {place}"
        case "move":
            effect = "" if event.result is None else rulebook.EFFECT_TEXTS[EFFECTS[event.result]].partition(":")[0]
            return f"moves to {_place(place)}" + (effect and f" and draws a bonus card: {effect}")
        case "roll":
            return f"rolls {event.result}"
    return {"stay": "stays in the room", "pass": "ends the turn", "declare": "decides to accuse"}[event.kind]


def _place(name: str) -> str:
    return f"square {name}" if "," in name else "the centre" if name == "centre" else name


def _position_lines(view: View) -> list[str]:
    lines = [f"This is turn {view.turn + 1} of {view.rules.max_turns} at most."]
    lines += [f"Seat {seat} is out." for seat in view.out]
    places = view.places
    for seat, pawn in enumerate(view.characters):
        lines.append(f"Seat {seat}{' (you)' * (seat == view.seat)} has the {pawn} pawn, at {_place(places[pawn])}.")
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
