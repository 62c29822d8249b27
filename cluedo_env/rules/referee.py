"""The compiled side of `Game`. Python hands each record over as an array of one."""

import numpy as np

from cluedo_env.compiler import entry
from cluedo_env.rules.history import play
from cluedo_env.rules.legal import contains, list_legal
from cluedo_env.rules.setup import begin_game

Array = np.ndarray


@entry
def begin(settings: Array, states: Array, scripts: Array) -> None:
    begin_game(settings[0], states[0], scripts[0])


@entry
def legal(settings: Array, states: Array, actions: Array) -> int:
    table = states[0].table
    return list_legal(settings[0], table, states[0].own[max(table.to_move, 0)], actions)


@entry
def try_action(settings: Array, states: Array, history: Array, actions: Array, action: int, chance: int) -> bool:
    is_legal = contains(actions, legal(settings, states, actions), action)
    if is_legal:
        play(settings[0], states[0], history, action, chance)
    return is_legal
