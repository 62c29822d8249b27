"""`Sight`, all that a compiled agent is given, and the beliefs that follow from it."""

import math
from typing import NamedTuple

import numpy as np

from cluedo_env.beliefs.card_rows import put_scaled
from cluedo_env.beliefs.evidence import gather, propagate
from cluedo_env.beliefs.posterior import count_deals, count_envelopes
from cluedo_env.beliefs.witness import all_candidates_fit
from cluedo_env.compiler import Record, count_bits, inlined, kernel
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS, NOBODY


class Sight(NamedTuple):
    """One seat's knowledge. The deal, the other hands and the game's key are not reachable from it."""

    setting: Record
    table: Record
    own: Record
    beliefs: Record
    odds: np.ndarray  # by [holder, card], after `believe`. It is apart, so that a batch stores only its own cards.
    scratch: Record


class SightArrays(NamedTuple):
    """A `Sight` as Python hands it over: each record as an array of one."""

    settings: np.ndarray
    tables: np.ndarray
    owns: np.ndarray
    beliefs: np.ndarray
    odds: np.ndarray
    scratch: np.ndarray


@inlined
def sight_from(arrays: SightArrays) -> Sight:
    return Sight(
        arrays.settings[0], arrays.tables[0], arrays.owns[0], arrays.beliefs[0], arrays.odds, arrays.scratch[0]
    )


@inlined
def sight_in_world(setting: Record, world: Record, seat: int, scratch: Record) -> Sight:
    """For a seat of one of the scratch's imagined games. Call `forget_world_beliefs` when that game changes."""
    return Sight(setting, world.table, world.own[seat], scratch.world_beliefs[seat], scratch.world_odds[seat], scratch)


@kernel
def forget_world_beliefs(scratch: Record) -> None:
    for beliefs in scratch.world_beliefs:
        beliefs.revision = 0


@kernel
def count_for(sight: Sight) -> float:
    """Count the deals that fit what the seat knows into `scratch.counts`, and return their total."""
    gather(sight.setting.cards, sight.table, sight.own, sight.scratch.evidence)
    return count_deals(sight.setting.cards, sight.scratch)


@kernel
def believe(sight: Sight) -> None:
    """Bring `sight.beliefs` and `sight.odds` up to date. They are counted again only if the evidence has changed."""
    if sight.beliefs.revision != sight.table.revision + sight.own.revision:
        _update_beliefs(sight)


@kernel
def _update_beliefs(sight: Sight) -> None:
    cards, beliefs, counts = sight.setting.cards, sight.beliefs, sight.scratch.counts
    total = count_for(sight)
    for holder in range(HOLDERS):
        put_scaled(sight.odds[holder], 0, cards.count, counts[holder], total, 1 / total)
    beliefs.revision = sight.table.revision + sight.own.revision
    beliefs.likeliest = NOBODY
    beliefs.entropy = 0.0
    beliefs.best = 1.0
    beliefs.candidates = 0
    for kind in range(KINDS):
        best = 0.0
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            odds = counts[ENVELOPE, card] / total
            best = max(best, odds)
            beliefs.candidates |= (odds > 0) << card
            if 0 < odds < 1:
                beliefs.entropy -= odds * math.log(odds)
        beliefs.best *= best


@kernel
def envelope_candidates(sight: Sight) -> int:
    """Exactly the cards that some deal has in the envelope. Tries a witness deal first, and counts if that fails."""
    cards, beliefs, scratch = sight.setting.cards, sight.beliefs, sight.scratch
    revision = sight.table.revision + sight.own.revision
    if abs(beliefs.revision) != revision:
        gather(cards, sight.table, sight.own, scratch.evidence)
        if propagate(cards, scratch.evidence, scratch.puzzle) and all_candidates_fit(scratch.puzzle):
            beliefs.revision = -revision
            beliefs.candidates = scratch.puzzle.has[ENVELOPE] | scratch.puzzle.can[ENVELOPE]
        else:
            believe(sight)
    return int(beliefs.candidates)


@kernel
def weigh_envelopes(sight: Sight, best_only: bool) -> float:
    """Count the deals for each envelope into `scratch.envelopes`, and return their total."""
    gather(sight.setting.cards, sight.table, sight.own, sight.scratch.evidence)
    return count_envelopes(sight.setting.cards, sight.scratch, best_only)


@kernel
def likeliest(sight: Sight) -> tuple[int, float]:
    """The triple of the likeliest whole envelope, and its exact odds."""
    believe(sight)
    beliefs, envelopes = sight.beliefs, sight.scratch.envelopes
    if beliefs.likeliest == NOBODY:
        total, best = weigh_envelopes(sight, True), 0
        for triple in range(sight.setting.cards.triples):
            if envelopes[triple] > envelopes[best]:
                best = triple
        beliefs.likeliest, beliefs.likeliest_odds = best, envelopes[best] / total
    return int(beliefs.likeliest), float(beliefs.likeliest_odds)


@kernel
def unseen_cards(sight: Sight) -> int:
    """The cards that the seat has not seen outside the envelope."""
    seen = sight.own.hand | sight.table.face_up
    for holder in range(ENVELOPE):
        seen |= sight.own.seen[holder] | sight.table.has[holder]
    return int(sight.setting.cards.all & ~seen)


@kernel
def sheet_entropy(sight: Sight) -> float:
    """The envelope's entropy for one who only crosses off the cards seen."""
    unseen, envelopes = unseen_cards(sight), 1
    for kind in range(KINDS):
        envelopes *= count_bits(unseen & sight.setting.cards.kind_mask[kind])
    return math.log(envelopes)


@kernel
def is_unrefuted(table: Record, unseen: int, envelope: int) -> bool:
    """Whether a mask of three cards has only unseen ones, and nobody has accused it wrongly."""
    if envelope & ~unseen:
        return False
    accused = False
    for seat in range(table.players):
        accused |= table.accused[seat] == envelope and table.out >> seat & 1 == 1
    return not accused


@kernel
def first_unrefuted(sight: Sight) -> int:
    cards, unseen = sight.setting.cards, unseen_cards(sight)
    for triple in range(cards.triples):
        if is_unrefuted(sight.table, unseen, cards.triple_cards[triple]):
            return triple
    return NOBODY
