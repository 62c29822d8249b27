"""Proving, without counting, that every card that propagation leaves for the envelope can really be there.

A deal is found greedily, and the other cards are then swapped into its envelope. Failure proves nothing.
"""

from cluedo_env.beliefs.evidence import kind_of
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS, MAX_CARDS


@kernel
def _take(puzzle: Record, holder: int, choices: int, rivals: int, count: int) -> int:
    """Deal up to `count` of some cards, first those that the holders in `rivals` can least use. Returns them."""
    some, all_of_them, taken = 0, choices, 0
    while rivals:
        some |= puzzle.can[lowest_bit(rivals)]
        all_of_them &= puzzle.can[lowest_bit(rivals)]
        rivals &= rivals - 1
    for _ in range(count):
        cards = choices & ~some or choices & ~all_of_them or choices
        taken |= cards & -cards
        choices &= ~taken
    puzzle.dealt[holder] |= taken
    return taken


@kernel
def _keeps_clauses(puzzle: Record) -> bool:
    kept = True
    for clause in range(puzzle.clauses):
        holder, cards = puzzle.clause_holder[clause], puzzle.clause_cards[clause]
        kept &= cards & (~puzzle.dealt[holder] if holder == ENVELOPE else puzzle.dealt[holder]) != 0
    return kept


@kernel
def _deal(puzzle: Record, wanted: int) -> bool:
    """Try to find a deal that has the wanted card in the envelope."""
    left = unconstrained = puzzle.open ^ wanted
    waiting = 0
    for holder in range(HOLDERS):
        puzzle.dealt[holder] = wanted if holder == ENVELOPE else 0
        if holder != ENVELOPE and puzzle.need[holder]:
            waiting |= 1 << holder
            unconstrained &= puzzle.can[holder]
    for clause in range(puzzle.clauses):
        holder, cards = puzzle.clause_holder[clause], puzzle.clause_cards[clause]
        if holder != ENVELOPE and not puzzle.dealt[holder] & cards:
            left ^= _take(puzzle, holder, cards & left, waiting & ~(1 << holder), 1)
    for kind in range(KINDS):
        # A card that any seat can hold is the easiest to swap out again.
        choices = puzzle.can[ENVELOPE] & left & puzzle.kind_mask[kind]
        left ^= _take(
            puzzle, ENVELOPE, choices & unconstrained or choices, waiting, int(wanted & puzzle.kind_mask[kind] == 0)
        )
    while waiting:
        tightest, least = 0, MAX_CARDS
        for holder in range(ENVELOPE):
            slack = count_bits(puzzle.can[holder] & left | puzzle.dealt[holder]) - puzzle.need[holder]
            if waiting >> holder & 1 and slack < least:
                tightest, least = holder, slack
        waiting ^= 1 << tightest
        missing = puzzle.need[tightest] - count_bits(puzzle.dealt[tightest])
        left ^= _take(puzzle, tightest, puzzle.can[tightest] & left, waiting, missing)
    full = True
    for holder in range(HOLDERS):
        full &= count_bits(puzzle.dealt[holder]) == puzzle.need[holder]
    return full and _keeps_clauses(puzzle)


@kernel
def _swaps_in(puzzle: Record, holder: int, card: int) -> bool:
    """Whether a card can enter the envelope. The one that leaves goes to its holder, directly or by a trade."""
    dealt = puzzle.dealt
    entering, leaving = 1 << card, dealt[ENVELOPE] & puzzle.kind_mask[kind_of(puzzle, card)]
    for step in range(ENVELOPE):
        taker = holder + step - (ENVELOPE if holder + step >= ENVELOPE else 0)
        spares = (dealt[taker] & puzzle.can[holder] if step else leaving) if puzzle.can[taker] & leaving else 0
        while spares:
            passed, fits = spares & -spares, False
            for undoing in range(2):
                dealt[ENVELOPE] ^= entering | leaving
                dealt[holder] ^= entering | passed
                dealt[taker] ^= passed ^ leaving
                fits = fits if undoing else _keeps_clauses(puzzle)
            if fits:
                return True
            spares ^= passed
    return False


@kernel
def all_candidates_fit(puzzle: Record) -> bool:
    unproven, wanted = puzzle.can[ENVELOPE], 0
    while _deal(puzzle, wanted):
        unproven &= ~puzzle.dealt[ENVELOPE]
        for holder in range(ENVELOPE):
            cards = puzzle.dealt[holder] & unproven
            while cards:
                unproven ^= _swaps_in(puzzle, holder, lowest_bit(cards)) << lowest_bit(cards)
                cards &= cards - 1
        if not unproven:
            return True
        wanted = unproven & -unproven
    return False
