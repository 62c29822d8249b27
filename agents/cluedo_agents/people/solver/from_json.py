"""The JSON form of a case."""

from pathlib import Path
from typing import Any

from cluedo_agents.people.solver.case import MAX_EVENTS, Case, checked_players, pile_sizes, seat_named
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.files import beside, blaming
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.cards import MAX_CARDS

_KEYS = ["format", "board", "hand_sizes", "me", "hand", "face_up", "face_down", "events"]
_EVENTS = {
    "suggestion": (["by", "cards", "refuted_by"], ["shown"]),
    "has": (["player", "card"], []),
    "lacks": (["player", "card"], []),
    "wrong_accusation": (["cards"], ["by"]),
    "peek": (["card"], []),
}


def _cards(rules: Rules, names: object, what: str) -> list[int]:
    return [rules.card_set.card_number(name) for name in checks.items(names, what, 0, MAX_CARDS)]


def _add_event(case: Case, where: str, entry: object) -> None:
    kinds = checks.fields(entry, "an event", [], list(_EVENTS))
    if len(kinds) != 1:
        raise CluedoError(f"an event has exactly one key, which is one of {', '.join(_EVENTS)}")
    ((kind, body),) = kinds.items()
    event: dict[str, Any] = checks.fields(body, kind, *_EVENTS[kind])
    seats = {key: seat_named(case.players, event[key]) for key in ("by", "player") if key in event}
    cards = _cards(case.rules, event["cards"] if "cards" in event else [event["card"]], "cards")
    if kind == "suggestion":
        refuter = None if event["refuted_by"] is None else seat_named(case.players, event["refuted_by"])
        shown = None if event.get("shown") is None else case.rules.card_set.card_number(event["shown"])
        case.suggestion(where, seats["by"], cards, refuter, shown)
    elif kind == "wrong_accusation":
        case.accusation(where, cards, right=False)
    elif kind == "peek":
        case.peek(where, cards)
    else:
        (case.has if kind == "has" else case.lacks)(where, seats["player"], cards)


def read_case(content: object, folder: Path) -> Case:
    checks.version(content, "the game")
    game = {
        key: value for key, value in checks.fields(content, "the game", ["players"], _KEYS).items() if value is not None
    }
    events = checks.items(game.get("events", []), "events", 0, MAX_EVENTS)
    rules = Rules(board=beside(folder, game.get("board", BOARDS[0])))
    players = checked_players(game.get("players"))
    hand, face_up = (_cards(rules, game.get(key, []), key) for key in ("hand", "face_up"))
    sizes, row = pile_sizes(len(players), game.get("hand_sizes"), game.get("face_down"), len(face_up), len(hand))
    case = Case(rules, players, sizes, row, face_up, seat_named(players, game["me"]) if "me" in game else None)
    case.hand("the hand", hand)
    for number, entry in enumerate(events, 1):
        with blaming(f"event {number}"):
            _add_event(case, f"event {number}", entry)
    return case
