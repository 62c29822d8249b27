"""What a seat has witnessed, as data and in words. Seats are always `Seat N`, so that none is taken for a card."""

from collections.abc import Iterator
from typing import NamedTuple

from cluedo_agents.language.rulebook import EFFECT_TEXTS
from cluedo_env import EVENT_FIELDS, View
from cluedo_env.variant.actions import ACTION_KINDS

_MOVEMENT = ("roll", "stay", "pass", "declare", "send", "move")


class Witnessed(NamedTuple):
    """An `Event` with its action spelled out."""

    seat: int
    kind: str
    cards: tuple[str, ...]
    """All three for a suggestion, and none for a card that was shown unseen."""
    place: int | None
    result: int | str | bool | None
    passed: tuple[int, ...] = ()
    """The seats that had no card of a suggestion."""


def witnessed(view: View) -> Iterator[Witnessed]:
    rules, rows = view.rules, view.events()
    suggestions = rows[rows[:, EVENT_FIELDS.index("kind")] == ACTION_KINDS.index("suggest")]
    # On a board, the action of a suggestion leaves out the room.
    rooms = iter(suggestions[:, EVENT_FIELDS.index("room")].tolist())
    for seat, number, _, result in view.history():
        if number is None:
            yield Witnessed(seat, "show", (), None, result)
            continue
        action = rules.action_table[number]
        cards, passed = action.cards, []
        if action.kind == "suggest":
            cards = (*cards[:2], next(rooms))
            asked = [(seat + step) % rules.players for step in range(1, rules.players)]
            passed = asked[: asked.index(result)] if isinstance(result, int) else asked
        ids = tuple(rules.cards[card] for card in cards)
        yield Witnessed(seat, action.kind, ids, action.place, result, tuple(passed))


def history_lines(view: View, *, movement: bool) -> list[str]:
    """A numbered line for each event. Without `movement`, only for those that say something about cards."""
    told = [event for event in witnessed(view) if movement or event.kind not in _MOVEMENT]
    return [f"{number}. Seat {event.seat} {_sentence(view, event)}." for number, event in enumerate(told, 1)]


def place_text(name: str) -> str:
    return f"square {name}" if "," in name else "the centre" if name == "centre" else name


def _sentence(view: View, event: Witnessed) -> str:
    cards, result = ", ".join(event.cards), event.result
    match event.kind:
        case "suggest":
            answers = [f"Seat {seat} has none of them" for seat in event.passed]
            answers += [f"Seat {result} has at least one of them"] if result is not None else []
            return f"suggests {cards}. {'. '.join(answers)}"
        case "show":
            return (
                f"shows the card {cards} to Seat {result}"
                if cards
                else f"shows Seat {result} a card that you do not see"
            )
        case "peek":
            return f"looks at face-down position {event.place}" + (f" and sees the card {result}" if result else "")
        case "accuse":
            return f"accuses {cards}. That is " + ("right" if result else f"wrong, and Seat {event.seat} is out")
        case "name":
            return f"names the card {cards}. " + (
                "No seat has it" if result is None else f"Seat {result} shows it to all"
            )
        case "ask":
            return f"asks Seat {view.characters.index(cards)} for a card"
        case "send":
            return f"sends the {event.cards[0]} pawn to {event.cards[1]}"
        case "move":
            assert view.rules.floor_plan is not None and event.place is not None
            bonus = f" and draws a bonus card: {EFFECT_TEXTS[str(result)].partition(':')[0]}" if result else ""
            return f"moves to {place_text(view.rules.floor_plan.place_names[event.place])}{bonus}"
        case "roll":
            return f"rolls {result}"
    return {"stay": "stays in the room", "pass": "ends the turn", "declare": "decides to accuse"}[event.kind]
