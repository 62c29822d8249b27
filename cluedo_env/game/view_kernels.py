"""The compiled side of `View`. Python hands each record over as an array of one."""

import numpy as np

from cluedo_env.beliefs.evidence import gather
from cluedo_env.beliefs.posterior import count_deals
from cluedo_env.beliefs.sight import Sight, weigh_envelopes
from cluedo_env.beliefs.worlds import imagine, sample_deal
from cluedo_env.compiler import copy_record, entry, inlined
from cluedo_env.encodings.choices import action_for, write_mask
from cluedo_env.encodings.observation import write_observation
from cluedo_env.rules.history import redact
from cluedo_env.rules.legal import list_legal
from cluedo_env.variant.cards import CARDS, HOLDERS, TRIPLES

Array = np.ndarray
Parts = tuple[Array, Array, Array, Array, Array]


@inlined
def sight_from(parts: Parts) -> Sight:
    return Sight(parts[0][0], parts[1][0], parts[2][0], parts[3][0], parts[4][0])


@entry
def extract(states: Array, history: Array, seat: int, tables: Array, owns: Array, seen: Array) -> int:
    """Copy out what one seat may know, and return the length of the history."""
    copy_record(tables[0], states[0].table)
    copy_record(owns[0], states[0].own[seat])
    redact(history, tables[0].steps, seat, seen)
    return int(tables[0].steps)


@entry
def legal(parts: Parts, actions: Array) -> int:
    sight = sight_from(parts)
    return list_legal(sight.setting, sight.table, sight.own, actions)


@entry
def observe(parts: Parts, with_beliefs: bool, numbers: Array) -> None:
    write_observation(sight_from(parts), with_beliefs, numbers)


@entry
def mask(parts: Parts, encodings: Array, flags: Array) -> None:
    write_mask(sight_from(parts), encodings[0], flags)


@entry
def expand(parts: Parts, encodings: Array, choice: int) -> int:
    return action_for(sight_from(parts), encodings[0], choice)


@entry
def count(parts: Parts, counts: Array) -> float:
    sight = sight_from(parts)
    gather(sight.table, sight.own, sight.scratch.evidence)
    total = count_deals(sight.scratch)
    for holder in range(HOLDERS):
        for card in range(CARDS):
            counts[holder, card] = sight.scratch.counts[holder, card]
    return total


@entry
def envelopes(parts: Parts, odds: Array) -> None:
    sight = sight_from(parts)
    total = weigh_envelopes(sight, False)
    for triple in range(TRIPLES):
        odds[triple] = sight.scratch.envelopes[triple] / total


@entry
def draw_deal(parts: Parts, luck: int, deals: Array) -> None:
    sample_deal(sight_from(parts), luck, deals[0])


@entry
def draw_game(parts: Parts, history: Array, luck: int, states: Array, written: Array) -> None:
    imagine(sight_from(parts), history, luck, states[0], written)
