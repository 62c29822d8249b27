"""`Sight`, all that a compiled agent is given, and the beliefs that follow from it."""

import math
from typing import NamedTuple

from cluedo_env.beliefs.evidence import gather, propagate
from cluedo_env.beliefs.posterior import count_deals, count_envelopes
from cluedo_env.beliefs.witness import all_candidates_fit
from cluedo_env.compiler import Record, count_bits, kernel
from cluedo_env.encodings.card_rows import scale_row
from cluedo_env.rules.tallies import has_clause
from cluedo_env.variant.cards import (
    ALL_CARDS,
    ENVELOPE,
    HOLDERS,
    KIND_MASKS,
    KIND_STARTS,
    NOBODY,
    TRIPLES,
    cards_of,
)


class Sight(NamedTuple):
    """One seat's knowledge. The deal, the other hands and the game's key are not reachable from it."""

    setting: Record
    table: Record
    own: Record
    beliefs: Record
    scratch: Record


@kernel
def believe(sight: Sight) -> None:
    """Bring `sight.beliefs` up to date. They are counted again only if the evidence has changed."""
    beliefs, scratch = sight.beliefs, sight.scratch
    revision = sight.table.revision + sight.own.revision
    if beliefs.revision == revision:
        return
    gather(sight.table, sight.own, scratch.evidence)
    total = count_deals(scratch)
    for holder in range(HOLDERS):
        scale_row(beliefs.odds[holder], scratch.counts[holder], total, 1 / total)
    beliefs.revision = revision
    beliefs.likeliest = NOBODY
    beliefs.entropy = 0.0
    beliefs.best = 1.0
    beliefs.candidates = 0
    for kind in range(3):
        best = 0.0
        for card in range(KIND_STARTS[kind], KIND_STARTS[kind + 1]):
            odds = scratch.counts[ENVELOPE, card] / total
            best = max(best, odds)
            beliefs.candidates |= (odds > 0) << card
            if 0 < odds < 1:
                beliefs.entropy -= odds * math.log(odds)
        beliefs.best *= best


@kernel
def envelope_candidates(sight: Sight) -> int:
    """Exactly the cards that some deal has in the envelope. This seldom needs a count."""
    beliefs, scratch = sight.beliefs, sight.scratch
    revision = sight.table.revision + sight.own.revision
    if abs(beliefs.revision) != revision:
        gather(sight.table, sight.own, scratch.evidence)
        if propagate(scratch.evidence, scratch.puzzle) and all_candidates_fit(scratch.puzzle):
            beliefs.revision = -revision
            beliefs.candidates = scratch.puzzle.has[ENVELOPE] | scratch.puzzle.can[ENVELOPE]
        else:
            believe(sight)
    return int(beliefs.candidates)


@kernel
def weigh_envelopes(sight: Sight, best_only: bool) -> float:
    """Count the deals for each envelope into `scratch.envelopes`, and return their total."""
    gather(sight.table, sight.own, sight.scratch.evidence)
    return count_envelopes(sight.scratch, best_only)


@kernel
def likeliest(sight: Sight) -> tuple[int, float]:
    """The likeliest whole envelope and its exact odds."""
    believe(sight)
    beliefs, envelopes = sight.beliefs, sight.scratch.envelopes
    if beliefs.likeliest == NOBODY:
        total, best = weigh_envelopes(sight, True), 0
        for triple in range(TRIPLES):
            if envelopes[triple] > envelopes[best]:
                best = triple
        beliefs.likeliest, beliefs.likeliest_odds = best, envelopes[best] / total
    return int(beliefs.likeliest), float(beliefs.likeliest_odds)


@kernel
def unseen_cards(table: Record, own: Record) -> int:
    """The cards that the seat has not seen outside the envelope."""
    seen = own.hand | table.face_up
    for holder in range(ENVELOPE):
        seen |= own.seen[holder] | table.has[holder]
    return int(ALL_CARDS & ~seen)


@kernel
def sheet_entropy(unseen: int) -> float:
    """The envelope's entropy for one who only crosses off the cards seen."""
    envelopes = 1
    for kind in range(3):
        envelopes *= count_bits(unseen & KIND_MASKS[kind])
    return math.log(envelopes)


@kernel
def is_unrefuted(table: Record, unseen: int, triple: int) -> bool:
    """Whether an envelope has only unseen cards, and nobody has accused it wrongly."""
    return cards_of(triple) & ~unseen == 0 and not has_clause(table, ENVELOPE, triple)


@kernel
def first_unrefuted(table: Record, own: Record) -> int:
    unseen = unseen_cards(table, own)
    for triple in range(TRIPLES):
        if is_unrefuted(table, unseen, triple):
            return triple
    return NOBODY
