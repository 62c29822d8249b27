"""Counting deals hand by hand, over the sets of cards dealt so far.

Slower than counting by card in ordinary play, but clauses only make it faster. Its tables are large enough for any
evidence that leaves ALWAYS_FITS cards open or fewer.
"""

import numpy as np

from cluedo_env.beliefs.by_card import TOO_HARD
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS

ALWAYS_FITS = 21

_MAX_SETS = 1 << ALWAYS_FITS
_MAX_HANDS = 1 << 20  # from 21 cards, the most is two hands of nine
_MAX_PAIRS = 1 << 31  # of a set and a hand to try, where more cards are open: some seconds of work
_SLOT_BITS = ALWAYS_FITS + 1
_SCATTER = np.uint64(0x2545F4914F6CDD1D)

HAND_TABLES = np.dtype(
    [
        ("layers", "i8"),
        ("sets", "i8"),
        ("order", "i8", HOLDERS),  # the holders that need cards, one for each layer
        ("first_hand", "i8", HOLDERS + 1),  # by holder
        ("first_set", "i8", HOLDERS + 1),  # by layer
        ("hand", "i4", _MAX_HANDS),
        ("deals", "f8", _MAX_HANDS),  # how many deals have that hand
        ("set", [("cards", "i4"), ("slot", "i4"), ("before", "f8"), ("after", "f8")], _MAX_SETS + 1),
        ("slot", "i4", 1 << _SLOT_BITS),  # a hash table of the sets' numbers, all zero between calls
    ],
    align=True,
)


@kernel
def _fits(puzzle: Record, holder: int, hand: int) -> bool:
    """Return whether a holder can have exactly these of the open cards."""
    if holder == ENVELOPE:
        for kind in range(KINDS):
            if count_bits(hand & puzzle.kind_mask[kind]) > 1:
                return False
    satisfying = ~hand if holder == ENVELOPE else hand
    for clause in range(puzzle.clauses):
        cards = puzzle.clause_cards[clause]
        if puzzle.clause_holder[clause] == holder and (cards & satisfying) == 0:
            return False
    return True


@kernel
def _lowest_cards(cards: int, count: int) -> int:
    """Return the mask of the lowest `count` cards in a mask."""
    rest = cards
    for _ in range(count):
        rest &= rest - 1
    return cards ^ rest


@kernel
def _next_hand(hand: int, among: int) -> int:
    """Return the next larger subset of `among` that has the size of `hand`, or 0 after the last."""
    raised = ((hand | ~among) + (hand & -hand)) & among  # the carry runs through the cards that are not in `among`
    if raised <= hand:
        return 0
    return raised | _lowest_cards(among, count_bits(hand) - count_bits(raised))


@kernel
def _list_hands(puzzle: Record, work: Record) -> bool:
    """List each holder's possible hands, and order the holders by how few they have. False if they overflow."""
    hands = 0
    work.layers = 0
    for holder in range(HOLDERS):
        work.first_hand[holder] = hands
        hand = _lowest_cards(puzzle.can[holder], puzzle.need[holder])
        while hand:
            if _fits(puzzle, holder, hand):
                if hands == _MAX_HANDS:
                    return False
                work.hand[hands] = hand
                work.deals[hands] = 0.0
                hands += 1
            hand = _next_hand(hand, puzzle.can[holder])
        work.first_hand[holder + 1] = hands
        if puzzle.need[holder]:  # insert the holder into the sorted order
            position = work.layers
            while position and _hands_of(work, work.order[position - 1]) > _hands_of(work, holder):
                work.order[position] = work.order[position - 1]
                position -= 1
            work.order[position] = holder
            work.layers += 1
    return True


@kernel
def _hands_of(work: Record, holder: int) -> int:
    """Return how many possible hands a holder has."""
    return int(work.first_hand[holder + 1] - work.first_hand[holder])


@kernel
def _slot_of(work: Record, cards: int) -> int:
    """Find the slot of the hash table where a set's number is, or would go."""
    slot = np.int64((np.uint64(cards) * _SCATTER) >> np.uint64(64 - _SLOT_BITS))
    while work.slot[slot] and work.set[work.slot[slot]].cards != cards:
        slot = (slot + 1) & ((1 << _SLOT_BITS) - 1)
    return int(slot)


@kernel
def _forward(work: Record, is_limited: bool) -> bool:
    """Count the ways to deal each set of cards to all holders but the last. False if there are too many sets."""
    work.first_set[0] = 0
    work.first_set[1] = 1
    for layer in range(work.layers - 1):
        holder = work.order[layer]
        if is_limited and (work.sets - work.first_set[layer]) * _hands_of(work, holder) > _MAX_PAIRS:
            return False
        for source in range(work.first_set[layer], work.first_set[layer + 1]):
            dealt = work.set[source].cards
            before = work.set[source].before
            for index in range(work.first_hand[holder], work.first_hand[holder + 1]):
                if not work.hand[index] & dealt:
                    slot = _slot_of(work, dealt | work.hand[index])
                    if not work.slot[slot]:
                        if work.sets > _MAX_SETS:
                            return False
                        fresh = work.set[work.sets]
                        fresh.cards = dealt | work.hand[index]
                        fresh.slot = slot
                        fresh.before = 0.0
                        fresh.after = 0.0
                        work.slot[slot] = work.sets
                        work.sets += 1
                    work.set[work.slot[slot]].before += before
        work.first_set[layer + 2] = work.sets
    return True


@kernel
def _backward(puzzle: Record, work: Record) -> None:
    """Count the ways to finish the deal from each set, and from those the deals that have each hand."""
    last = work.order[work.layers - 1]
    for index in range(work.first_hand[last], work.first_hand[last + 1]):
        others = puzzle.open ^ work.hand[index]
        reached = work.set[work.slot[_slot_of(work, others)]]
        if reached.cards == others:
            work.deals[index] = reached.before
            reached.after = 1.0
    for layer in range(work.layers - 2, -1, -1):
        holder = work.order[layer]
        for source in range(work.first_set[layer], work.first_set[layer + 1]):
            dealt = work.set[source].cards
            before = work.set[source].before
            total = 0.0
            for index in range(work.first_hand[holder], work.first_hand[holder + 1]):
                if not work.hand[index] & dealt:
                    after = work.set[work.slot[_slot_of(work, dealt | work.hand[index])]].after
                    total += after
                    work.deals[index] += before * after
            work.set[source].after = total


@kernel
def count_by_hand(puzzle: Record, work: Record, counts: np.ndarray) -> float:
    """Add the deals with each open card at each holder to zeroed `counts`. Returns their total or TOO_HARD."""
    empty = work.set[0]
    empty.cards = 0
    empty.before = 1.0
    empty.after = 0.0
    work.sets = 1
    fits = _list_hands(puzzle, work) and _forward(work, count_bits(puzzle.open) > ALWAYS_FITS)
    if fits:
        _backward(puzzle, work)
        for holder in range(HOLDERS):
            for index in range(work.first_hand[holder], work.first_hand[holder + 1]):
                hand = int(work.hand[index])
                while hand:
                    counts[holder, lowest_bit(hand)] += work.deals[index]
                    hand &= hand - 1
    for index in range(1, work.sets):
        work.slot[work.set[index].slot] = 0
    return float(empty.after) if fits else TOO_HARD
