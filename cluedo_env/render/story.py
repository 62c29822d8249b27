"""A game's events in words."""

from collections.abc import Sequence

from cluedo_env.rules.events import Event
from cluedo_env.variant.names import display_name

_EFFECTS = {
    "roll_again": "roll again",
    "go_anywhere": "go to any room",
    "ask_opponent": "ask a rival for a card",
    "name_card": "name a card",
    "send_pawn": "send a pawn to a room",
}


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def tell(events: Sequence[Event], characters: Sequence[str], places: dict[str, str], language: str = "en") -> list[str]:
    """One sentence for each event. `places` is where the pawns began."""

    def name(card: object) -> str:
        return display_name(str(card), language)

    seats, places, lines = [name(character) for character in characters], dict(places), []
    for seat, _, text, result in events:
        verb, *objects = text.split()
        who, pawn, cards = seats[seat], characters[seat], [name(each) for each in objects]
        other = seats[result] if type(result) is int and verb != "roll" else None
        if verb == "move":
            places[pawn] = objects[0]
            line = f"{who} walks to square {objects[0]}" if "," in objects[0] else f"{who} enters {cards[0]}"
            line += f" and draws a bonus card: {_EFFECTS[str(result)]}" if result else ""
        elif verb == "suggest":
            places[objects[0]] = places[pawn]
            asked = [seats[(seat + step) % len(seats)] for step in range(1, len(seats))]
            passed = asked[: asked.index(other)] if other else []
            line = f"{who} suggests {cards[0]}, {cards[1]}, {name(places[pawn])}. "
            line += f"{listed(passed)} cannot answer; " if passed else ""
            line += f"{other} can answer" if other else "Nobody can answer"
        elif verb == "send":
            places[objects[0]] = objects[1]
            line = f"{who} sends {cards[0]} to {cards[1]}"
        elif verb == "accuse" and objects:
            line = f"{who} accuses {', '.join(cards)}: " + ("right, and wins" if result else "wrong, and is out")
        else:
            card = cards[0] if cards else "a card"
            deeds = {
                "roll": f"rolls {result}",
                "stay": f"stays in {name(places[pawn])}",
                "pass": "ends the turn",
                "accuse": "decides to accuse",
                "show": f"shows {card} to {other}",
                "peek": f"looks at face-down card {card}" + (f": {name(result)}" if result else ""),
                "ask": f"asks {card} for a card",
                "name": f"names {card}; " + (f"{other} shows it to all" if other else "nobody holds it"),
            }
            line = f"{who} {deeds[verb]}"
        lines.append(line + ".")
    return lines
