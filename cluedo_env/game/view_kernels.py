"""The compiled side of a view. Python hands each record over as an array of one."""

import numpy as np

from cluedo_env.beliefs.sight import SightArrays, count_for, sight_from, weigh_envelopes
from cluedo_env.beliefs.worlds import imagine, sample_deal
from cluedo_env.compiler import copy_record, entry
from cluedo_env.encodings.choices import action_for, write_mask
from cluedo_env.encodings.events import write_events
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.history import redact
from cluedo_env.rules.legal import list_legal

Array = np.ndarray


@entry
def extract(settings: Array, states: Array, history: Array, seat: int, tables: Array, owns: Array, seen: Array) -> int:
    """Copy out what one seat may know, and return the length of the history."""
    copy_record(tables[0], states[0].table)
    copy_record(owns[0], states[0].own[seat])
    redact(settings[0], history, tables[0].steps, seat, seen)
    return int(tables[0].steps)


@entry
def legal(arrays: SightArrays, actions: Array) -> int:
    return list_legal(arrays.settings[0], arrays.tables[0], arrays.owns[0], actions)


@entry
def observe(arrays: SightArrays, history: Array, layouts: Array, numbers: Array) -> None:
    write_observation(sight_from(arrays), history, layouts[0], numbers)


@entry
def events(arrays: SightArrays, history: Array, rows: Array) -> None:
    write_events(arrays.settings[0], arrays.tables[0], arrays.owns[0], history, rows)


@entry
def mask(arrays: SightArrays, encodings: Array, flags: Array) -> None:
    write_mask(sight_from(arrays), encodings[0], flags)


@entry
def expand(arrays: SightArrays, encodings: Array, choice: int) -> int:
    return action_for(sight_from(arrays), encodings[0], choice)


@entry
def count(arrays: SightArrays) -> float:
    """The counts stay in the scratch."""
    return count_for(sight_from(arrays))


@entry
def count_envelopes(arrays: SightArrays) -> float:
    """The counts stay in the scratch."""
    return weigh_envelopes(sight_from(arrays), False)


@entry
def draw_deal(arrays: SightArrays, rng_key: int, deals: Array) -> None:
    sample_deal(sight_from(arrays), rng_key, deals[0])


@entry
def draw_game(arrays: SightArrays, history: Array, rng_key: int, states: Array, written: Array) -> None:
    imagine(sight_from(arrays), history, rng_key, states[0], written)
