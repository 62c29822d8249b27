"""Hard evidence as bit masks, and constraint propagation on it.

A *clause* is a fact about three cards. A seat's clause says that it holds at least one of them, because it answered
that suggestion. The envelope's clause says that it is not those three, because they were accused wrongly.

The steps of propagation return False when they meet a contradiction.
"""

import numpy as np

from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.rules.state import CLAUSE_WORDS
from cluedo_env.rules.tallies import add_clause
from cluedo_env.variant.cards import (
    ENVELOPE,
    FACE_DOWN,
    HOLDERS,
    KINDS,
    MAX_SEATS,
    MAX_TRIPLES,
    ROOM,
    SUSPECT,
    triple_in,
)

MAX_CLAUSES = HOLDERS * MAX_TRIPLES

EVIDENCE = np.dtype(
    [
        ("face_up", "i4"),
        ("size", "i1", HOLDERS),
        ("has", "i4", HOLDERS),
        ("lacks", "i4", HOLDERS),
        ("clauses", "i8", (HOLDERS, CLAUSE_WORDS)),  # a bit for each triple
    ],
    align=True,
)

PUZZLE = np.dtype(
    [
        ("kind_mask", "i8", KINDS),
        ("open", "i8"),  # the cards that are not yet placed
        ("has", "i8", HOLDERS),
        ("can", "i8", HOLDERS),  # the open cards that each holder may have
        ("need", "i8", HOLDERS),  # how many of them it has
        ("dealt", "i8", HOLDERS),  # the open cards of one deal that fits, where one is looked for
        ("clauses", "i8"),  # how many are still unsatisfied; they are grouped by holder
        ("clause_holder", "i1", MAX_CLAUSES),
        ("clause_cards", "i4", MAX_CLAUSES),
    ],
    align=True,
)
"""What is left to decide after propagation."""


@kernel
def kind_of(puzzle: Record, card: int) -> int:
    """Return SUSPECT, WEAPON or ROOM, which are 0, 1 and 2. A sum avoids a branch in the inner loops."""
    is_past_suspects = (1 << card) > puzzle.kind_mask[SUSPECT]
    is_room = (puzzle.kind_mask[ROOM] >> card) & 1
    return is_past_suspects + is_room


@kernel
def _clause_words(cards: Record) -> int:
    """Return how many 64-bit words hold a bit for each of the edition's triples."""
    return int((cards.triples + 63) >> 6)


@kernel
def gather(cards: Record, table: Record, own: Record, evidence: Record) -> None:
    """Combine the public evidence with what one seat has seen."""
    evidence.face_up = table.face_up
    for holder in range(HOLDERS):
        evidence.size[holder] = table.size[holder]
        evidence.has[holder] = table.has[holder] | own.seen[holder]
        evidence.lacks[holder] = table.lacks[holder]
    evidence.has[own.seat] = own.hand
    for word in range(_clause_words(cards)):
        for seat in range(MAX_SEATS):
            evidence.clauses[seat, word] = table.clauses[seat, word]
        # The seat's own hand has settled its clauses.
        evidence.clauses[own.seat, word] = evidence.clauses[FACE_DOWN, word] = evidence.clauses[ENVELOPE, word] = 0
    if table.out:
        for seat in range(table.players):
            if (table.out >> seat) & 1:
                add_clause(evidence, ENVELOPE, triple_in(cards, table.accused[seat]))


@kernel
def _load(cards: Record, evidence: Record, puzzle: Record) -> bool:
    """Start a puzzle from the evidence, with the clauses as a list of masks."""
    for kind in range(KINDS):
        puzzle.kind_mask[kind] = cards.kind_mask[kind]
    placed = int(evidence.face_up)
    clauses = 0
    for holder in range(HOLDERS):
        has = evidence.has[holder]
        if has & (placed | evidence.lacks[holder]):
            return False
        placed |= has
        puzzle.has[holder] = has
        puzzle.can[holder] = cards.all & ~evidence.lacks[holder]
        puzzle.need[holder] = evidence.size[holder] - count_bits(has)
        for word in range(_clause_words(cards)):
            triples = evidence.clauses[holder, word]
            while triples:
                puzzle.clause_holder[clauses] = holder
                puzzle.clause_cards[clauses] = cards.triple_cards[64 * word + lowest_bit(triples)]
                clauses += 1
                triples &= triples - 1
    puzzle.open = cards.all & ~placed
    puzzle.clauses = clauses
    return True


@kernel
def _place(puzzle: Record, holder: int, cards: int) -> None:
    """Give some open cards to a holder for certain."""
    puzzle.has[holder] |= cards
    puzzle.need[holder] -= count_bits(cards)
    puzzle.open &= ~cards


@kernel
def _fill(puzzle: Record, holder: int, among: int, need: int) -> bool:
    """Use the fact that a holder has exactly `need` more of some cards."""
    choices = puzzle.can[holder] & puzzle.open & among
    if need == 0:
        puzzle.can[holder] &= ~among
    elif count_bits(choices) == need:
        _place(puzzle, holder, choices)
    return 0 <= need <= count_bits(choices)


@kernel
def _use_sizes(puzzle: Record) -> bool:
    """Use the sizes of the hands, and the fact that the envelope has one card of each kind."""
    fits = True
    for holder in range(ENVELOPE):
        fits &= _fill(puzzle, holder, -1, puzzle.need[holder])
    for kind in range(KINDS):
        among = puzzle.kind_mask[kind]
        fits &= _fill(puzzle, ENVELOPE, among, 1 - count_bits(puzzle.has[ENVELOPE] & among))
    return fits


@kernel
def _use_only_holders(puzzle: Record) -> bool:
    """Place each card that only one holder can have."""
    once = 0  # the cards that at least one holder can have
    twice = 0  # and those that at least two can
    for holder in range(HOLDERS):
        puzzle.can[holder] &= puzzle.open
        twice |= once & puzzle.can[holder]
        once |= puzzle.can[holder]
    homeless = puzzle.open & ~once
    if once != twice:
        for holder in range(HOLDERS):
            _place(puzzle, holder, puzzle.can[holder] & ~twice)
    return bool(homeless == 0)


@kernel
def _use_clauses(puzzle: Record) -> bool:
    """Drop the clauses that are satisfied, and draw conclusions from those that leave no choice."""
    kept = 0
    for index in range(puzzle.clauses):
        holder = puzzle.clause_holder[index]
        cards = int(puzzle.clause_cards[index])
        has = puzzle.has[holder]
        can = puzzle.can[holder] & puzzle.open
        # The envelope's clause is satisfied by a card that it cannot have, and a seat's by a card that it has.
        satisfying = ~(has | can) if holder == ENVELOPE else has
        if cards & satisfying:
            continue
        cards &= can
        if cards == 0:
            return False
        if count_bits(cards) == 1 and holder == ENVELOPE:
            puzzle.can[holder] &= ~cards
        elif count_bits(cards) == 1:
            _place(puzzle, holder, cards)
        elif puzzle.need[holder] == 1 and holder != ENVELOPE:
            puzzle.can[holder] &= cards
        else:
            puzzle.clause_holder[kept] = holder
            puzzle.clause_cards[kept] = cards
            kept += 1
    puzzle.clauses = kept
    return True


@kernel
def _drop_implied_clauses(puzzle: Record) -> None:
    """Drop each clause that another of the same holder implies, by naming a subset of its cards."""
    kept = 0
    for index in range(puzzle.clauses):
        holder = puzzle.clause_holder[index]
        cards = puzzle.clause_cards[index]
        implied = False
        for other in range(kept):
            implied |= puzzle.clause_holder[other] == holder and (puzzle.clause_cards[other] & ~cards) == 0
        for other in range(index + 1, puzzle.clauses):
            smaller = (puzzle.clause_cards[other] & ~cards) == 0 and puzzle.clause_cards[other] != cards
            implied |= puzzle.clause_holder[other] == holder and smaller
        if not implied:
            puzzle.clause_holder[kept] = holder
            puzzle.clause_cards[kept] = cards
            kept += 1
    puzzle.clauses = kept


@kernel
def propagate(cards: Record, evidence: Record, puzzle: Record) -> bool:
    """Draw conclusions until none is left. False means that no deal fits; True does not prove that one does."""
    if not _load(cards, evidence, puzzle):
        return False
    before = -1
    while True:
        if not (_use_sizes(puzzle) and _use_clauses(puzzle) and _use_only_holders(puzzle)):
            return False
        # Masks only ever shrink, so an unchanged sum means that nothing has changed.
        freedom = puzzle.open
        for holder in range(HOLDERS):
            freedom += puzzle.can[holder]
        if freedom == before:
            _drop_implied_clauses(puzzle)
            return True
        before = freedom
