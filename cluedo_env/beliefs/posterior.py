"""Exact answers about the evidence in the scratch: card counts, whole envelopes and uniform samples."""

from cluedo_env.beliefs.by_card import TOO_HARD, count_by_card
from cluedo_env.beliefs.by_hand import count_by_hand
from cluedo_env.beliefs.evidence import propagate
from cluedo_env.compiler import Record, clear, kernel, lowest_bit
from cluedo_env.rules.chance import fraction, noise
from cluedo_env.variant.cards import (
    CARDS,
    ENVELOPE,
    FIRST_ROOM,
    FIRST_WEAPON,
    HOLDERS,
    ROOMS,
    SUSPECTS,
    TRIPLES,
    WEAPONS,
    triple_in,
    triple_of,
)

_FEW_STATES = 4000


@kernel
def count_deals(scratch: Record) -> float:
    """The number of deals that fit. `scratch.counts` gets the number with each card at each holder.

    All counts are below 2**53, so they are exact.
    """
    puzzle, counts = scratch.puzzle, scratch.counts
    for holder in range(HOLDERS):
        for card in range(CARDS):
            counts[holder, card] = 0.0
    if not propagate(scratch.evidence, puzzle):
        return 0.0
    total = count_by_card(puzzle, scratch.by_card, counts)
    if total == TOO_HARD:
        total = count_by_hand(puzzle, scratch.by_hand, counts)
    for holder in range(HOLDERS):
        cards = puzzle.has[holder]
        while cards:
            counts[holder, lowest_bit(cards)] = total
            cards &= cards - 1
    return total


@kernel
def _envelopes_by_hand(scratch: Record) -> None:
    work = scratch.by_hand
    count_by_hand(scratch.puzzle, work, scratch.counts)
    for index in range(work.first_hand[ENVELOPE], work.first_hand[ENVELOPE + 1]):
        scratch.envelopes[triple_in(work.hand[index] | scratch.puzzle.has[ENVELOPE])] = work.deals[index]


@kernel
def _take_largest(counts: Record, first: int, last: int, above: float) -> int:
    """Remove and return the card with the largest count if that is above a bar, or else return -1."""
    best = first
    for card in range(first, last):
        if counts[card] > counts[best]:
            best = card
    count, counts[best] = counts[best], 0.0
    return best if count > above else -1


@kernel
def _suppose(scratch: Record, cards: int) -> None:
    """Count the deals that have some cards in the envelope."""
    known = scratch.evidence.has[ENVELOPE]
    scratch.evidence.has[ENVELOPE] = known | cards
    count_deals(scratch)
    scratch.evidence.has[ENVELOPE] = known


@kernel
def count_envelopes(scratch: Record, best_only: bool) -> float:
    """Fill `scratch.envelopes` with the deals for each whole envelope, and return their total.

    With `best_only`, envelopes that cannot beat the best one found may be left at zero.
    """
    for triple in range(TRIPLES):
        scratch.envelopes[triple] = 0.0
    total = count_deals(scratch)
    if total and (scratch.by_card.states > _FEW_STATES or scratch.puzzle.clauses > CARDS):
        _envelopes_by_hand(scratch)
        return total
    for card in range(CARDS):
        scratch.suspects[card] = scratch.counts[ENVELOPE, card]
    bar = 0.0
    for _ in range(SUSPECTS):
        suspect = _take_largest(scratch.suspects, 0, FIRST_WEAPON, bar)
        if suspect < 0:
            break
        _suppose(scratch, 1 << suspect)
        for card in range(CARDS):
            scratch.weapons[card] = scratch.counts[ENVELOPE, card]
        for _ in range(WEAPONS):
            weapon = _take_largest(scratch.weapons, FIRST_WEAPON, FIRST_ROOM, bar)
            if weapon < 0:
                break
            _suppose(scratch, 1 << suspect | 1 << weapon)
            for room in range(ROOMS):
                count = scratch.counts[ENVELOPE, FIRST_ROOM + room]
                scratch.envelopes[triple_of(suspect, weapon - FIRST_WEAPON, room)] = count
                if best_only:
                    bar = max(bar, count)
    return total


@kernel
def sample_cards(scratch: Record, luck: int, deal: Record) -> None:
    """Draw a uniform deal, one card at a time by its exact odds. This uses up the scratch's evidence."""
    for draws in range(CARDS + 1):
        total = count_deals(scratch)
        if total == 0 or scratch.puzzle.open == 0:
            break
        card, holder = lowest_bit(scratch.puzzle.open), 0
        position = float(int(fraction(noise(luck, 0, draws)) * total))
        while position >= scratch.counts[holder, card]:
            position -= scratch.counts[holder, card]
            holder += 1
        scratch.evidence.has[holder] |= 1 << card
    clear(deal)
    for holder in range(HOLDERS):
        deal.cards[holder] = scratch.puzzle.has[holder]
