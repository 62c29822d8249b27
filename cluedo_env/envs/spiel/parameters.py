"""The game's parameters, and the variant that they name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import comb, perm, prod
from typing import Any

from cluedo_env import checks
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.envs.inputs import ENCODING_KEYWORDS, encoding_from, rules_from
from cluedo_env.envs.spiel.dealing import Dealing
from cluedo_env.rules.history import STEPS_PER_TURN
from cluedo_env.variant.deck import DEFAULT_DECK
from cluedo_env.variant.presets import PRESETS
from cluedo_env.variant.rules import RULE_KEYWORDS, Rules

_ALWAYS_LISTED = ("players", "board", "bonus_cards", "deck", "max_turns")
_NONE_AS_TEXT = {"deck": DEFAULT_DECK, "edition": "", "preset": ""}  # OpenSpiel's parameters cannot be None
DEFAULTS: dict[str, Any] = {
    **{key: getattr(Rules, key) for key in RULE_KEYWORDS if key not in _NONE_AS_TEXT},
    **{key: getattr(Encoding, key) for key in ENCODING_KEYWORDS},
    **_NONE_AS_TEXT,
}
_MOST_LINES_TO_REMEMBER = 50_000


def given_parameters(filled: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that the user gave, out of those that `load_game` has filled up with defaults.

    A given value may equal the default and still override a preset. OpenSpiel lists the given keys first, in
    alphabetical order, and all keys that a preset sets sort before `preset`: so those listed before it were given.
    """
    keys = list(filled)
    before_preset = keys[: keys.index("preset")] if filled.get("preset") else []
    return {key: value for key, value in filled.items() if key in before_preset or value != DEFAULTS[key]}


def settled_parameters(given: Mapping[str, Any]) -> dict[str, Any]:
    """With the preset written out, so that `get_parameters` tells the truth and reloads as the same game."""
    given = checks.fields(given, "the game's parameters", [], list(DEFAULTS))
    given = {key: value for key, value in given.items() if value != ""}
    preset = PRESETS[checks.choice(given["preset"], "preset", PRESETS)] if "preset" in given else {}
    return {key: DEFAULTS[key] for key in _ALWAYS_LISTED} | preset | given


@dataclass(frozen=True)
class Variant:
    """What all states of one loaded game share."""

    rules: Rules
    encoding: Encoding

    @classmethod
    def from_parameters(cls, settled: Mapping[str, Any]) -> "Variant":
        keywords = {key: value for key, value in settled.items() if value != _NONE_AS_TEXT.get(key)}
        return cls(rules_from(keywords), encoding_from(keywords))

    @cached_property
    def dealing(self) -> Dealing:
        return Dealing(self.rules)

    @property
    def is_zero_sum(self) -> bool:
        return self.rules.players == 2 and self.rules.last_player_wins

    @property
    def most_actions(self) -> int:
        """In a whole game."""
        # A suggestion and a show or peek; or declaring and accusing; or, in speed-clue, both.
        per_turn = {None: STEPS_PER_TURN, "none": 2, "speed-clue": 4}[self.rules.boardless]
        return per_turn * self.rules.max_turns

    @cached_property
    def is_tabular(self) -> bool:
        """Whether the whole tree is small enough to keep, judged by the deals times the series of suggestions."""
        rules = self.rules
        triples = prod(rules.card_set.shape)
        deals, left = triples, len(rules.cards) - len(rules.card_set.shape)
        for size in rules.hand_sizes():
            deals, left = deals * comb(left, size), left - size
        lines = deals * perm(left, rules.row_length) * triples**rules.max_turns
        return rules.floor_plan is None and lines <= _MOST_LINES_TO_REMEMBER
