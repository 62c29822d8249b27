"""`Rules`: which variant of the game is played."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief
from cluedo_env.files import blaming
from cluedo_env.rules.history import MAX_TURN_LIMIT
from cluedo_env.variant.board import BOARDS, Board, load_board
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS
from cluedo_env.variant.data_files import Source
from cluedo_env.variant.deck import DEFAULT_DECK, Deck, load_deck
from cluedo_env.variant.names import SUSPECT_IDS, WEAPON_IDS
from cluedo_env.variant.setting import build_setting


@dataclass(frozen=True)
class Rules:
    """A variant of the game. `board` and `deck` are a built-in name, a path, or a file's parsed content."""

    players: int = 4
    board: Source = field(default=BOARDS[0], compare=False)
    bonus_cards: bool = False
    deck: Source | None = field(default=None, compare=False)
    max_turns: int = 600
    floor_plan: Board = field(init=False, repr=False)
    bonus_deck: Deck | None = field(init=False, repr=False)

    def __post_init__(self) -> None:
        assign = super().__setattr__
        assign("players", checks.whole(self.players, "players", MIN_SEATS, MAX_SEATS))
        assign("max_turns", checks.whole(self.max_turns, "max_turns", 1, MAX_TURN_LIMIT))
        assign("bonus_cards", checks.flag(self.bonus_cards, "bonus_cards"))
        if self.bonus_cards and self.players == MIN_SEATS:
            raise CluedoError("bonus cards are never used with two players; add a player or turn them off")
        if self.deck is not None and not self.bonus_cards:
            raise CluedoError("a deck is given but bonus cards are off; turn bonus_cards on or drop the deck")
        assign("floor_plan", load_board(self.board))
        deck = DEFAULT_DECK if self.deck is None else self.deck
        assign("bonus_deck", load_deck(deck) if self.bonus_cards else None)
        with blaming(f"board {self.floor_plan.name}"):
            build_setting(self.floor_plan, self.bonus_deck, self.max_turns)

    @property
    def cards(self) -> tuple[str, ...]:
        """The 21 card ids, in the order that every array of cards has."""
        return SUSPECT_IDS + WEAPON_IDS + self.floor_plan.rooms

    @property
    def setting(self) -> np.ndarray:
        return build_setting(self.floor_plan, self.bonus_deck, self.max_turns)

    def to_json(self) -> dict[str, Any]:
        """Keywords that rebuild these rules with no file at hand."""
        return {
            "players": self.players,
            "board": self.floor_plan.to_json(),
            "bonus_cards": self.bonus_cards,
            "deck": self.bonus_deck and self.bonus_deck.to_json(),
            "max_turns": self.max_turns,
        }

    def __deepcopy__(self, memo: object) -> "Rules":
        return self


def checked_rules(rules: object) -> Rules:
    if rules is not None and not isinstance(rules, Rules):
        raise CluedoError(f"rules must be a cluedo_env.Rules, not {brief(rules)}")
    return rules or Rules()
