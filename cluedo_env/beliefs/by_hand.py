"""Counting deals hand by hand, over the sets of cards dealt so far.

Slower than counting by card in ordinary play, but clauses only make it faster, and its tables are large
enough for any evidence.
"""

import numpy as np

from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import CARDS, ENVELOPE, HOLDERS, KIND_MASKS

_SETS = 1 << CARDS
_MAX_HANDS = 1 << 20  # the most is two hands of nine from 21 cards

HAND_TABLES = np.dtype(
    [
        ("first_hand", "i8", HOLDERS + 1),
        ("order", "i8", HOLDERS),
        ("first_set", "i8", HOLDERS + 1),
        ("hand", "i4", _MAX_HANDS),
        ("deals", "f8", _MAX_HANDS),  # how many deals have that hand
        ("reached", "i4", _SETS),
        ("ways", [("before", "f8"), ("after", "f8")], _SETS),  # all zero between calls
    ],
    align=True,
)


@kernel
def _fits(puzzle: Record, holder: int, hand: int) -> bool:
    if holder == ENVELOPE:
        for kind in range(3):
            if count_bits(hand & KIND_MASKS[kind]) > 1:
                return False
    for clause in range(puzzle.clauses):
        cards = puzzle.clause_cards[clause]
        if puzzle.clause_holder[clause] == holder and cards & (~hand if holder == ENVELOPE else hand) == 0:
            return False
    return True


@kernel
def _list_hands(puzzle: Record, work: Record) -> None:
    """List what each holder may have of the open cards, and put those with fewest hands first."""
    hands = 0
    for holder in range(HOLDERS):
        work.first_hand[holder] = hands
        hand = can = puzzle.can[holder]
        while True:
            if count_bits(hand) == puzzle.need[holder] and _fits(puzzle, holder, hand):
                work.hand[hands], work.deals[hands] = hand, 0.0
                hands += 1
            if hand == 0:
                break
            hand = hand - 1 & can
        work.first_hand[holder + 1] = hands
        position = holder
        while position:
            other = work.order[position - 1]
            if work.first_hand[other + 1] - work.first_hand[other] <= hands - work.first_hand[holder]:
                break
            work.order[position] = other
            position -= 1
        work.order[position] = holder


@kernel
def _forward(work: Record) -> None:
    work.reached[0], work.ways[0].before = 0, 1.0
    work.first_set[0], work.first_set[1] = 0, 1
    sets = 1
    for layer in range(HOLDERS - 1):
        holder = work.order[layer]
        for source in range(work.first_set[layer], work.first_set[layer + 1]):
            dealt = work.reached[source]
            before = work.ways[dealt].before
            for index in range(work.first_hand[holder], work.first_hand[holder + 1]):
                hand = work.hand[index]
                if hand and not hand & dealt:
                    if work.ways[dealt | hand].before == 0:
                        work.reached[sets] = dealt | hand
                        sets += 1
                    work.ways[dealt | hand].before += before
                elif hand == 0:
                    work.reached[sets] = dealt
                    sets += 1
        work.first_set[layer + 2] = sets


@kernel
def _backward(puzzle: Record, work: Record) -> None:
    last = work.order[HOLDERS - 1]
    for index in range(work.first_hand[last], work.first_hand[last + 1]):
        ways = work.ways[puzzle.open ^ work.hand[index]]
        work.deals[index] = ways.before
        ways.after = ways.before > 0
    for layer in range(HOLDERS - 2, -1, -1):
        holder = work.order[layer]
        for source in range(work.first_set[layer], work.first_set[layer + 1]):
            dealt, total = work.reached[source], 0.0
            before = work.ways[dealt].before
            for index in range(work.first_hand[holder], work.first_hand[holder + 1]):
                if not work.hand[index] & dealt:
                    after = work.ways[dealt | work.hand[index]].after
                    total += after
                    work.deals[index] += before * after
            work.ways[dealt].after = total


@kernel
def count_by_hand(puzzle: Record, work: Record, counts: np.ndarray) -> float:
    """Add the deals with each open card at each holder to zeroed `counts`, and return their total."""
    _list_hands(puzzle, work)
    _forward(work)
    _backward(puzzle, work)
    total = float(work.ways[0].after)
    for index in range(work.first_set[HOLDERS]):
        ways = work.ways[work.reached[index]]
        ways.before = ways.after = 0.0
    for holder in range(HOLDERS):
        for index in range(work.first_hand[holder], work.first_hand[holder + 1]):
            hand = int(work.hand[index])
            while hand:
                counts[holder, lowest_bit(hand)] += work.deals[index]
                hand &= hand - 1
    return total
