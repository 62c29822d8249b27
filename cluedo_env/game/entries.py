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
    """Set a game up."""
    begin_game(variants[0], states[0], scripts[0])


@entry
def legal_in_game(variants: Array, states: Array, actions: Array) -> int:
    """Write the legal actions of the seat to move, and return how many there are."""
    table = states[0].table
    return list_legal(variants[0], table, states[0].own[max(table.to_move, 0)], actions)


@entry
def try_action(variants: Array, states: Array, history: Array, actions: Array, action: int, chance: int) -> bool:
    """Play an action if it is legal, and return whether it was. `actions` is room to list the legal ones in."""
    legal_count = legal_in_game(variants, states, actions)
    is_legal = contains(actions, legal_count, action)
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
    """Write a view's legal actions, and return how many there are."""
    return list_legal(arrays.variants[0], arrays.tables[0], arrays.owns[0], actions)


@entry
def observe(arrays: InfoStateArrays, history: Array, layouts: Array, numbers: Array) -> None:
    """Write a view's observation."""
    write_observation(infostate_from(arrays), history, layouts[0], numbers)


@entry
def events(arrays: InfoStateArrays, history: Array, rows: Array) -> None:
    """Write a view's events."""
    write_events(arrays.variants[0], arrays.tables[0], arrays.owns[0], history, rows)


@entry
def mask(arrays: InfoStateArrays, encodings: Array, flags: Array) -> None:
    """Write a view's action mask."""
    write_mask(infostate_from(arrays), encodings[0], flags)


@entry
def expand(arrays: InfoStateArrays, encodings: Array, choice: int) -> int:
    """Return the full action for a legal choice."""
    return action_for(infostate_from(arrays), encodings[0], choice)


@entry
def compact(arrays: InfoStateArrays, encodings: Array, action: int) -> int:
    """Return a choice that stands for a full action, or ILLEGAL."""
    return choice_of(infostate_from(arrays), encodings[0], action)


@entry
def count(arrays: InfoStateArrays) -> float:
    """Count the deals that fit a view. The counts by holder and card stay in the scratch."""
    return count_for(infostate_from(arrays))


@entry
def count_envelopes(arrays: InfoStateArrays) -> float:
    """Count the deals that fit a view. The counts by envelope stay in the scratch."""
    return weigh_envelopes(infostate_from(arrays), False)


@entry
def draw_deal(arrays: InfoStateArrays, rng_key: int, deals: Array) -> None:
    """Draw a deal that fits a view, uniformly."""
    sample_deal(infostate_from(arrays), rng_key, deals[0])


@entry
def draw_game(arrays: InfoStateArrays, history: Array, rng_key: int, states: Array, written: Array) -> None:
    """Draw a whole game that fits a view, and write its state and its history."""
    imagine(infostate_from(arrays), history, rng_key, states[0], written)
