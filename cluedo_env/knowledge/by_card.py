"""Counting deals card by card. Fast while few clauses are open, which is nearly always.

Partial deals that leave the same work to do are merged into one state. A state is a 64-bit key: the room
left in each hand, the kinds that the envelope still needs, and the clauses that are not yet satisfied.
Cards about which nothing is known come last, and are counted by formula.
"""

import math

import numpy as np

from cluedo_env.compiled import Record, count_bits, kernel, lowest_bit
from cluedo_env.rules.cards import CARDS, ENVELOPE, HOLDERS, KIND_MASKS, kind_of

TOO_HARD = -1.0
MAX_HAND = 15

_FIELD = 5  # bits for a hand: four for the room left, and a guard for comparing all hands at once
_UNITS = sum(1 << _FIELD * holder for holder in range(ENVELOPE))
_ROOM, _GUARDS = MAX_HAND * _UNITS, (MAX_HAND + 1) * _UNITS
_FIRST_KIND = _FIELD * ENVELOPE
_FIRST_CLAUSE = _FIRST_KIND + 3
_MAX_CLAUSES = 63 - _FIRST_CLAUSE
_MAX_STATES = 1 << 16
_SLOT_BITS = 18
_FACTORIALS = np.array([math.factorial(n) for n in range(CARDS + 1)], float)

CARD_TABLES = np.dtype(
    [
        ("serial", "i8"),  # slots hold a state's number plus this, so that old slots need no clearing
        ("states", "i8"),
        ("edges", "i8"),
        ("layers", "i8"),
        ("card", "i8", CARDS),
        ("first_edge", "i8", CARDS + 1),
        ("step", [("field", "i8"), ("unit", "i8"), ("keeps", "i8"), ("holder", "i8")], HOLDERS),
        ("tail", "f8", (8, HOLDERS)),
        ("state", [("key", "i8"), ("before", "f8"), ("after", "f8")], _MAX_STATES + HOLDERS),
        ("edge", [("source", "i4"), ("target", "i4"), ("holder", "i4")], _MAX_STATES * HOLDERS),
        ("slot", "i8", 1 << _SLOT_BITS),
    ],
    align=True,
)


@kernel
def _order_cards(puzzle: Record, work: Record) -> int:
    """List the constrained cards, so that each clause closes soon after it opens. Returns the free ones."""
    constrained = 0
    for holder in range(ENVELOPE):
        if puzzle.need[holder]:
            constrained |= puzzle.open & ~puzzle.can[holder]
    for kind in range(3):
        if puzzle.can[ENVELOPE] & KIND_MASKS[kind]:
            constrained |= puzzle.open & KIND_MASKS[kind] & ~puzzle.can[ENVELOPE]
    left, layers = puzzle.open, 0
    while True:
        cards, fewest = left & constrained, CARDS
        for clause in range(puzzle.clauses):
            rest = puzzle.clause_cards[clause] & left
            if 0 < count_bits(rest) < fewest:
                cards, fewest = rest, count_bits(rest)
        if cards == 0:
            work.layers = layers
            return int(left)
        work.card[layers] = lowest_bit(cards)
        left ^= cards & -cards
        layers += 1


@kernel
def _list_steps(puzzle: Record, work: Record, card: int) -> int:
    """What giving the card to each of its possible holders does to a key."""
    steps = 0
    for holder in range(HOLDERS):
        if puzzle.can[holder] >> card & 1:
            step = work.step[steps]
            steps += 1
            step.holder = holder
            step.unit = 1 << (_FIRST_KIND + kind_of(card) if holder == ENVELOPE else _FIELD * holder)
            step.field = step.unit * (1 if holder == ENVELOPE else MAX_HAND)
            satisfied = 0
            for clause in range(puzzle.clauses):
                owner = puzzle.clause_holder[clause]
                right_holder = holder != ENVELOPE and owner in (holder, ENVELOPE)
                satisfied |= (puzzle.clause_cards[clause] >> card & right_holder) << clause
            step.keeps = ~(satisfied << _FIRST_CLAUSE)
    return steps


@kernel
def _limits(puzzle: Record, left: int) -> tuple[int, int]:
    """The most room that each hand can still fill, and the bits that no card left can clear."""
    most, overdue = _GUARDS, 0
    for holder in range(ENVELOPE):
        most |= min(count_bits(puzzle.can[holder] & left), MAX_HAND) << _FIELD * holder
    for kind in range(3):
        overdue |= (puzzle.can[ENVELOPE] & left & KIND_MASKS[kind] == 0) << _FIRST_KIND + kind
    for clause in range(puzzle.clauses):
        overdue |= (puzzle.clause_cards[clause] & left == 0) << _FIRST_CLAUSE + clause
    return most, overdue


@kernel
def _deal_card(work: Record, first: int, steps: int, most: int, overdue: int) -> bool:
    """Extend the states from `first` on by one card. False if the tables are full."""
    last = states = work.states
    edges, serial = work.edges, work.serial
    bits = min(int(math.frexp(float((last - first) * steps))[1]) + 2, _SLOT_BITS)
    wrap = (1 << bits) - 1
    for source in range(first, last):
        key, before = work.state[source].key, work.state[source].before
        for index in range(steps):
            step = work.step[index]
            after = key - step.unit & step.keeps
            if (key & step.field == 0) | (after & overdue | ~(most - (after & _ROOM)) & _GUARDS != 0):
                continue
            slot = after * 0x2545F4914F6CDD1D >> 64 - bits & wrap
            target = work.slot[slot] - serial
            while target >= last and work.state[target].key != after:
                slot = slot + 1 & wrap
                target = work.slot[slot] - serial
            if target < last:
                target = states
                states += 1
                work.slot[slot] = serial + target
                work.state[target].key = after
                work.state[target].before = work.state[target].after = 0.0
            work.state[target].before += before
            edge = work.edge[edges]
            edge.source, edge.target, edge.holder = source, target, step.holder
            edges += 1
        if states >= _MAX_STATES:
            break
    work.states, work.edges = states, edges
    return bool(states < _MAX_STATES)


@kernel
def _deal_free_cards(puzzle: Record, work: Record, first: int, free: int, counts: np.ndarray) -> None:
    """Finish every state by the multinomial formula, and count where the free cards lie."""
    sizes = count_bits(free & KIND_MASKS[0]), count_bits(free & KIND_MASKS[1]), count_bits(free & KIND_MASKS[2])
    for kinds in range(8):
        for holder in range(HOLDERS):
            work.tail[kinds, holder] = 0.0
    seats = ENVELOPE
    while seats and puzzle.need[seats - 1] == 0:
        seats -= 1
    for index in range(first, work.states):
        state = work.state[index]
        kinds, orders = state.key >> _FIRST_KIND & 7, 1.0
        for holder in range(seats):
            orders *= _FACTORIALS[state.key >> _FIELD * holder & MAX_HAND]
        choices = (sizes[0] if kinds & 1 else 1) * (sizes[1] if kinds & 2 else 1) * (sizes[2] if kinds & 4 else 1)
        state.after = _FACTORIALS[max(count_bits(free) - count_bits(kinds), 0)] / orders * choices
        deals = state.before * state.after
        work.tail[kinds, ENVELOPE] += deals
        for holder in range(seats):
            work.tail[kinds, holder] += deals * (state.key >> _FIELD * holder & MAX_HAND)
    for kind in range(3):
        cards = free & KIND_MASKS[kind]
        card = lowest_bit(cards)
        for kinds in range(8 if cards else 0):
            if work.tail[kinds, ENVELOPE]:
                wanted = kinds >> kind & 1
                in_hands = max(count_bits(free) - count_bits(kinds), 1)
                counts[ENVELOPE, card] += work.tail[kinds, ENVELOPE] * wanted / sizes[kind]
                for holder in range(seats):
                    counts[holder, card] += work.tail[kinds, holder] * (sizes[kind] - wanted) / (sizes[kind] * in_hands)
        while cards := cards & cards - 1:
            for holder in range(HOLDERS):
                counts[holder, lowest_bit(cards)] = counts[holder, card]


@kernel
def count_by_card(puzzle: Record, work: Record, counts: np.ndarray) -> float:
    """Add the deals with each open card at each holder to zeroed `counts`. Returns their total or TOO_HARD."""
    work.serial += work.states
    work.states, work.edges = 1, 0
    if puzzle.clauses > _MAX_CLAUSES:
        return TOO_HARD
    key = (1 << puzzle.clauses) - 1 << _FIRST_CLAUSE
    for holder in range(ENVELOPE):
        key |= puzzle.need[holder] << _FIELD * holder
    for kind in range(3):
        key |= (puzzle.has[ENVELOPE] & KIND_MASKS[kind] == 0) << _FIRST_KIND + kind
    work.state[0].key, work.state[0].before, work.state[0].after = key, 1.0, 0.0
    free = _order_cards(puzzle, work)
    left, first = puzzle.open, 0
    for layer in range(work.layers):
        work.first_edge[layer], last = work.edges, work.states
        left ^= 1 << work.card[layer]
        most, overdue = _limits(puzzle, left)
        if not _deal_card(work, first, _list_steps(puzzle, work, work.card[layer]), most, overdue):
            return TOO_HARD
        first = last
    work.first_edge[work.layers] = work.edges
    _deal_free_cards(puzzle, work, first, free, counts)
    for layer in range(work.layers - 1, -1, -1):
        card = work.card[layer]
        for index in range(work.first_edge[layer], work.first_edge[layer + 1]):
            edge = work.edge[index]
            source, after = work.state[edge.source], work.state[edge.target].after
            source.after += after
            counts[edge.holder, card] += source.before * after
    return float(work.state[0].after)
