"""Finding, without counting, exactly which cards can be in the envelope.

A deal is found greedily, and the other cards are then swapped into its envelope. Failure proves nothing, so a card that
is left over is supposed to be there, which leads to a contradiction or to an easier search.
"""

from cluedo_env.beliefs.evidence import kind_of, propagate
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
def _witnessed(puzzle: Record) -> int:
    """The cards for which a deal was found that has them in the envelope."""
    proven, wanted = 0, 0
    while _deal(puzzle, wanted):
        proven |= puzzle.has[ENVELOPE] | puzzle.dealt[ENVELOPE]
        for holder in range(ENVELOPE):
            cards = puzzle.dealt[holder] & puzzle.can[ENVELOPE] & ~proven
            while cards:
                proven |= _swaps_in(puzzle, holder, lowest_bit(cards)) << lowest_bit(cards)
                cards &= cards - 1
        unproven = puzzle.can[ENVELOPE] & ~proven
        if not unproven:
            break
        wanted = unproven & -unproven
    return proven


@kernel
def proven_candidates(cards: Record, evidence: Record, puzzle: Record) -> int:
    """The cards that some deal has in the envelope, or 0 if only counting can tell. This uses up the evidence."""
    if not propagate(cards, evidence, puzzle):
        return 0
    known, candidates = evidence.has[ENVELOPE], puzzle.has[ENVELOPE] | puzzle.can[ENVELOPE]
    unproven = candidates & ~_witnessed(puzzle)
    while unproven:
        card = unproven & -unproven
        evidence.has[ENVELOPE] = known | card
        if propagate(cards, evidence, puzzle):
            unproven &= ~_witnessed(puzzle)
            if unproven & card:
                return 0
        else:
            candidates, unproven = candidates ^ card, unproven ^ card
    return int(candidates)
