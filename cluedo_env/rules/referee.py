"""The compiled side of `Game`. Python hands each record over as an array of one."""

import numpy as np

from cluedo_env.compiler import entry
from cluedo_env.rules.history import play
from cluedo_env.rules.legal import contains, list_legal
from cluedo_env.rules.setup import begin_game

Array = np.ndarray


@entry
def begin(variants: Array, states: Array, scripts: Array) -> None:
    begin_game(variants[0], states[0], scripts[0])


@entry
def legal(variants: Array, states: Array, actions: Array) -> int:
    table = states[0].table
    return list_legal(variants[0], table, states[0].own[max(table.to_move, 0)], actions)


@entry
def try_action(variants: Array, states: Array, history: Array, actions: Array, action: int, chance: int) -> bool:
    is_legal = contains(actions, legal(variants, states, actions), action)
    if is_legal:
        play(variants[0], states[0], history, action, chance)
    return is_legal
