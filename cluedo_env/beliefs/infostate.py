"""`InfoState`, all that a compiled agent is given, and the beliefs that follow from it."""

import math
from typing import NamedTuple

import numpy as np

from cluedo_env.beliefs.card_rows import put_scaled
from cluedo_env.beliefs.counting import count_deals, count_envelopes
from cluedo_env.beliefs.evidence import gather
from cluedo_env.beliefs.witness import proven_candidates
from cluedo_env.compiler import Record, count_bits, inlined, kernel
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS, NOBODY


class InfoState(NamedTuple):
    """One seat's knowledge. The deal, the other hands and the game's key are not reachable from it."""

    variant: Record
    table: Record
    own: Record
    beliefs: Record
    marginals: np.ndarray  # by [holder, card], after `believe`; outside `beliefs` so that it has the edition's width
    scratch: Record


class InfoStateArrays(NamedTuple):
    """An `InfoState` as Python hands it over, with each record as an array of one."""

    variants: np.ndarray
    tables: np.ndarray
    owns: np.ndarray
    beliefs: np.ndarray
    marginals: np.ndarray
    scratch: np.ndarray


@inlined
def infostate_from(arrays: InfoStateArrays) -> InfoState:
    """Take the records out of their arrays."""
    return InfoState(
        arrays.variants[0], arrays.tables[0], arrays.owns[0], arrays.beliefs[0], arrays.marginals, arrays.scratch[0]
    )


@inlined
def infostate_in_world(variant: Record, world: Record, seat: int, scratch: Record) -> InfoState:
    """Collect what a seat knows in one of the scratch's imagined games.

    Call `forget_world_beliefs` when that game changes.
    """
    return InfoState(
        variant, world.table, world.own[seat], scratch.world_beliefs[seat], scratch.world_marginals[seat], scratch
    )


@kernel
def forget_world_beliefs(scratch: Record) -> None:
    """Mark the beliefs of the imagined game's seats as out of date."""
    for beliefs in scratch.world_beliefs:
        beliefs.revision = 0


@kernel
def count_for(infostate: InfoState) -> float:
    """Count the deals that fit what the seat knows into `scratch.counts`, and return their total."""
    gather(infostate.variant.cards, infostate.table, infostate.own, infostate.scratch.evidence)
    return count_deals(infostate.variant.cards, infostate.scratch)


@kernel
def believe(infostate: InfoState) -> None:
    """Bring `beliefs` and `marginals` up to date. They are counted again only if the evidence has changed."""
    if infostate.beliefs.revision != infostate.table.revision + infostate.own.revision:
        _update_beliefs(infostate)


@kernel
def _update_beliefs(infostate: InfoState) -> None:
    """Count the deals, and derive the marginals and the summaries of the envelope from the counts."""
    cards = infostate.variant.cards
    beliefs = infostate.beliefs
    counts = infostate.scratch.counts
    total = count_for(infostate)
    for holder in range(HOLDERS):
        put_scaled(infostate.marginals[holder], 0, cards.count, counts[holder], total, 1 / total)
    beliefs.revision = infostate.table.revision + infostate.own.revision
    beliefs.likeliest = NOBODY
    beliefs.entropy = 0.0
    beliefs.best = 1.0
    beliefs.candidates = 0
    for kind in range(KINDS):
        best = 0.0
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            odds = counts[ENVELOPE, card] / total
            best = max(best, odds)
            if odds > 0:
                beliefs.candidates |= 1 << card
            if 0 < odds < 1:
                beliefs.entropy -= odds * math.log(odds)
        beliefs.best *= best


@kernel
def envelope_candidates(infostate: InfoState) -> int:
    """Return the mask of exactly those cards that are in the envelope in some deal that fits.

    It first looks for witness deals, which is much cheaper, and counts only if that fails.
    """
    cards = infostate.variant.cards
    beliefs = infostate.beliefs
    scratch = infostate.scratch
    revision = infostate.table.revision + infostate.own.revision
    if abs(beliefs.revision) != revision:
        gather(cards, infostate.table, infostate.own, scratch.evidence)
        candidates = proven_candidates(cards, scratch.evidence, scratch.puzzle)
        if candidates:
            beliefs.revision = -revision
            beliefs.candidates = candidates
        else:
            believe(infostate)
    return int(beliefs.candidates)


@kernel
def weigh_envelopes(infostate: InfoState, best_only: bool) -> float:
    """Count the deals for each envelope into `scratch.envelopes`, and return their total."""
    gather(infostate.variant.cards, infostate.table, infostate.own, infostate.scratch.evidence)
    return count_envelopes(infostate.variant.cards, infostate.scratch, best_only)


@kernel
def likeliest(infostate: InfoState) -> tuple[int, float]:
    """Return the triple of the likeliest envelope, and its exact probability."""
    believe(infostate)
    beliefs = infostate.beliefs
    envelopes = infostate.scratch.envelopes
    if beliefs.likeliest == NOBODY:
        total = weigh_envelopes(infostate, True)
        best = 0
        for triple in range(infostate.variant.cards.triples):
            if envelopes[triple] > envelopes[best]:
                best = triple
        beliefs.likeliest = best
        beliefs.likeliest_odds = envelopes[best] / total
    return int(beliefs.likeliest), float(beliefs.likeliest_odds)


@kernel
def unseen_cards(infostate: InfoState) -> int:
    """Return the mask of the cards that the seat has not seen outside the envelope."""
    seen = infostate.own.hand | infostate.table.face_up
    for holder in range(ENVELOPE):
        seen |= infostate.own.seen[holder] | infostate.table.has[holder]
    return int(infostate.variant.cards.all & ~seen)


@kernel
def sheet_entropy(infostate: InfoState) -> float:
    """Return the envelope's entropy for a player who only crosses off the cards that they have seen."""
    unseen = unseen_cards(infostate)
    envelopes = 1
    for kind in range(KINDS):
        envelopes *= count_bits(unseen & infostate.variant.cards.kind_mask[kind])
    return math.log(envelopes)


@kernel
def is_unrefuted(table: Record, unseen: int, envelope: int) -> bool:
    """Return whether an envelope, given as a mask, has only unseen cards and has not been accused wrongly."""
    if envelope & ~unseen:
        return False
    for seat in range(table.players):  # noqa: SIM110 - Numba cannot compile `all` of a generator
        if table.accused[seat] == envelope and (table.out >> seat) & 1:
            return False
    return True


@kernel
def first_unrefuted(infostate: InfoState) -> int:
    """Return the first triple that `is_unrefuted` allows, or NOBODY."""
    cards = infostate.variant.cards
    unseen = unseen_cards(infostate)
    for triple in range(cards.triples):
        if is_unrefuted(infostate.table, unseen, cards.triple_cards[triple]):
            return triple
    return NOBODY
