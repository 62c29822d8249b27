"""What each card is to one player: its *mark*. Marks are all that a style knows of a player's private knowledge.

A card is the player's own, seen elsewhere, ruled out, open with some rough odds of being in the envelope, or solved.
There are so few marks that a style can score every card under every mark once. A world then costs only look-ups.
"""

import numpy as np

from cluedo_env.beliefs.evidence import gather, propagate
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, KINDS, MAX_CARDS

OWN, OWN_SHOWN, OWN_SHOWN_TO_ASKER, SEEN, SEEN_WITH_LAST, RULED_OUT, OPEN = range(7)
_ODDS_STEPS = (0.1, 0.18, 0.28, 0.42, 0.62)
"""An open card's mark is OPEN plus the number of these that its odds exceed."""
SOLVED = OPEN + len(_ODDS_STEPS) + 1
MARKS = SOLVED + 1

READINESS = MAX_CARDS
"""The place of one more mark, for the options that are no card: how near the player is to knowing the envelope."""
_READINESS_STEPS = (0.02, 0.04, 0.07, 0.11, 0.16, 0.22, 0.3, 0.4, 0.55, 0.75)
_DEDUCED_ALL, _SEEN_ALL = MARKS - 2, MARKS - 1

LEVELS = 4
"""How far a kind is solved, by the odds of its likeliest card: below 0.28, below 0.45, higher, or certain."""

SHEET = np.dtype([("mark", "i1", MAX_CARDS + 1), ("level", "i1", KINDS)])
"""One player's marks at one moment."""


@kernel
def _note_demand(puzzle: Record, demand: np.ndarray) -> None:
    """By card, how much the hands want it. Its odds of being in the envelope are roughly inverse to that."""
    for card in range(MAX_CARDS):
        demand[card] = 1e-6
    clause = 0
    for holder in range(ENVELOPE):
        if puzzle.need[holder] <= 0:
            continue
        share = min(puzzle.need[holder] / max(count_bits(puzzle.can[holder]), 1), 1.0)
        for card in range(MAX_CARDS):
            demand[card] += share * (puzzle.can[holder] >> card & 1)
        while clause < puzzle.clauses and puzzle.clause_holder[clause] <= holder:
            cards = int(puzzle.clause_cards[clause])
            # A card of a clause is held more often, by the inverse of the chance that another card satisfies it.
            satisfied = share if count_bits(cards) == 2 else share * (2 - share)
            while cards:
                demand[lowest_bit(cards)] += share / satisfied - share
                cards &= cards - 1
            clause += 1


@kernel
def _mark_all(sheet: Record, cards: int, mark: int) -> None:
    while cards:
        sheet.mark[lowest_bit(cards)] = mark
        cards &= cards - 1


@kernel
def _mark_candidates(sheet: Record, candidates: int, demand: np.ndarray) -> float:
    """Mark the candidates of one kind, and return the odds of the likeliest."""
    if count_bits(candidates) <= 1:
        _mark_all(sheet, candidates, SOLVED)
        return 1.0
    total = 0.0
    left = candidates
    while left:
        total += 1 / demand[lowest_bit(left)]
        left &= left - 1
    best = 0.0
    while candidates:
        card = lowest_bit(candidates)
        candidates &= candidates - 1
        odds = 1 / (demand[card] * total)
        best = max(best, odds)
        mark = OPEN
        for step in _ODDS_STEPS:
            mark += odds > step
        sheet.mark[card] = mark
    return min(best, 0.99)


@kernel
def mark_cards(cards: Record, table: Record, own: Record, scratch: Record, sheet: Record) -> None:
    """Fill a SHEET from what the table and one seat know."""
    puzzle = scratch.puzzle
    gather(cards, table, own, scratch.evidence)
    propagate(cards, scratch.evidence, puzzle)
    demand = scratch.counts[ENVELOPE]
    _note_demand(puzzle, demand)

    seen = shown = 0
    for holder in range(ENVELOPE):
        seen |= own.seen[holder] | table.has[holder]
    for seat in range(table.players):
        shown |= own.shown[seat]
    # The last seat to be asked, like the face-down row, keeps nobody else from answering.
    last = own.seat - 1 if own.seat else table.players - 1
    for card in range(MAX_CARDS):
        sheet.mark[card] = RULED_OUT
    _mark_all(sheet, seen, SEEN)
    _mark_all(sheet, own.seen[last] | own.seen[FACE_DOWN], SEEN_WITH_LAST)
    _mark_all(sheet, own.hand | table.face_up, OWN)
    _mark_all(sheet, shown, OWN_SHOWN)

    chance = 1.0
    for kind in range(KINDS):
        candidates = (puzzle.has[ENVELOPE] | puzzle.can[ENVELOPE]) & cards.kind_mask[kind]
        best = _mark_candidates(sheet, candidates, demand)
        sheet.level[kind] = (best > 0.28) + (best > 0.45) + (best == 1)
        chance *= best
    readiness = 0
    for step in _READINESS_STEPS:
        readiness += chance > step
    if chance == 1:
        unseen = cards.all & ~(seen | own.hand | table.face_up)
        readiness = _SEEN_ALL if count_bits(unseen) == KINDS else _DEDUCED_ALL
    sheet.mark[READINESS] = readiness


@kernel
def mark_for_showing(own: Record, asker: int, card: int) -> int:
    """The mark of a card of the hand, when the player must show one."""
    if own.shown[asker] >> card & 1:
        return OWN_SHOWN_TO_ASKER
    shown = 0
    for cards in own.shown:
        shown |= cards
    return OWN_SHOWN if shown >> card & 1 else OWN


@kernel
def use_of(mark: int) -> int:
    """What naming a card does, in as many classes as there are LEVELS: it fills, blocks, probes, or is solved."""
    return (mark >= SEEN) + (mark >= OPEN) + (mark == SOLVED)
