"""Counting deals card by card. Fast while few clauses are half done at a time, which is nearly always.

The open cards are given out one after another, in *layers*. Partial deals that leave the same work to do are merged
into one *state*, and an *edge* gives the layer's card to one holder. A forward pass counts the ways to reach each
state and a backward pass the ways to finish it, which together give every card's count at every holder. Cards about
which nothing is known come last, and are counted by formula.

A state is a 64-bit key: a bit for each kind that the envelope still needs, a field for the room left in each hand, and
a bit for each unsatisfied clause. A clause has its bit only from its first card to its last, and then hands it on.

The inner loops avoid branches, which no CPU can predict here, and index by unsigned numbers, which Numba does not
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
    """Lay the keys out, with no more bits for a hand than it needs, and return the key of the empty deal."""
    key = 0
    shift = KINDS
    rooms = 0
    guards = 0
    for kind in range(KINDS):
        if not puzzle.has[ENVELOPE] & puzzle.kind_mask[kind]:
            key |= 1 << kind
    for holder in range(ENVELOPE):
        need = puzzle.need[holder]
        width = (need > 0) + (need > 1) + (need > 3) + (need > 7) + (need > 15)  # the bit length of `need`
        work.holder[holder].shift = shift
        work.holder[holder].most = (1 << width) - 1
        if need:
            key |= need << shift
            rooms |= ((1 << width) - 1) << shift
            guards |= 1 << (shift + width)
            shift += width + 1
    work.rooms = rooms
    work.guards = guards
    work.spare = (_KEY_BITS >> shift) << shift
    for clause in range(puzzle.clauses):
        work.clause_bit[clause] = 0
    return key


@kernel
def _order_cards(puzzle: Record, work: Record) -> int:
    """Order the constrained cards so that each clause closes soon after it opens. Returns the free cards."""
    constrained = 0
    for holder in range(ENVELOPE):
        if puzzle.need[holder]:
            constrained |= puzzle.open & ~puzzle.can[holder]
    for kind in range(KINDS):
        if puzzle.can[ENVELOPE] & puzzle.kind_mask[kind]:
            constrained |= puzzle.open & puzzle.kind_mask[kind] & ~puzzle.can[ENVELOPE]
    left = puzzle.open
    layers = 0
    while True:
        cards = left & constrained
        fewest = MAX_CARDS
        for clause in range(puzzle.clauses):
            rest = puzzle.clause_cards[clause] & left
            if 0 < count_bits(rest) < fewest:
                cards = rest
                fewest = count_bits(rest)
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
    spare = work.spare
    opening = 0
    closing = 0
    for clause in range(puzzle.clauses):
        cards = puzzle.clause_cards[clause]
        bit = work.clause_bit[clause]
        owner = work.holder[puzzle.clause_holder[clause]]
        if (cards >> card) & 1:
            if not bit:
                if not spare:
                    return False
                work.clause_bit[clause] = bit = spare & -spare
                spare ^= bit
                opening |= bit
            owner.satisfied |= bit
            if not cards & left:
                closing |= bit
        if cards & left:
            owner.owed |= bit if bit else -1
    work.spare = spare | closing
    work.opening = opening
    work.overdue = closing
    for kind in range(KINDS):
        if not puzzle.can[ENVELOPE] & left & puzzle.kind_mask[kind]:
            work.overdue |= 1 << kind
    return True


@kernel
def _list_steps(puzzle: Record, work: Record, card: int) -> int:
    """Work out what giving the card to each possible holder does to a key. Returns how many holders there are."""
    steps = 0
    for holder in range(HOLDERS):
        if (puzzle.can[holder] >> card) & 1:
            step = work.step[steps]
            hand = work.holder[holder]
            steps += 1
            step.holder = holder
            if holder == ENVELOPE:
                step.unit = step.field = 1 << kind_of(puzzle, card)
                step.keeps = -1
                step.owed = 0
            else:
                step.unit = 1 << hand.shift
                step.field = hand.most << hand.shift
                # A wrong accusation is satisfied by any of its cards in any hand.
                step.keeps = ~(hand.satisfied | work.holder[ENVELOPE].satisfied)
                step.owed = hand.owed
    return steps


@kernel
def _most_room(puzzle: Record, work: Record, left: int) -> int:
    """Return a key with the guards set, and with the most room that the cards in `left` can fill in each hand."""
    most = work.guards
    for holder in range(ENVELOPE):
        hand = work.holder[holder]
        room = min(count_bits(puzzle.can[holder] & left), hand.most)
        most |= room << hand.shift
    return int(most)


@kernel
def _list_edges(work: Record, first: int, layer: int, steps: int, most: int) -> None:
    """Give the layer's card to each of its holders, from each state from `first` on that can then be finished."""
    edges = work.edges
    last = work.states
    rooms = work.rooms
    guards = work.guards
    opening = work.opening
    overdue = work.overdue
    for index in range(steps):
        step = work.step[index]
        field = step.field
        unit = step.unit
        keeps = step.keeps
        owed = step.owed
        for source in range(np.uint64(first), np.uint64(last)):
            key = work.state[source].key
            edge = work.edge[np.uint64(edges)]
            after = ((key - unit) | opening) & keeps
            edge.source = source
            edge.target = after
            unfilled = ~(most - (after & rooms)) & guards
            has_room = (key & field) != 0
            can_finish = ((after & overdue) | unfilled) == 0
            can_satisfy = ((after & field) != 0) | ((after & owed) == 0)
            edges += has_room & can_finish & can_satisfy  # a rejected edge is written over by the next
        run = work.run[layer, index]
        run.holder = step.holder
        run.end = edges
    work.runs[layer] = steps
    work.edges = edges


@kernel
def _merge_edges(work: Record, first_edge: int, limit: int) -> bool:
    """Turn the key that each new edge leads to into the number of a state. False if that makes `limit` states."""
    last = states = work.states
    serial = work.serial
    # A hash table with at least eight slots for each edge. A small one stays in the CPU's cache.
    _, edge_bits = math.frexp(float(work.edges - first_edge))
    bits = min(int(edge_bits) + 3, _SLOT_BITS)
    wrap = (1 << bits) - 1
    for index in range(np.uint64(first_edge), np.uint64(work.edges)):
        edge = work.edge[index]
        fresh = work.state[np.uint64(states)]
        key = edge.target
        fresh.key = key
        fresh.before = 0.0
        fresh.after = 0.0
        slot = np.int64((np.uint64(key) * _SCATTER) >> np.uint64(64 - bits))
        while True:
            target = work.slot[np.uint64(slot)] - serial
            target = states if target < last else target  # a slot from an earlier layer counts as empty
            if work.state[np.uint64(target)].key == key:
                break
            slot = (slot + 1) & wrap
        work.slot[np.uint64(slot)] = serial + target
        work.state[np.uint64(target)].before += work.state[edge.source].before
        edge.target = target
        states += target == states  # the fresh state is kept only if no earlier one had its key
        if states == limit:
            break
    work.states = states
    return bool(states < limit)


@kernel
def _count_back(work: Record, layer: int, counts: np.ndarray) -> None:
    """Do the backward pass over one layer, and write the counts of its card at each holder."""
    start = work.first_edge[layer]
    for number in range(work.runs[layer]):
        run = work.run[layer, number]
        deals = 0.0
        for index in range(np.uint64(start), np.uint64(run.end)):
            edge = work.edge[index]
            source = work.state[edge.source]
            after = work.state[np.uint64(edge.target)].after
            source.after += after
            deals += source.before * after
        counts[run.holder, work.card[layer]] = deals
        start = run.end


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
        kinds = state.key & (_KIND_SETS - 1)
        ways = 1.0
        for kind in range(KINDS):
            if (kinds >> kind) & 1:
                ways *= count_bits(free & puzzle.kind_mask[kind])
        left = count_bits(free) - count_bits(kinds)
        for holder in range(seats):
            room = (state.key >> work.holder[holder].shift) & work.holder[holder].most
            ways *= _CHOOSE[np.uint64(left), np.uint64(room)]
            left -= room
        state.after = ways
        deals = state.before * ways
        work.tail[kinds, ENVELOPE] += deals
        for holder in range(seats):
            room = (state.key >> work.holder[holder].shift) & work.holder[holder].most
            work.tail[kinds, holder] += deals * room


@kernel
def _count_free_cards(puzzle: Record, work: Record, free: int, counts: np.ndarray) -> None:
    """Write the counts of the free cards. Those of one kind are alike, so they share the tail evenly."""
    for kind in range(KINDS):
        cards = free & puzzle.kind_mask[kind]
        if not cards:
            continue
        card = lowest_bit(cards)
        alike = count_bits(cards)
        for kinds in range(_KIND_SETS):
            if work.tail[kinds, ENVELOPE]:
                wanted = (kinds >> kind) & 1
                in_hands = max(count_bits(free) - count_bits(kinds), 1)
                counts[ENVELOPE, card] += work.tail[kinds, ENVELOPE] * wanted / alike
                for holder in range(ENVELOPE):
                    if work.tail[kinds, holder]:
                        counts[holder, card] += work.tail[kinds, holder] * (alike - wanted) / (alike * in_hands)
        while cards := cards & (cards - 1):  # copy the first card's counts to the others
            for holder in range(HOLDERS):
                counts[holder, lowest_bit(cards)] = counts[holder, card]


@kernel
def count_by_card(puzzle: Record, work: Record, counts: np.ndarray, limit: int) -> float:
    """Add the deals with each open card at each holder to zeroed `counts`, and return their total.

    It returns TOO_HARD, and leaves `counts` alone, if that takes `limit` states or overflows a table.
    """
    work.serial += work.states
    work.states = 1
    work.edges = 0
    work.state[0].key = _first_key(puzzle, work)
    work.state[0].before = 1.0
    work.state[0].after = 0.0
    free = _order_cards(puzzle, work)
    left = puzzle.open
    first = 0
    for layer in range(work.layers):
        work.first_edge[layer] = work.edges
        last = work.states
        card = work.card[layer]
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
