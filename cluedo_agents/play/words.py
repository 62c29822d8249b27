"""The pages' words, in each language."""

import tomllib
from functools import cache
from importlib.resources import files

from cluedo_env import Rules
from cluedo_env.variant.names import LANGUAGES


@cache
def words_in(language: str) -> dict[str, str]:
    table = tomllib.loads(files("cluedo_agents.play").joinpath("words.toml").read_text("utf-8"))
    return {key: forms[LANGUAGES.index(language)] for key, forms in table.items()}


def variant_in_words(rules: Rules, language: str) -> str:
    words = words_in(language)
    names = dict.fromkeys([rules.floor_plan.name if rules.floor_plan else words["no_board"], rules.card_set.name])
    bonus = [words["with_bonus"]] * rules.bonus_cards
    return ", ".join([words["players_count"].format(count=rules.players), *names, *bonus])
