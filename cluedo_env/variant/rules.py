"""`Rules`: which variant of the game is played."""

# ruff: noqa: RUF009 - `_option` makes a dataclass field

import copy
import inspect
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cluedo_env import checks
from cluedo_env.errors import CluedoError, brief, unknown
from cluedo_env.files import blaming
from cluedo_env.variant.actions import Action, action_table
from cluedo_env.variant.board import BOARDS, Board, load_board
from cluedo_env.variant.cards import KINDS, MAX_ROW, MAX_SEATS, MIN_SEATS
from cluedo_env.variant.compiled import compile_variant, hand_sizes
from cluedo_env.variant.data_files import Source
from cluedo_env.variant.deck import DEFAULT_DECK, Deck, load_deck
from cluedo_env.variant.edition import Edition, EditionSource, edition_of, fit_board, has_usual_cards, load_edition

BOARDLESS = ("none", "speed-clue")
MAX_TURN_LIMIT = 5000

_SOLVABLE = {"players": 2, "board": "none", "face_down": 0, "last_player_wins": True, "max_turns": 4}
PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "tiny": {"edition": "1x1x5", **_SOLVABLE},
    "small": {"edition": "2x2x3", **_SOLVABLE},
    "speed-clue": {"edition": "classic-1949", "board": "speed-clue", "leftovers": "dealt"},
    "large": {"edition": "master-detective", "board": "none", "leftovers": "dealt"},
}


class RuleOption(NamedTuple):
    """A keyword of `Rules`. It is also a flag, a key of records and configs, and a parameter of the OpenSpiel game."""

    name: str
    default: Any
    help: str
    allowed: Sequence[Any] = ()
    """The words, or the range of numbers. Empty for a flag, and for the name of a file or of something built in."""

    @property
    def type(self) -> type:
        """The type of a value as people type it: bool, int or str."""
        return str if self.default is None else type(self.default)

    def checked(self, value: object) -> Any:
        """Return a value in its normal form, or raise if it is not allowed."""
        if isinstance(self.allowed, range):
            return checks.whole(value, self.name, self.allowed[0], self.allowed[-1])
        if self.allowed:
            return checks.choice(value, self.name, self.allowed)
        return checks.flag(value, self.name) if self.type is bool else value

    def number(self, value: Any) -> int:
        """Return a value as the kernels see it. A word becomes its index among those allowed."""
        return self.allowed.index(value) if self.type is str else int(value)


def _option(default: Any, text: str, allowed: Sequence[Any] = (), **how: Any) -> Any:
    """Make a field of `Rules`, with the help text and the allowed values of its `RuleOption`."""
    return field(default=default, metadata={"help": text, "allowed": allowed}, **how)


@dataclass(frozen=True, init=False)
class Rules:
    """A variant of the game: how many play, with which board and cards, and under which house rules.

    `Rules()` is the standard game for four. The keywords are also those of every environment, of the OpenSpiel game
    and of a training config, and they are flags of the commands, such as `--edition 3x3x4` and `--no-summon`. Rules
    cannot be changed once made, and each keyword but `preset` can be read as an attribute.

    Args:
        players: The number of seats, from 2 to 6. Each needs at least one card, and on a board a suspect's pawn.
        board: `"mansion-2012"`, `"classic-1949"`, the path of a board file, or such a file's content as a dict.
            `"none"` and `"speed-clue"` are the two ways to play without a board.
        bonus_cards: Whether to play with bonus cards. They need a board and at least three players.
        deck: The path or the content of a bonus deck's file, in place of the built-in `house-deck`.
        max_turns: The number of turns, by all seats together, after which a game is truncated; at most 5,000.
        edition: The cards: `"mansion-2012"`, `"classic-1949"`, `"orchid-2016"`, `"master-detective"`, counts of
            suspects, weapons and rooms such as `(3, 3, 4)` or `"3x3x4"`, or the path or the content of a file. The
            default is the board's own cards, and without a board those of `"mansion-2012"`.
        leftovers: What happens to the cards that do not divide evenly. `"face_up"` shows them to all, and `"dealt"`
            deals them too. The longer hands go from the first seat onward, so a scripted deal also fixes that seat.
        face_down: How many cards lie face down in a two-player game, from 0 to 4. Larger tables never have any.
        last_player_wins: Whether the last player who is not out wins at once, with the outcome `"last_player"`.
        answers: With `"first"`, only the first rival who can answer a suggestion shows a card. With `"all"`, every
            rival who can does. The suggestion's result is still the first of them, and each has a `show` event.
        summon: Whether a suggestion brings the named pawn to the room. The weapon always moves, and so does a pawn
            that a bonus card sends.
        preset: `"standard"`, `"tiny"`, `"small"`, `"speed-clue"` or `"large"`. The preset supplies every keyword
            that is not given.

    Attributes:
        card_set: The edition that was read, with the ids of its `suspects`, `weapons` and `rooms`.
        floor_plan: The board that was read, or `None` without one.
        boardless: `"none"` or `"speed-clue"`, or `None` on a board.
        bonus_deck: The deck that was read, or `None` without bonus cards.

    Raises:
        CluedoError: A value is not allowed, a file is not valid, or the values do not fit together.
    """

    # A new house rule is a line here, a field of the same name in VARIANT, and the kernel that reads that field.
    players: int = _option(4, "seats at the table", range(MIN_SEATS, MAX_SEATS + 1))
    board: Source = _option(BOARDS[0], f"the board: {', '.join(BOARDS + BOARDLESS)} or a file", compare=False)
    bonus_cards: bool = _option(False, "play with the bonus deck")
    deck: Source | None = _option(None, "a file with a bonus deck", compare=False)
    max_turns: int = _option(600, "the turns after which a game is cut off", range(1, MAX_TURN_LIMIT + 1))
    _: KW_ONLY
    edition: EditionSource | None = _option(
        None, "the cards, if not the board's: a built-in name, counts such as 3x3x4, or a file", compare=False
    )
    leftovers: str = _option("face_up", "what becomes of the cards left over", ("face_up", "dealt"))
    face_down: int = _option(MAX_ROW, "the length of the two-player row", range(MAX_ROW + 1))
    last_player_wins: bool = _option(False, "the last player left wins at once")
    answers: str = _option("first", "which of the rivals who can answer a suggestion show a card", ("first", "all"))
    summon: bool = _option(True, "a suggestion moves the named pawn to the room")

    card_set: Edition = field(init=False, repr=False)
    floor_plan: Board | None = field(init=False, repr=False)
    boardless: str | None = field(init=False, repr=False)  # the way of playing without a floor plan
    bonus_deck: Deck | None = field(init=False, repr=False)

    def __init__(self, *ordered: Any, preset: str | None = None, **keywords: Any) -> None:
        # A generated __init__ could not tell a keyword that was given from its default.
        given = dict(zip(_POSITIONAL, ordered, strict=False))
        for keyword in keywords:
            if keyword not in RULE_KEYWORDS:
                raise TypeError(str(unknown("keyword of Rules", keyword, RULE_KEYWORDS)))
        if len(ordered) > len(given) or given.keys() & keywords:
            raise TypeError(f"Rules takes {', '.join(_POSITIONAL)} once each, and the rest by keyword")
        base = {} if preset is None else PRESETS[checks.choice(preset, "preset", PRESETS)]
        values = base | given | keywords
        self._assign(**{each.name: each.checked(values.get(each.name, each.default)) for each in _FIELDS})
        self._read_files()
        self._seat(self.players)

    @classmethod
    def preset(cls, name: str, **overrides: Any) -> "Rules":
        """Make a named variant. This is the same as `Rules(preset=name, ...)`.

        Args:
            name: `"standard"`, `"tiny"`, `"small"`, `"speed-clue"` or `"large"`.
            **overrides: Keywords of `Rules` that replace the preset's.

        Returns:
            The rules of that variant.
        """
        return cls(preset=checks.choice(name, "preset", PRESETS), **overrides)

    def _assign(self, **values: Any) -> None:
        vars(self).update(values)  # the class is frozen to everybody else

    def _read_files(self) -> None:
        """Load the board, the deck and the edition, and check that they fit together."""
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
            self._assign(board=boardless, floor_plan=None, card_set=edition)
            return
        board = load_board(self.board, others=BOARDLESS)
        given = None if self.edition is None else load_edition(self.edition, board)
        with blaming(f"board {board.name}"):
            edition = given or edition_of(board)
            self._assign(floor_plan=fit_board(board, edition), card_set=edition)
            _ = self.compiled  # building it checks that the board can be played

    def _seat(self, players: object) -> None:
        """Set the number of players, and check that the variant can seat that many."""
        self._assign(players=checks.whole(players, "players", MIN_SEATS, MAX_SEATS))
        if self.bonus_cards and self.players == MIN_SEATS:
            raise CluedoError("bonus cards are never used with two players; add a player or turn them off")
        if min(self.hand_sizes()) < 1:
            row = f" and {self.row_length} lie face down" if self.row_length else ""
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
        """Return the same variant at a table of another size, without reading any file again.

        Args:
            players: The number of seats, from 2 to 6.
        """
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

    @property
    def longest_turn(self) -> int:
        """An upper bound on the number of actions in one turn."""
        # Without a board: a suggestion and a show or peek; or declaring and accusing; or, in speed-clue, both.
        with_one_answer = {None: 10, "none": 2, "speed-clue": 4}[self.boardless]
        further_answers = self.players - 2 if self.answers == "all" else 0
        return with_one_answer + further_answers

    def hand_sizes(self, first: int = 0) -> list[int]:
        """Return how many cards each seat holds.

        Args:
            first: The seat that begins. It matters only where leftovers are dealt, and the hands are unequal.
        """
        sizes = hand_sizes(self.card_set, self.players, self.face_down, self.leftovers == "dealt")
        return [sizes[seat - first] for seat in range(self.players)]

    @cached_property
    def action_table(self) -> tuple[Action, ...]:
        """Every full action by its number, as a named tuple `(kind, cards, place, text)`.

        `cards` are indices into `Rules.cards`. `place` is where a move goes, or the position that a peek looks at.
        """
        return action_table(self.card_set, self.floor_plan)

    @cached_property
    def compiled(self) -> np.ndarray:
        """The variant as an array of one record, which the kernels take. It is shared: do not change it."""
        numbers = {each.name: each.number(getattr(self, each.name)) for each in _HOUSE_RULES}
        board = self.floor_plan or self.boardless
        return compile_variant(self.card_set, board, self.bonus_deck, max_turns=self.max_turns, **numbers)

    def to_json(self) -> dict[str, Any]:
        """Return JSON-ready keywords that rebuild these rules without any file.

        They hold the whole board, deck and edition. The usual cards, and house rules at their defaults, are left out.
        """
        content = {
            "players": self.players,
            "board": self.floor_plan.to_json() if self.floor_plan else self.boardless,
            "bonus_cards": self.bonus_cards,
            "deck": self.bonus_deck and self.bonus_deck.to_json(),
            "max_turns": self.max_turns,
        }
        if not self.floor_plan or not has_usual_cards(self.card_set):
            content["edition"] = self.card_set.to_json()
        for rule in _HOUSE_RULES:
            if getattr(self, rule.name) != rule.default:
                content[rule.name] = getattr(self, rule.name)
        return content

    def __hash__(self) -> int:
        # Caches look rules up often, and a whole floor plan is slow to hash.
        return hash((self.players, self.cards, self.max_turns))

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # without the large cached tables

    def __deepcopy__(self, memo: object) -> "Rules":
        return self


_FIELDS = tuple(RuleOption(each.name, each.default, **each.metadata) for each in fields(Rules) if each.init)
_POSITIONAL = tuple(each.name for each in fields(Rules) if each.init and not each.kw_only)
_HOUSE_RULES = tuple(each for each in _FIELDS if each.name not in (*_POSITIONAL, "edition"))
RULE_OPTIONS = (*_FIELDS, RuleOption("preset", None, "a named variant, which the other rules override", (*PRESETS,)))
RULE_KEYWORDS = tuple(each.name for each in RULE_OPTIONS)


def _signature_with_names() -> inspect.Signature:
    """Make the signature that `help()` shows for `Rules`, with each keyword and its default."""
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for option in RULE_OPTIONS:
        is_positional = option.name in _POSITIONAL
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if is_positional else inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(option.name, kind, default=option.default))
    return inspect.Signature(parameters)


Rules.__init__.__signature__ = _signature_with_names()  # type: ignore[attr-defined]


def checked_rules(rules: object) -> Rules:
    """Return a user's `Rules`, or the standard game for `None`. Anything else is refused."""
    if rules is not None and not isinstance(rules, Rules):
        raise CluedoError(f"rules must be a cluedo_env.Rules, not {brief(rules)}")
    return rules or Rules()
