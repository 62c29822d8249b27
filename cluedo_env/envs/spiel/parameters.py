"""The game's parameters, and the game that they name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

from cluedo_env import checks
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.envs.inputs import ENCODING_KEYWORDS, encoding_from, rules_from
from cluedo_env.envs.spiel.dealing import Dealing, deal_count
from cluedo_env.variant.deck import DEFAULT_DECK
from cluedo_env.variant.rules import PRESETS, RULE_OPTIONS, Rules

_ALWAYS_LISTED = ("players", "board", "bonus_cards", "deck", "max_turns")
_NONE_AS_TEXT = {"deck": DEFAULT_DECK, "edition": "", "preset": ""}  # OpenSpiel's parameters cannot be None
DEFAULTS: dict[str, Any] = {
    **{option.name: option.default for option in RULE_OPTIONS},
    **{key: getattr(Encoding, key) for key in ENCODING_KEYWORDS},
    **_NONE_AS_TEXT,
}
_MOST_DEALS_TO_REMEMBER = 5000
_MOST_LINES_TO_REMEMBER = 50_000


def given_parameters(filled: Mapping[str, Any]) -> dict[str, Any]:
    """Recover the parameters that the user gave from those that `load_game` has filled up with defaults.

    A given value may equal the default and still override a preset. OpenSpiel lists the given keys first, in
    alphabetical order, and all keys that a preset sets sort before `preset`: so those listed before it were given.
    """
    keys = list(filled)
    before_preset = keys[: keys.index("preset")] if filled.get("preset") else []
    return {key: value for key, value in filled.items() if key in before_preset or value != DEFAULTS[key]}


def settled_parameters(given: Mapping[str, Any]) -> dict[str, Any]:
    """Write the preset out, so that `get_parameters` is accurate and reloads as the same game."""
    given = checks.fields(given, "the game's parameters", [], list(DEFAULTS))
    given = {key: value for key, value in given.items() if value != ""}
    preset = PRESETS[checks.choice(given["preset"], "preset", PRESETS)] if "preset" in given else {}
    return {key: DEFAULTS[key] for key in _ALWAYS_LISTED} | preset | given


@dataclass(frozen=True)
class GameSpec:
    """What all states of one loaded game share."""

    rules: Rules
    encoding: Encoding

    @classmethod
    def from_parameters(cls, settled: Mapping[str, Any]) -> "GameSpec":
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
        """An upper bound on the actions in a whole game."""
        return self.rules.longest_turn * self.rules.max_turns

    @cached_property
    def has_few_deals(self) -> bool:
        """Whether the nodes of the dealing are few enough to cache."""
        return self.rules.floor_plan is None and deal_count(self.rules) <= _MOST_DEALS_TO_REMEMBER

    @cached_property
    def has_small_tree(self) -> bool:
        """Whether the whole tree can be kept, judged by the deals times the series of suggestions."""
        lines = deal_count(self.rules) * prod(self.rules.card_set.shape) ** self.rules.max_turns
        return self.has_few_deals and lines <= _MOST_LINES_TO_REMEMBER
