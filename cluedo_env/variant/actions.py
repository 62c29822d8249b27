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
    """One row of a table of actions.

    `cards` are indices into `Rules.cards`. `place` is where a move goes, or the position that a peek looks at.
    """

    kind: str
    cards: tuple[int, ...]
    place: int | None
    text: str


def _bare(*kinds: str) -> list[Action]:
    """Make actions that name no card or place."""
    return [Action(kind, (), None, "accuse" if kind == "declare" else kind) for kind in kinds]


def _naming(edition: Edition, kind: str, *among: Iterable[str]) -> list[Action]:
    """Make an action for each way of naming one card from each group."""
    numbers = {card: number for number, card in enumerate(edition.cards)}
    return [
        Action(kind, tuple(numbers[card] for card in cards), None, " ".join([kind, *cards]))
        for cards in product(*among)
    ]


def _suggestions(edition: Edition, board: Board | None) -> list[Action]:
    # On a board, the third card is the room that the pawn is in.
    return _naming(edition, "suggest", *(edition.kinds[:2] if board else edition.kinds))


def _full(edition: Edition, board: Board | None) -> list[Action]:
    """List the full actions, in the order of ACTION_KINDS."""
    table = _bare(*ACTION_KINDS[:SUGGEST])
    table += _suggestions(edition, board)
    table += _naming(edition, "show", edition.cards)
    table += [Action("peek", (), position, f"peek {position}") for position in range(MAX_ROW)]
    if board:
        table += _naming(edition, "ask", edition.suspects)
        table += _naming(edition, "name", edition.cards)
        table += _naming(edition, "send", edition.suspects, edition.rooms)
    table += _naming(edition, "accuse", *edition.kinds)
    if board:
        table += [Action("move", (), place, f"move {name}") for place, name in enumerate(board.place_names)]
    return table


def _compact(edition: Edition, board: Board | None) -> list[Action]:
    """List the compact actions."""
    if board:
        table = [Action("go", (), goal, f"go {board.place_names[goal]}") for goal in range(board.centre + 1)]
        table.append(Action("bonus", (), None, "go bonus"))
        table += _bare("roll")
    else:
        table = _bare("declare")
    table += _bare("pass", "peek")
    table += _suggestions(edition, board)
    table += _naming(edition, "card", edition.cards)
    if board:
        table += _naming(edition, "pawn", edition.suspects)
    return table


@lru_cache(maxsize=96)
def action_table(edition: Edition, board: Board | None, space: str = "full") -> tuple[Action, ...]:
    """Return every action of a space, by its number."""
    if space == "full":
        return tuple(_full(edition, board))
    accusations = _naming(edition, "accuse", *edition.kinds) if space == "compact-accuse" else []
    return tuple(_compact(edition, board) + accusations)


def kind_starts(table: Sequence[Action], kinds: Sequence[str]) -> tuple[int, ...]:
    """Return the number at which each kind begins. A kind that the table lacks begins where the next one does."""
    firsts: dict[str, int] = {}
    for number, action in enumerate(table):
        firsts.setdefault(action.kind, number)
    starts = []
    start = len(table)
    for kind in reversed(kinds):
        start = firsts.get(kind.rstrip("_"), start)  # the field `pass_` stands for the kind "pass"
        starts.append(start)
    return tuple(reversed(starts))
