"""The variants and the rivals that a link may choose from. A browser can name nothing else."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from cluedo_agents.play.saved import SavedGame
from cluedo_agents.play.scene import cards_of, ending_of
from cluedo_agents.play.sheets import SHEETS
from cluedo_agents.play.table import DEFAULT_AGENT
from cluedo_agents.play.web.links import Link
from cluedo_agents.play.words import Teller, agent_in_words, variant_in_words, words_in
from cluedo_agents.registry import BUILT_IN, is_built_in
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


@lru_cache(maxsize=1)
def _host_variants(given: Rules) -> dict[str, dict[int, Rules]]:
    offered = {name: Rules(**keywords) for name, keywords in _VARIANTS.items()}
    # The presets that are made for two stay so.
    variants = {
        name: {MIN_SEATS: each} if each.players == MIN_SEATS else _tables(each) for name, each in offered.items()
    }
    return (
        variants if any(given in each.values() for each in variants.values()) else {"given": _tables(given)} | variants
    )


def _variants(link: Link) -> dict[str, dict[int, Rules]]:
    rules = link.setup.rules
    return {"study": {rules.players: rules}} if link.label else _host_variants(rules)


def _agents(link: Link) -> list[str]:
    return list(dict.fromkeys([*link.setup.against, *([] if link.label else BUILT_IN)]))


def sheets_for(link: Link) -> tuple[str, ...]:
    """A participant may do more of the work than the study's sheet leaves them, but not less."""
    return SHEETS[: SHEETS.index(link.setup.sheet) + 1] if link.label else SHEETS


def choose(link: Link, variant: object, rivals: object) -> tuple[Rules, list[str]]:
    if link.label:
        return link.setup.rules, list(link.setup.against)
    tables = _variants(link)[checks.choice(variant, "variant", _variants(link))]
    names = checks.items(rivals, "the rivals", min(tables) - 1, max(tables) - 1)
    for name in names:
        if name not in _agents(link):
            raise unknown("agent", name, _agents(link))
    if len(names) + 1 not in tables:
        raise CluedoError(f"this variant cannot seat {len(names) + 1} players; choose another number")
    return tables[len(names) + 1], names


def _rival(name: str, language: str) -> dict[str, str]:
    words, word = words_in(language), name.partition(":")[0].strip().lower()
    keys = [f"rival_{word}", f"rival_{word.partition('-v')[0]}"] if is_built_in(name) else []
    level, _, about = next((words[key] for key in keys if key in words), words["rival_added"]).partition("|")
    return {"id": name, "name": agent_in_words(name, language), "level": level, "about": about}


def _summary(saved: SavedGame, language: str) -> dict[str, Any]:
    rivals = ", ".join(agent_in_words(name, language) for name in dict.fromkeys(filter(None, saved.agents)))
    return {
        "over": saved.game.is_over,
        "status": ending_of(saved, Teller(saved.game.view(0), language, saved.seat)),
        "about": f"{variant_in_words(saved.game.rules, language)} · {rivals}",
    }


def lobby_of(link: Link, games: dict[int, SavedGame], language: str) -> dict[str, Any]:
    setup, words, variants = link.setup, words_in(language), _variants(link)
    return {
        "variants": [
            {
                "id": name,
                "name": words[f"variant_{name}"],
                "about": words.get(f"about_{name}", variant_in_words(setup.rules, language)),
                "players": list(tables),
            }
            for name, tables in variants.items()
        ],
        "agents": [_rival(name, language) for name in _agents(link)],
        "first": {
            "variant": next(name for name, tables in variants.items() if setup.rules in tables.values()),
            "players": setup.rules.players,
            "rivals": setup.against or [DEFAULT_AGENT],
            "sheet": setup.sheet,
        },
        "showcase": [card for card in cards_of(Rules(), language) if card["id"] in _SHOWCASE],
        "games": [_summary(saved, language) | {"number": number} for number, saved in games.items()],
    }
