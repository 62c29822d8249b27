"""Reading an action or a place that somebody has typed."""

import re
from functools import lru_cache
from numbers import Integral

import numpy as np

from cluedo_env.errors import CluedoError, IllegalActionError, brief, unknown
from cluedo_env.variant.names import spelling
from cluedo_env.variant.rules import Rules

_VERBS = ("roll", "stay", "pass", "accuse", "suggest", "show", "peek", "ask", "name", "send", "move")


@lru_cache(maxsize=32)
def _action_numbers(rules: Rules) -> dict[str, int]:
    return {action.text: number for number, action in enumerate(rules.action_table)}


def _canonical(rules: Rules, objects: str) -> str:
    """Rewrite a square, the centre or some cards as the table of actions writes them."""
    if re.fullmatch(r"[\d\s,()\[\]]*", objects):
        return ",".join(re.findall(r"\d+", objects))
    if spelling(objects) in ("centre", "center", "keskusta"):
        return "centre"
    return " ".join(rules.cards[card] for card in sorted(rules.card_set.cards_in(objects)))


def parse_action(rules: Rules, text: str) -> int:
    """Return the number of an action's text. Cards may go by any of their names, in any order."""
    numbers = _action_numbers(rules)
    if text in numbers:
        return numbers[text]
    verb, _, rest = " ".join(text[:300].casefold().split()).partition(" ")
    if verb not in _VERBS:
        raise IllegalActionError(str(unknown("action", verb, _VERBS)))
    try:
        canonical = f"{verb} {_canonical(rules, rest)}".strip()
    except CluedoError as error:
        raise IllegalActionError(str(error)) from None
    if canonical not in numbers:
        example = next((known for known in reversed(numbers) if known.startswith(verb)), None)
        fix = f"write it like {example!r}" if example else "there are no pawns or bonus cards without a board"
        where = "on this board" if rules.floor_plan else "here"
        raise IllegalActionError(f"{brief(text)} is not an action {where}; {fix}")
    return numbers[canonical]


def action_number(rules: Rules, action: object) -> int:
    """Return the number of an action that is given by number or by text."""
    if isinstance(action, str):
        return parse_action(rules, action)
    last = len(rules.action_table) - 1
    if isinstance(action, np.ndarray) and action.shape == ():
        action = action.item()
    if isinstance(action, bool) or not isinstance(action, Integral) or not 0 <= int(action) <= last:
        raise IllegalActionError(f"an action is its text or a number from 0 to {last}, not {brief(action)}")
    return int(action)


def place_number(rules: Rules, place: object) -> int:
    """Return the number of a room, of `centre`, or of a corridor square that is given as `row,column`."""
    board = rules.floor_plan
    if board is None:
        raise CluedoError("a game without a board has no places; ask this of a variant with a board")
    name = _canonical(rules, str(place)[:300])
    if name not in board.place_names or not board.place_cells[board.place_names.index(name)]:
        raise CluedoError(f"{brief(place)} is not a place on this board; give a room, its centre, or row,column")
    return board.place_names.index(name)
