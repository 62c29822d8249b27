"""Actions as text, and back."""

import re
from functools import lru_cache
from itertools import product
from numbers import Integral

import numpy as np

from cluedo_env.errors import CluedoError, IllegalActionError, brief, unknown
from cluedo_env.variant.board import Board
from cluedo_env.variant.cards import ROW_LENGTH
from cluedo_env.variant.names import SUSPECT_IDS, WEAPON_IDS, cards_in, spelling

_VERBS = ("roll", "stay", "pass", "accuse", "suggest", "show", "peek", "ask", "name", "send", "move")


@lru_cache(maxsize=32)
def action_texts(board: Board) -> tuple[str, ...]:
    """The text of every action, by its number."""
    cards = SUSPECT_IDS + WEAPON_IDS + board.rooms
    return (
        *_VERBS[:4],
        *(f"suggest {suspect} {weapon}" for suspect, weapon in product(SUSPECT_IDS, WEAPON_IDS)),
        *(f"show {card}" for card in cards),
        *(f"peek {position}" for position in range(ROW_LENGTH)),
        *(f"ask {suspect}" for suspect in SUSPECT_IDS),
        *(f"name {card}" for card in cards),
        *(f"send {suspect} {room}" for suspect, room in product(SUSPECT_IDS, board.rooms)),
        *(f"accuse {' '.join(triple)}" for triple in product(SUSPECT_IDS, WEAPON_IDS, board.rooms)),
        *(f"move {place}" for place in board.place_names),
    )


@lru_cache(maxsize=32)
def _action_numbers(board: Board) -> dict[str, int]:
    return {text: number for number, text in enumerate(action_texts(board))}


def parse_action(board: Board, text: str) -> int:
    """The number of an action's text. Cards may go by any of their names, in any order."""
    numbers = _action_numbers(board)
    if text in numbers:
        return numbers[text]
    verb, _, rest = " ".join(text[:200].casefold().split()).partition(" ")
    if verb not in _VERBS:
        raise IllegalActionError(str(unknown("action", verb, _VERBS)))
    if re.fullmatch(r"[\d\s,()\[\]]*", rest):
        rest = ",".join(re.findall(r"\d+", rest))
    elif spelling(rest) in ("centre", "center", "keskusta"):
        rest = "centre"
    else:
        cards = SUSPECT_IDS + WEAPON_IDS + board.rooms
        try:
            rest = " ".join(cards[card] for card in sorted(cards_in(cards, rest)))
        except CluedoError as error:
            raise IllegalActionError(str(error)) from None
    if (canonical := f"{verb} {rest}".strip()) not in numbers:
        example = next(known for known in reversed(numbers) if known.startswith(verb))
        raise IllegalActionError(f"{brief(text)} is not an action on this board; write it like {example!r}")
    return numbers[canonical]


def action_number(board: Board, action: object) -> int:
    """The number of an action that is given by number or by text."""
    if isinstance(action, str):
        return parse_action(board, action)
    last = len(action_texts(board)) - 1
    if isinstance(action, np.ndarray) and action.shape == ():
        action = action.item()
    if isinstance(action, bool) or not isinstance(action, Integral) or not 0 <= int(action) <= last:
        raise IllegalActionError(f"an action is its text or a number from 0 to {last}, not {brief(action)}")
    return int(action)
