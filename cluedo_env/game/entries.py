"""The compiled side of `Game` and `View`. Python hands each record over as an array of one."""

import numpy as np

from cluedo_env.beliefs.infostate import InfoStateArrays, count_for, infostate_from, weigh_envelopes
from cluedo_env.beliefs.worlds import imagine, sample_deal
from cluedo_env.compiler import copy_record, entry
from cluedo_env.encodings.choices import action_for, choice_of, write_mask
from cluedo_env.encodings.events import write_events
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.history import play, redact
from cluedo_env.rules.legal import contains, list_legal
from cluedo_env.rules.setup import begin_game

Array = np.ndarray


@entry
def begin(variants: Array, states: Array, scripts: Array) -> None:
    begin_game(variants[0], states[0], scripts[0])


@entry
def legal_in_game(variants: Array, states: Array, actions: Array) -> int:
    table = states[0].table
    return list_legal(variants[0], table, states[0].own[max(table.to_move, 0)], actions)


@entry
def try_action(variants: Array, states: Array, history: Array, actions: Array, action: int, chance: int) -> bool:
    is_legal = contains(actions, legal_in_game(variants, states, actions), action)
    if is_legal:
        play(variants[0], states[0], history, action, chance)
    return is_legal


@entry
def extract(variants: Array, states: Array, history: Array, seat: int, tables: Array, owns: Array, seen: Array) -> int:
    """Copy out what one seat may know, and return the length of the history."""
    copy_record(tables[0], states[0].table)
    copy_record(owns[0], states[0].own[seat])
    redact(variants[0], history, tables[0].steps, seat, seen)
    return int(tables[0].steps)


@entry
def legal(arrays: InfoStateArrays, actions: Array) -> int:
    return list_legal(arrays.variants[0], arrays.tables[0], arrays.owns[0], actions)


@entry
def observe(arrays: InfoStateArrays, history: Array, layouts: Array, numbers: Array) -> None:
    write_observation(infostate_from(arrays), history, layouts[0], numbers)


@entry
def events(arrays: InfoStateArrays, history: Array, rows: Array) -> None:
    write_events(arrays.variants[0], arrays.tables[0], arrays.owns[0], history, rows)


@entry
def mask(arrays: InfoStateArrays, encodings: Array, flags: Array) -> None:
    write_mask(infostate_from(arrays), encodings[0], flags)


@entry
def expand(arrays: InfoStateArrays, encodings: Array, choice: int) -> int:
    return action_for(infostate_from(arrays), encodings[0], choice)


@entry
def compact(arrays: InfoStateArrays, encodings: Array, action: int) -> int:
    return choice_of(infostate_from(arrays), encodings[0], action)


@entry
def count(arrays: InfoStateArrays) -> float:
    """The counts stay in the scratch."""
    return count_for(infostate_from(arrays))


@entry
def count_envelopes(arrays: InfoStateArrays) -> float:
    """The counts stay in the scratch."""
    return weigh_envelopes(infostate_from(arrays), False)


@entry
def draw_deal(arrays: InfoStateArrays, rng_key: int, deals: Array) -> None:
    sample_deal(infostate_from(arrays), rng_key, deals[0])


@entry
def draw_game(arrays: InfoStateArrays, history: Array, rng_key: int, states: Array, written: Array) -> None:
    imagine(infostate_from(arrays), history, rng_key, states[0], written)
