"""How far apart the places of a board are."""

import math
from functools import lru_cache

from cluedo_env.errors import CluedoError, brief
from cluedo_env.variant import walks
from cluedo_env.variant.notation import place_number
from cluedo_env.variant.rules import Rules

_steps_on_foot = lru_cache(maxsize=8)(walks.steps_on_foot)


def steps(rules: Rules, start: object, stop: object) -> int | None:
    places = place_number(rules, start), place_number(rules, stop)
    fewest = _steps_on_foot(rules.floor_plan)[places]
    return int(fewest) if math.isfinite(fewest) else None


def expected_turns(rules: Rules, start: object, goal: object) -> float:
    places = place_number(rules, start), place_number(rules, goal)
    if places[1] > len(rules.card_set.rooms):
        raise CluedoError(f"expected turns are to a room or the centre, not to the square {brief(goal)}")
    return float(rules.compiled["turns"][0][places])
