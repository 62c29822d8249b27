"""`Rules`: which variant of the game is played."""

import copy
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.files import blaming
from cluedo_env.variant import data_files
from cluedo_env.variant.actions import Action, action_table
from cluedo_env.variant.board import BOARDS, Board, load_board
from cluedo_env.variant.cards import KINDS, MAX_ROW, MAX_SEATS, MIN_SEATS
from cluedo_env.variant.compiled import compile_variant, hand_sizes
from cluedo_env.variant.deck import DEFAULT_DECK, Deck, load_deck
from cluedo_env.variant.edition import Edition
from cluedo_env.variant.editions import EditionSource, edition_of, has_usual_cards, load_edition
from cluedo_env.variant.fitting import fit_board
from cluedo_env.variant.presets import PRESETS

BOARDLESS = ("none", "speed-clue")
LEFTOVERS = ("face_up", "dealt")
MAX_TURN_LIMIT = 5000


@dataclass(frozen=True, init=False)
class Rules:
    """A variant of the game. docs/variants.md describes the keywords; those given override the `preset`'s.

    `board`, `deck` and `edition` stay as they were given: a built-in name, a path, or a file's parsed content.
    `floor_plan`, `bonus_deck` and `card_set` are what was read from them.
    """

    players: int = 4
    board: data_files.Source = field(default=BOARDS[0], compare=False)
    bonus_cards: bool = False
    deck: data_files.Source | None = field(default=None, compare=False)
    max_turns: int = 600
    edition: EditionSource | None = field(default=None, compare=False, kw_only=True)
    leftovers: str = field(default=LEFTOVERS[0], kw_only=True)
    face_down: int = field(default=MAX_ROW, kw_only=True)
    last_player_wins: bool = field(default=False, kw_only=True)

    card_set: Edition = field(init=False, repr=False)
    floor_plan: Board | None = field(init=False, repr=False)
    boardless: str | None = field(init=False, repr=False)  # the way of playing without a floor plan
    bonus_deck: Deck | None = field(init=False, repr=False)

    def __init__(self, *ordered: Any, preset: str | None = None, **keywords: Any) -> None:
        # A generated __init__ could not tell a keyword that was given from its default.
        given = dict(zip(_POSITIONAL, ordered, strict=False))
        for strange in keywords.keys() - set(RULE_KEYWORDS):
            raise TypeError(str(unknown("keyword of Rules", strange, RULE_KEYWORDS)))
        if len(ordered) > len(given) or given.keys() & keywords:
            raise TypeError(f"Rules takes {', '.join(_POSITIONAL)} once each, and the rest by keyword")
        base = {} if preset is None else PRESETS[checks.choice(preset, "preset", PRESETS)]
        self._assign(**base | given | keywords)
        self._assign(
            max_turns=checks.whole(self.max_turns, "max_turns", 1, MAX_TURN_LIMIT),
            bonus_cards=checks.flag(self.bonus_cards, "bonus_cards"),
            leftovers=checks.choice(self.leftovers, "leftovers", LEFTOVERS),
            face_down=checks.whole(self.face_down, "face_down", 0, MAX_ROW),
            last_player_wins=checks.flag(self.last_player_wins, "last_player_wins"),
        )
        self._read_files()
        self._seat(self.players)

    @classmethod
    def preset(cls, name: str, **overrides: Any) -> "Rules":
        return cls(preset=checks.choice(name, "preset", PRESETS), **overrides)

    def _assign(self, **values: Any) -> None:
        vars(self).update(values)  # the class is frozen to everybody else

    def _read_files(self) -> None:
        if self.board is None:
            raise CluedoError('board is None; leave it out for the default, or give "none" to play without a board')
        boardless = next((name for name in BOARDLESS if checks.word(name) == checks.word(self.board)), None)
        if self.deck is not None and not self.bonus_cards:
            raise CluedoError("a deck is given but bonus cards are off; turn bonus_cards on or drop the deck")
        if self.bonus_cards and boardless:
            raise CluedoError("bonus cards are drawn on a board's squares; give a board or turn them off")
        deck = load_deck(DEFAULT_DECK if self.deck is None else self.deck) if self.bonus_cards else None
        self._assign(boardless=boardless, bonus_deck=deck)
        if boardless:
            edition = load_edition(BOARDS[0] if self.edition is None else self.edition)
            return self._assign(board=boardless, floor_plan=None, card_set=edition)
        board = load_board(self.board, others=BOARDLESS)
        given = None if self.edition is None else load_edition(self.edition, board)
        with blaming(f"board {board.name}"):
            edition = given or edition_of(board)
            self._assign(floor_plan=fit_board(board, edition), card_set=edition)
            _ = self.compiled  # building it checks that the board can be played

    def _seat(self, players: object) -> None:
        self._assign(players=checks.whole(players, "players", MIN_SEATS, MAX_SEATS))
        if self.bonus_cards and self.players == MIN_SEATS:
            raise CluedoError("bonus cards are never used with two players; add a player or turn them off")
        if min(self.hand_sizes()) < 1:
            row = f" and {self.row_length} lie face down" * bool(self.row_length)
            raise CluedoError(
                f"{len(self.cards)} cards are too few for {self.players} players, since each needs one when {KINDS} "
                f"are in the envelope{row}; use more cards or {'a shorter face_down row' if row else 'fewer players'}"
            )
        if self.floor_plan and len(self.card_set.suspects) < self.players:
            raise CluedoError(
                f"a board needs a suspect's pawn for each of the {self.players} players, and the edition has "
                f"{len(self.card_set.suspects)}; add suspects, or play with board none or speed-clue"
            )

    def with_players(self, players: int) -> "Rules":
        """The same variant at a table of another size. No file is read again."""
        rules = copy.copy(self)
        rules._seat(players)
        return rules

    @property
    def cards(self) -> tuple[str, ...]:
        """The card ids, in the order that every array of cards has: suspects, weapons, rooms."""
        return self.card_set.cards

    @property
    def row_length(self) -> int:
        """How many cards lie face down at this table."""
        return self.face_down if self.players == MIN_SEATS else 0

    def hand_sizes(self, first: int = 0) -> list[int]:
        """By seat, in a game that the seat `first` begins."""
        sizes = hand_sizes(self.card_set, self.players, self.face_down, self.leftovers == "dealt")
        return [sizes[seat - first] for seat in range(self.players)]

    @cached_property
    def action_table(self) -> tuple[Action, ...]:
        """Every full action, by its number."""
        return action_table(self.card_set, self.floor_plan)

    @cached_property
    def compiled(self) -> np.ndarray:
        return compile_variant(
            self.card_set,
            self.floor_plan or self.boardless,
            self.bonus_deck,
            max_turns=self.max_turns,
            row_length=self.face_down,
            deal_leftovers=self.leftovers == "dealt",
            last_player_wins=self.last_player_wins,
        )

    def to_json(self) -> dict[str, Any]:
        """Keywords that rebuild these rules with no file at hand. Editions and house rules appear only where used."""
        content = {
            "players": self.players,
            "board": self.floor_plan.to_json() if self.floor_plan else self.boardless,
            "bonus_cards": self.bonus_cards,
            "deck": self.bonus_deck and self.bonus_deck.to_json(),
            "max_turns": self.max_turns,
        }
        if not self.floor_plan or not has_usual_cards(self.card_set):
            content["edition"] = self.card_set.to_json()
        return content | {key: getattr(self, key) for key in _HOUSE_RULES if getattr(self, key) != getattr(Rules, key)}

    def __hash__(self) -> int:
        # Caches look rules up often, and a whole floor plan is slow to hash.
        return hash((self.players, self.cards, self.max_turns))

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # without the large cached tables

    def __deepcopy__(self, memo: object) -> "Rules":
        return self


_POSITIONAL = tuple(each.name for each in fields(Rules) if each.init and not each.kw_only)
_HOUSE_RULES = ("leftovers", "face_down", "last_player_wins")
RULE_KEYWORDS = (*_POSITIONAL, "edition", *_HOUSE_RULES, "preset")


def checked_rules(rules: object) -> Rules:
    if rules is not None and not isinstance(rules, Rules):
        raise CluedoError(f"rules must be a cluedo_env.Rules, not {brief(rules)}")
    return rules or Rules()
