"""Counting deals card by card. Fast while few clauses are open, which is nearly always.

Partial deals that leave the same work to do are merged into one state. A state is a 64-bit key: the room
left in each hand, the kinds that the envelope still needs, and the clauses that are not yet satisfied.
Cards about which nothing is known come last, and are counted by formula.

The inner loops avoid branches, which no processor predicts here, and index by unsigned numbers, which
Numba does not check for a negative sign.
"""

import math

import numpy as np

from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import CARDS, ENVELOPE, HOLDERS, KIND_MASKS, kind_of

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
_SCATTER = np.uint64(0x2545F4914F6CDD1D)  # unsigned, since signed overflow is undefined
_FACTORIALS = np.array([math.factorial(n) for n in range(CARDS + 1)], float)

CARD_TABLES = np.dtype(
    [
        ("serial", "i8"),  # slots hold a state's number plus this, so that old slots need no clearing
        ("states", "i8"),
        ("edges", "i8"),
        ("layers", "i8"),
        ("card", "i8", CARDS),
        ("first_edge", "i8", CARDS),
        ("runs", "i8", CARDS),
        ("run", [("holder", "i8"), ("end", "i8")], (CARDS, HOLDERS)),  # a layer's edges, by who gets its card
        ("step", [("field", "i8"), ("unit", "i8"), ("keeps", "i8"), ("holder", "i8")], HOLDERS),
        ("tail", "f8", (8, HOLDERS)),
        ("state", [("key", "i8"), ("before", "f8"), ("after", "f8")], _MAX_STATES + HOLDERS),
        ("edge", [("source", "u8"), ("target", "i8")], _MAX_STATES * HOLDERS),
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
def _list_edges(work: Record, first: int, layer: int, steps: int, most: int, overdue: int) -> None:
    """Give the layer's card to each of its holders, from each state from `first` on that allows it."""
    edges, last = work.edges, work.states
    for index in range(steps):
        step = work.step[index]
        field, unit, keeps = step.field, step.unit, step.keeps
        for source in range(np.uint64(first), np.uint64(last)):
            key, edge = work.state[source].key, work.edge[np.uint64(edges)]
            after = key - unit & keeps
            edge.source, edge.target = source, after
            edges += (key & field != 0) & (after & overdue | ~(most - (after & _ROOM)) & _GUARDS == 0)
        run = work.run[layer, index]
        run.holder, run.end = step.holder, edges
    work.runs[layer], work.edges = steps, edges


@kernel
def _merge_edges(work: Record, first_edge: int) -> bool:
    """Turn the key that each new edge leads to into the number of a state. False if the tables are full."""
    last = states = work.states
    serial, bits = work.serial, min(int(math.frexp(float(work.edges - first_edge))[1]) + 3, _SLOT_BITS)
    wrap = (1 << bits) - 1
    for index in range(np.uint64(first_edge), np.uint64(work.edges)):
        edge, fresh = work.edge[index], work.state[np.uint64(states)]
        key = edge.target
        fresh.key, fresh.before, fresh.after = key, 0.0, 0.0
        slot = np.int64(np.uint64(key) * _SCATTER >> np.uint64(64 - bits))
        while True:
            target = work.slot[np.uint64(slot)] - serial
            target = states if target < last else target
            if work.state[np.uint64(target)].key == key:
                break
            slot = slot + 1 & wrap
        work.slot[np.uint64(slot)] = serial + target
        work.state[np.uint64(target)].before += work.state[edge.source].before
        edge.target = target
        states += target == states
        if states == _MAX_STATES:
            break
    work.states = states
    return bool(states < _MAX_STATES)


@kernel
def _count_back(work: Record, layer: int, counts: np.ndarray) -> None:
    start = work.first_edge[layer]
    for number in range(work.runs[layer]):
        run, deals = work.run[layer, number], 0.0
        for index in range(np.uint64(start), np.uint64(run.end)):
            edge = work.edge[index]
            source, after = work.state[edge.source], work.state[np.uint64(edge.target)].after
            source.after += after
            deals += source.before * after
        counts[run.holder, work.card[layer]], start = deals, run.end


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
        _list_edges(work, first, layer, _list_steps(puzzle, work, work.card[layer]), most, overdue)
        if not _merge_edges(work, work.first_edge[layer]):
            return TOO_HARD
        first = last
    _deal_free_cards(puzzle, work, first, free, counts)
    for layer in range(work.layers - 1, -1, -1):
        _count_back(work, layer, counts)
    return float(work.state[0].after)
