"""Exact answers about the evidence in the scratch: card counts, whole envelopes and uniform samples."""

import numpy as np

from cluedo_env.beliefs.by_card import MAX_STATES, TOO_HARD, count_by_card
from cluedo_env.beliefs.by_hand import ALWAYS_FITS, count_by_hand
from cluedo_env.beliefs.evidence import propagate
from cluedo_env.compiler import Record, clear, count_bits, kernel, lowest_bit
from cluedo_env.errors import CluedoError
from cluedo_env.rules.chance import fraction, random_bits
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, MAX_CARDS, SUSPECT, WEAPON, triple_in, triple_of

EXACT_BELOW = 2**53
"""Counts are floats, which hold every integer below this."""

# Past these, counting hand by hand is the faster: for one count, and for a count of every envelope.
_MANY_STATES = 1 << 16
_SOME_STATES = 4000
_SOME_CLAUSES = 21
_ROUNDED = 1e13  # a total above which the sums behind a card's count may be rounded
_TOO_HARD = (
    f"this evidence is past the limit of exact counting ({MAX_STATES:,} partial deals, with more than {ALWAYS_FITS} "
    "cards unplaced); use fewer cards or players, or beliefs=False with agents that do not count"
)


class CountingLimitError(CluedoError):
    """Evidence that is too slow to count exactly."""


@kernel
def _keep_certainties(cards: Record, counts: np.ndarray, total: float) -> None:
    """Undo rounding errors that would put a probability above 1, or a certain card's below 1."""
    for card in range(cards.count):
        holders = 0
        for holder in range(HOLDERS):
            if counts[holder, card] > 0:
                holders += 1
        for holder in range(HOLDERS):
            is_certain = holders == 1 and counts[holder, card] > 0
            if is_certain or counts[holder, card] > total:
                counts[holder, card] = total


@kernel
def count_deals(cards: Record, scratch: Record) -> float:
    """Return the number of deals that fit. `scratch.counts` gets the number with each card at each holder."""
    puzzle = scratch.puzzle
    counts = scratch.counts
    for holder in range(HOLDERS):
        for card in range(MAX_CARDS):
            counts[holder, card] = 0.0
    if not propagate(cards, scratch.evidence, puzzle):
        return 0.0
    limit = _MANY_STATES if count_bits(puzzle.open) <= ALWAYS_FITS else MAX_STATES
    total = count_by_card(puzzle, scratch.by_card, counts, limit)
    if total == TOO_HARD:
        total = count_by_hand(puzzle, scratch.by_hand, counts)
    if total == TOO_HARD:
        raise CountingLimitError(_TOO_HARD)
    for holder in range(HOLDERS):
        placed = puzzle.has[holder]
        while placed:
            counts[holder, lowest_bit(placed)] = total
            placed &= placed - 1
    if total > _ROUNDED:
        _keep_certainties(cards, counts, total)
    return total


@kernel
def _envelopes_by_hand(cards: Record, scratch: Record) -> None:
    """Count the deals for every envelope in one pass, by treating the envelope as one more hand."""
    work = scratch.by_hand
    count_by_hand(scratch.puzzle, work, scratch.counts)
    for index in range(work.first_hand[ENVELOPE], work.first_hand[ENVELOPE + 1]):
        scratch.envelopes[triple_in(cards, work.hand[index] | scratch.puzzle.has[ENVELOPE])] = work.deals[index]


@kernel
def _take_largest(counts: Record, first: int, last: int, above: float) -> int:
    """Remove and return the card with the largest count if that is above a bound, or else return -1."""
    best = first
    for card in range(first, last):
        if counts[card] > counts[best]:
            best = card
    count = counts[best]
    counts[best] = 0.0
    return best if count > above else -1


@kernel
def _suppose(cards: Record, scratch: Record, in_envelope: int) -> None:
    """Count the deals that have some cards in the envelope."""
    known = scratch.evidence.has[ENVELOPE]
    scratch.evidence.has[ENVELOPE] = known | in_envelope
    count_deals(cards, scratch)
    scratch.evidence.has[ENVELOPE] = known


@kernel
def _outdone(puzzle: Record, kind: int) -> int:
    """Return the mask of the cards of a kind that the search for the likeliest envelope can skip.

    Suppose that card A could replace card B in any hand and any clause. Then swapping the two turns each deal with A
    in the envelope into a deal with B there. So B's envelopes are at least as likely, and A can be skipped.
    """
    kept = untried = puzzle.can[ENVELOPE] & puzzle.kind_mask[kind]
    while untried:
        other = untried & -untried  # the lowest set bit
        replacements = ~other
        for holder in range(ENVELOPE):
            if puzzle.can[holder] & other:
                replacements &= puzzle.can[holder]
        for clause in range(puzzle.clauses):
            if puzzle.clause_cards[clause] & other:
                replacements &= 0 if puzzle.clause_holder[clause] == ENVELOPE else puzzle.clause_cards[clause]
        kept &= ~replacements
        untried &= kept & ~other
    return int(puzzle.can[ENVELOPE] & puzzle.kind_mask[kind] & ~kept)


@kernel
def count_envelopes(cards: Record, scratch: Record, best_only: bool) -> float:
    """Fill `scratch.envelopes` with the deals for each whole envelope, and return their total.

    It supposes each suspect and weapon in turn, likeliest first, and reads the rooms off that count.
    With `best_only`, envelopes that cannot beat the best one found may be left at zero.
    """
    puzzle = scratch.puzzle
    for triple in range(cards.triples):
        scratch.envelopes[triple] = 0.0
    total = count_deals(cards, scratch)
    is_slow = scratch.by_card.states > _SOME_STATES or puzzle.clauses > _SOME_CLAUSES
    if total and is_slow and puzzle.need[ENVELOPE] and cards.count <= ALWAYS_FITS:
        _envelopes_by_hand(cards, scratch)
        return total
    skipped = _outdone(puzzle, SUSPECT) if best_only else 0
    for card in range(cards.count):
        scratch.suspects[card] = 0.0 if (skipped >> card) & 1 else scratch.counts[ENVELOPE, card]
    best = 0.0
    for _ in range(cards.suspects):
        suspect = _take_largest(scratch.suspects, 0, cards.first_weapon, best)
        if suspect < 0:
            break
        _suppose(cards, scratch, 1 << suspect)
        skipped = _outdone(puzzle, WEAPON) if best_only else 0
        for card in range(cards.count):
            scratch.weapons[card] = 0.0 if (skipped >> card) & 1 else scratch.counts[ENVELOPE, card]
        for _ in range(cards.weapons):
            weapon = _take_largest(scratch.weapons, cards.first_weapon, cards.first_room, best)
            if weapon < 0:
                break
            _suppose(cards, scratch, (1 << suspect) | (1 << weapon))
            for room in range(cards.first_room, cards.count):
                count = scratch.counts[ENVELOPE, room]
                scratch.envelopes[triple_of(cards, suspect, weapon, room)] = count
                if best_only:
                    best = max(best, count)
    return total


@kernel
def sample_cards(cards: Record, scratch: Record, rng_key: int, deal: Record) -> None:
    """Draw a uniform deal, one card at a time by its exact probabilities. This changes the scratch's evidence."""
    for draws in range(cards.count + 1):
        total = count_deals(cards, scratch)
        if total == 0 or scratch.puzzle.open == 0:
            break
        card = lowest_bit(scratch.puzzle.open)
        drawn = 0
        position = np.floor(fraction(random_bits(rng_key, 0, draws)) * total)
        for holder in range(HOLDERS):
            if position >= 0 and scratch.counts[holder, card]:
                position -= scratch.counts[holder, card]
                drawn = holder
        scratch.evidence.has[drawn] |= 1 << card
    clear(deal)
    for holder in range(HOLDERS):
        deal.cards[holder] = scratch.puzzle.has[holder]
