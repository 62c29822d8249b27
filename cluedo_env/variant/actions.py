"""The table of actions. Numbers, texts, masks and a network's logits all come from it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from cluedo_env.variant.board import MAX_PLACES, Board
from cluedo_env.variant.cards import MAX_CARDS, MAX_ROW, MAX_TRIPLES
from cluedo_env.variant.edition import Edition

SPACES = ("full", "compact", "compact-accuse")
ACTION_KINDS = ("roll", "stay", "pass", "declare", "suggest", "show", "peek", "ask", "name", "send", "accuse", "move")
"""The kinds of full action, in the order of their numbers."""

ROLL, STAY, PASS, DECLARE, SUGGEST = range(5)
"""The same in every variant. The suggestions begin at SUGGEST, and `first_action` says where each later kind does."""

MAX_ACTIONS = 2 * MAX_TRIPLES + 3 * MAX_CARDS + MAX_PLACES  # an upper bound

ACTION_STARTS = np.dtype([(kind, "i8") for kind in ACTION_KINDS[SUGGEST + 1 :]])
CHOICE_STARTS = np.dtype(
    [(kind, "i8") for kind in ("declare", "bonus", "roll", "pass_", "peek", "suggest", "card", "pawn", "accuse")]
)
"""The first number of each kind, in the full and in the compact spaces. The compact `go` begins at 0."""


class Action(NamedTuple):
    """`cards` are numbers into `Rules.cards`. `place` is where a move goes, or the position that a peek looks at."""

    kind: str
    cards: tuple[int, ...]
    place: int | None
    text: str


def _bare(*kinds: str) -> list[Action]:
    return [Action(kind, (), None, "accuse" if kind == "declare" else kind) for kind in kinds]


def _naming(edition: Edition, kind: str, *among: Iterable[str]) -> list[Action]:
    """An action for each way of naming one card from each group."""
    numbers = {card: number for number, card in enumerate(edition.cards)}
    return [
        Action(kind, tuple(numbers[card] for card in cards), None, " ".join([kind, *cards]))
        for cards in product(*among)
    ]


def _suggestions(edition: Edition, board: Board | None) -> list[Action]:
    # On a board, the third card is the room that the pawn is in.
    return _naming(edition, "suggest", *(edition.kinds[:2] if board else edition.kinds))


def _full(edition: Edition, board: Board | None) -> list[Action]:
    table = _bare(*ACTION_KINDS[:SUGGEST]) + _suggestions(edition, board) + _naming(edition, "show", edition.cards)
    table += [Action("peek", (), position, f"peek {position}") for position in range(MAX_ROW)]
    if board:
        table += _naming(edition, "ask", edition.suspects) + _naming(edition, "name", edition.cards)
        table += _naming(edition, "send", edition.suspects, edition.rooms)
    table += _naming(edition, "accuse", *edition.kinds)
    places = board.place_names if board else ()
    return table + [Action("move", (), place, f"move {name}") for place, name in enumerate(places)]


def _compact(edition: Edition, board: Board | None) -> list[Action]:
    questions = _bare("pass", "peek") + _suggestions(edition, board) + _naming(edition, "card", edition.cards)
    if not board:
        return _bare("declare") + questions
    table = [Action("go", (), goal, f"go {board.place_names[goal]}") for goal in range(board.centre + 1)]
    table += [Action("bonus", (), None, "go bonus"), *_bare("roll")]
    return table + questions + _naming(edition, "pawn", edition.suspects)


@lru_cache(maxsize=96)
def action_table(edition: Edition, board: Board | None, space: str = "full") -> tuple[Action, ...]:
    """Every action of a space, by its number."""
    if space == "full":
        return tuple(_full(edition, board))
    accusations = _naming(edition, "accuse", *edition.kinds) if space == "compact-accuse" else []
    return tuple(_compact(edition, board) + accusations)


def kind_starts(table: Sequence[Action], kinds: Sequence[str]) -> tuple[int, ...]:
    """The number at which each kind begins. A kind that the table lacks is empty, and begins where the next does."""
    firsts = {action.kind: number for number, action in reversed(list(enumerate(table)))}
    starts = [len(table)]
    for kind in reversed(kinds):
        starts.append(firsts.get(kind.rstrip("_"), starts[-1]))
    return tuple(starts[:0:-1])
