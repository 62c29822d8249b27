"""Hard evidence as bit masks, and the certain conclusions that follow from it one step at a time.

A *clause* is a fact about three cards. For a seat: it holds at least one of them, as it answered that suggestion.
For the envelope: it is not those three, as they were accused wrongly.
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
"""What is left to decide once the simple conclusions are drawn."""


@kernel
def kind_of(puzzle: Record, card: int) -> int:
    return (1 << card > puzzle.kind_mask[SUSPECT]) + (puzzle.kind_mask[ROOM] >> card & 1)


@kernel
def _clause_words(cards: Record) -> int:
    return int(cards.triples + 63 >> 6)


@kernel
def gather(cards: Record, table: Record, own: Record, evidence: Record) -> None:
    """Put together what the table and one seat know."""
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
    for seat in range(table.players if table.out else 0):
        if table.out >> seat & 1:
            add_clause(evidence, ENVELOPE, triple_in(cards, table.accused[seat]))


@kernel
def _load(cards: Record, evidence: Record, puzzle: Record) -> bool:
    for kind in range(KINDS):
        puzzle.kind_mask[kind] = cards.kind_mask[kind]
    placed, clauses = int(evidence.face_up), 0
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
    fits = True
    for holder in range(ENVELOPE):
        fits &= _fill(puzzle, holder, -1, puzzle.need[holder])
    for kind in range(KINDS):
        among = puzzle.kind_mask[kind]
        fits &= _fill(puzzle, ENVELOPE, among, 1 - count_bits(puzzle.has[ENVELOPE] & among))
    return fits


@kernel
def _use_only_holders(puzzle: Record) -> bool:
    once = twice = 0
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
    kept = 0
    for index in range(puzzle.clauses):
        holder, cards = puzzle.clause_holder[index], int(puzzle.clause_cards[index])
        has, can = puzzle.has[holder], puzzle.can[holder] & puzzle.open
        if cards & (~(has | can) if holder == ENVELOPE else has):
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
    kept = 0
    for index in range(puzzle.clauses):
        holder, cards = puzzle.clause_holder[index], puzzle.clause_cards[index]
        implied = False
        for other in range(kept):
            implied |= puzzle.clause_holder[other] == holder and puzzle.clause_cards[other] & ~cards == 0
        for other in range(index + 1, puzzle.clauses):
            smaller = puzzle.clause_cards[other] & ~cards == 0 and puzzle.clause_cards[other] != cards
            implied |= puzzle.clause_holder[other] == holder and smaller
        if not implied:
            puzzle.clause_holder[kept] = holder
            puzzle.clause_cards[kept] = cards
            kept += 1
    puzzle.clauses = kept


@kernel
def propagate(cards: Record, evidence: Record, puzzle: Record) -> bool:
    """Draw conclusions until none is left. False means that no deal fits; True does not promise that one does."""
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
