"""Counting deals card by card. Fast while few clauses are half done at a time, which is nearly always.

The open cards are given out one after another, in *layers*. Partial deals that leave the same work to do are merged
into one *state*, and an *edge* gives the layer's card to one holder. A forward pass counts the ways to reach each
state and a backward pass the ways to finish it, which together give every card's count at every holder. Cards about
which nothing is known come last, and are counted by formula.

A state is a 64-bit key: a bit for each kind that the envelope still needs, a field for the room left in each hand, and
a bit for each unsatisfied clause. A clause has its bit only from its first card to its last, and then hands it on.

The inner loops avoid branches, which no processor predicts here, and index by unsigned numbers, which Numba does not
check for a negative sign.
"""

import math

import numpy as np

from cluedo_env.beliefs.evidence import MAX_CLAUSES, kind_of
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS, MAX_CARDS

TOO_HARD = -1.0
MAX_STATES = 1 << 21

_KIND_SETS = 1 << KINDS
_KEY_BITS = (1 << 63) - 1
_MAX_EDGES = 1 << 23
_SLOT_BITS = 22
_SCATTER = np.uint64(0x2545F4914F6CDD1D)  # unsigned, since signed overflow is undefined
_CHOOSE = np.array([[math.comb(n, k) for k in range(MAX_CARDS + 1)] for n in range(MAX_CARDS + 1)], float)

_HOLDER = [
    ("shift", "i8"),  # where the field for its room begins in a key
    ("most", "i8"),  # that field, all ones. The bit above it is a guard, for comparing all hands at once.
    ("satisfied", "i8"),  # the bits of its clauses that name the layer's card
    ("owed", "i8"),  # the bits of its clauses that later cards can satisfy; all bits if one has not begun
]
_STEP = [("holder", "i8"), ("field", "i8"), ("unit", "i8"), ("keeps", "i8"), ("owed", "i8")]
CARD_TABLES = np.dtype(
    [
        ("serial", "i8"),  # slots hold a state's number plus this, so that old slots need no clearing
        ("states", "i8"),
        ("edges", "i8"),
        ("layers", "i8"),
        ("rooms", "i8"),  # masks of a key: the hands' fields,
        ("guards", "i8"),  # their guards,
        ("spare", "i8"),  # the bits that no clause has now,
        ("opening", "i8"),  # those of the clauses that begin in this layer,
        ("overdue", "i8"),  # and the bits that no later card can clear
        ("holder", _HOLDER, HOLDERS),
        ("step", _STEP, HOLDERS),  # what giving the layer's card to each of its holders does to a key
        ("card", "i8", MAX_CARDS),
        ("first_edge", "i8", MAX_CARDS),
        ("runs", "i8", MAX_CARDS),
        ("run", [("holder", "i8"), ("end", "i8")], (MAX_CARDS, HOLDERS)),  # a layer's edges, by who gets its card
        ("tail", "f8", (_KIND_SETS, HOLDERS)),
        ("clause_bit", "i8", MAX_CLAUSES),
        ("state", [("key", "i8"), ("before", "f8"), ("after", "f8")], MAX_STATES + HOLDERS),
        ("edge", [("source", "u8"), ("target", "i8")], _MAX_EDGES + 1),
        ("slot", "i8", 1 << _SLOT_BITS),
    ],
    align=True,
)


@kernel
def _first_key(puzzle: Record, work: Record) -> int:
    """Lay the keys out, with no more bits for a hand than it needs, and return that of the empty deal."""
    key, shift, rooms, guards = 0, KINDS, 0, 0
    for kind in range(KINDS):
        key |= (puzzle.has[ENVELOPE] & puzzle.kind_mask[kind] == 0) << kind
    for holder in range(ENVELOPE):
        need = puzzle.need[holder]
        width = (need > 0) + (need > 1) + (need > 3) + (need > 7) + (need > 15)
        work.holder[holder].shift, work.holder[holder].most = shift, (1 << width) - 1
        if need:
            key |= need << shift
            rooms |= (1 << width) - 1 << shift
            guards |= 1 << shift + width
            shift += width + 1
    work.rooms, work.guards, work.spare = rooms, guards, _KEY_BITS >> shift << shift
    for clause in range(puzzle.clauses):
        work.clause_bit[clause] = 0
    return key


@kernel
def _order_cards(puzzle: Record, work: Record) -> int:
    """List the constrained cards, so that each clause closes soon after it opens. Returns the free ones."""
    constrained = 0
    for holder in range(ENVELOPE):
        if puzzle.need[holder]:
            constrained |= puzzle.open & ~puzzle.can[holder]
    for kind in range(KINDS):
        if puzzle.can[ENVELOPE] & puzzle.kind_mask[kind]:
            constrained |= puzzle.open & puzzle.kind_mask[kind] & ~puzzle.can[ENVELOPE]
    left, layers = puzzle.open, 0
    while True:
        cards, fewest = left & constrained, MAX_CARDS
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
def _track_clauses(puzzle: Record, work: Record, card: int, left: int) -> bool:
    """Note what the card means for each clause, with the cards in `left` to come. False if the bits run out."""
    for holder in range(HOLDERS):
        work.holder[holder].satisfied = work.holder[holder].owed = 0
    spare, opening, closing = work.spare, 0, 0
    for clause in range(puzzle.clauses):
        cards, bit = puzzle.clause_cards[clause], work.clause_bit[clause]
        owner = work.holder[puzzle.clause_holder[clause]]
        if cards >> card & 1:
            if not bit:
                if not spare:
                    return False
                work.clause_bit[clause] = bit = spare & -spare
                spare, opening = spare ^ bit, opening | bit
            owner.satisfied |= bit
            closing |= 0 if cards & left else bit
        if cards & left:
            owner.owed |= bit if bit else -1
    work.spare, work.opening, work.overdue = spare | closing, opening, closing
    for kind in range(KINDS):
        work.overdue |= (puzzle.can[ENVELOPE] & left & puzzle.kind_mask[kind] == 0) << kind
    return True


@kernel
def _list_steps(puzzle: Record, work: Record, card: int) -> int:
    steps = 0
    for holder in range(HOLDERS):
        if puzzle.can[holder] >> card & 1:
            step, hand = work.step[steps], work.holder[holder]
            steps += 1
            step.holder = holder
            if holder == ENVELOPE:
                step.unit = step.field = 1 << kind_of(puzzle, card)
                step.keeps, step.owed = -1, 0
            else:
                step.unit, step.field = 1 << hand.shift, hand.most << hand.shift
                # A wrong accusation is satisfied by any of its cards in any hand.
                step.keeps, step.owed = ~(hand.satisfied | work.holder[ENVELOPE].satisfied), hand.owed
    return steps


@kernel
def _most_room(puzzle: Record, work: Record, left: int) -> int:
    """A key with the guards set, and the most room that each hand can still fill."""
    most = work.guards
    for holder in range(ENVELOPE):
        most |= min(count_bits(puzzle.can[holder] & left), work.holder[holder].most) << work.holder[holder].shift
    return int(most)


@kernel
def _list_edges(work: Record, first: int, layer: int, steps: int, most: int) -> None:
    """Give the layer's card to each of its holders, from each state from `first` on that can then be finished."""
    edges, last = work.edges, work.states
    rooms, guards, opening, overdue = work.rooms, work.guards, work.opening, work.overdue
    for index in range(steps):
        step = work.step[index]
        field, unit, keeps, owed = step.field, step.unit, step.keeps, step.owed
        for source in range(np.uint64(first), np.uint64(last)):
            key, edge = work.state[source].key, work.edge[np.uint64(edges)]
            after = (key - unit | opening) & keeps
            edge.source, edge.target = source, after
            unfilled = ~(most - (after & rooms)) & guards
            can_satisfy = (after & field != 0) | (after & owed == 0)
            edges += (key & field != 0) & (after & overdue | unfilled == 0) & can_satisfy
        run = work.run[layer, index]
        run.holder, run.end = step.holder, edges
    work.runs[layer], work.edges = steps, edges


@kernel
def _merge_edges(work: Record, first_edge: int, limit: int) -> bool:
    """Turn the key that each new edge leads to into the number of a state. False if that makes `limit` states."""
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
        if states == limit:
            break
    work.states = states
    return bool(states < limit)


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
def _finish_states(puzzle: Record, work: Record, first: int, free: int) -> None:
    """Count the ways to deal the free cards in each last state.

    `tail` gets, by the kinds that the envelope needs, the deals (at ENVELOPE) and the cards that each hand takes.
    """
    for kinds in range(_KIND_SETS):
        for holder in range(HOLDERS):
            work.tail[kinds, holder] = 0.0
    seats = ENVELOPE
    while seats and puzzle.need[seats - 1] == 0:
        seats -= 1
    for index in range(first, work.states):
        state = work.state[index]
        kinds, ways = state.key & _KIND_SETS - 1, 1.0
        for kind in range(KINDS):
            ways *= count_bits(free & puzzle.kind_mask[kind]) if kinds >> kind & 1 else 1
        left = count_bits(free) - count_bits(kinds)
        for holder in range(seats):
            room = state.key >> work.holder[holder].shift & work.holder[holder].most
            ways *= _CHOOSE[np.uint64(left), np.uint64(room)]
            left -= room
        state.after = ways
        deals = state.before * ways
        work.tail[kinds, ENVELOPE] += deals
        for holder in range(seats):
            work.tail[kinds, holder] += deals * (state.key >> work.holder[holder].shift & work.holder[holder].most)


@kernel
def _count_free_cards(puzzle: Record, work: Record, free: int, counts: np.ndarray) -> None:
    """The free cards of a kind are alike, so they share the tail evenly."""
    for kind in range(KINDS):
        cards = free & puzzle.kind_mask[kind]
        card, alike = lowest_bit(cards), count_bits(cards)
        for kinds in range(_KIND_SETS if cards else 0):
            if work.tail[kinds, ENVELOPE]:
                wanted = kinds >> kind & 1
                in_hands = max(count_bits(free) - count_bits(kinds), 1)
                counts[ENVELOPE, card] += work.tail[kinds, ENVELOPE] * wanted / alike
                for holder in range(ENVELOPE):
                    if work.tail[kinds, holder]:
                        counts[holder, card] += work.tail[kinds, holder] * (alike - wanted) / (alike * in_hands)
        while cards := cards & cards - 1:
            for holder in range(HOLDERS):
                counts[holder, lowest_bit(cards)] = counts[holder, card]


@kernel
def count_by_card(puzzle: Record, work: Record, counts: np.ndarray, limit: int) -> float:
    """Add the deals with each open card at each holder to zeroed `counts`, and return their total.

    It returns TOO_HARD, and leaves `counts` alone, if that takes `limit` states or overflows a table.
    """
    work.serial += work.states
    work.states, work.edges = 1, 0
    work.state[0].key, work.state[0].before, work.state[0].after = _first_key(puzzle, work), 1.0, 0.0
    free = _order_cards(puzzle, work)
    left, first = puzzle.open, 0
    for layer in range(work.layers):
        work.first_edge[layer], last, card = work.edges, work.states, work.card[layer]
        left ^= 1 << card
        if not _track_clauses(puzzle, work, card, left):
            return TOO_HARD
        steps = _list_steps(puzzle, work, card)
        if work.edges + steps * (last - first) > _MAX_EDGES:
            return TOO_HARD
        _list_edges(work, first, layer, steps, _most_room(puzzle, work, left))
        if not _merge_edges(work, work.first_edge[layer], limit):
            return TOO_HARD
        first = last
    _finish_states(puzzle, work, first, free)
    _count_free_cards(puzzle, work, free, counts)
    for layer in range(work.layers - 1, -1, -1):
        _count_back(work, layer, counts)
    return float(work.state[0].after)
