"""The variants and the rivals that a browser may choose from. It can name nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cluedo_agents.play.scene import cards_of
from cluedo_agents.play.table import DEFAULT_AGENT
from cluedo_agents.play.words import variant_in_words, words_in
from cluedo_agents.registry import BUILT_IN
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.errors import unknown
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS

_VARIANTS: dict[str, dict[str, Any]] = {
    "mansion": {},
    "bonus": {"bonus_cards": True},
    "classic": {"board": "classic-1949"},
    "speed": {"preset": "speed-clue"},
    "large": {"preset": "large"},
    "small": {"preset": "small"},
    "tiny": {"preset": "tiny"},
}
_SHOWCASE = ("scarlet", "candlestick", "study")


def _tables(rules: Rules) -> dict[int, Rules]:
    """The variant at each size of table that it allows."""
    tables = {}
    for players in range(MIN_SEATS, MAX_SEATS + 1):
        with suppress(CluedoError):
            tables[players] = rules.with_players(players)
    return tables


class Menu:
    def __init__(self, rules: Rules, against: Sequence[str]) -> None:
        """`rules` and `against` are the command line's, and the page starts with them chosen."""
        self._rules, self._rivals = rules, list(against) or [DEFAULT_AGENT]
        self.agents = list(dict.fromkeys([*against, *BUILT_IN]))
        self._variants = {}
        for name, keywords in _VARIANTS.items():
            offered = Rules(**keywords)
            # The presets that are made for two stay so.
            self._variants[name] = {MIN_SEATS: offered} if offered.players == MIN_SEATS else _tables(offered)
        self._first = next((name for name, tables in self._variants.items() if rules in tables.values()), "given")
        if self._first == "given":
            self._variants = {"given": _tables(rules)} | self._variants

    def choose(self, variant: object, rivals: object) -> tuple[Rules, list[str]]:
        tables = self._variants[checks.choice(variant, "variant", self._variants)]
        names = checks.items(rivals, "the rivals", min(tables) - 1, max(tables) - 1)
        for name in names:
            if name not in self.agents:
                raise unknown("agent", name, self.agents)
        if len(names) + 1 not in tables:
            raise CluedoError(f"this variant cannot seat {len(names) + 1} players; choose another number")
        return tables[len(names) + 1], names

    def to_json(self, language: str) -> dict[str, Any]:
        words = words_in(language) | {"about_given": variant_in_words(self._rules, language)}
        return {
            "variants": [
                {"id": name, "name": words[f"variant_{name}"], "about": words[f"about_{name}"], "players": list(tables)}
                for name, tables in self._variants.items()
            ],
            "agents": self.agents,
            "first": {"variant": self._first, "players": self._rules.players, "rivals": self._rivals},
            "showcase": [card for card in cards_of(Rules(), language) if card["id"] in _SHOWCASE],
        }
