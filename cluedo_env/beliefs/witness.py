"""Finding exactly which cards can be in the envelope, without counting.

A *witness* for a card is a deal that fits the evidence and has that card in the envelope. One deal is found greedily,
and the other cards are then swapped into its envelope. A failed search proves nothing. So a card that is left over is
assumed to be in the envelope, which leads either to a contradiction or to an easier search.
"""

from cluedo_env.beliefs.evidence import kind_of, propagate
from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.variant.cards import ENVELOPE, HOLDERS, KINDS, MAX_CARDS


@kernel
def _take(puzzle: Record, holder: int, choices: int, rivals: int, count: int) -> int:
    """Deal up to `count` of some cards, first those that the holders in `rivals` can least use. Returns their mask."""
    usable_by_some = 0
    usable_by_all = choices
    while rivals:
        usable_by_some |= puzzle.can[lowest_bit(rivals)]
        usable_by_all &= puzzle.can[lowest_bit(rivals)]
        rivals &= rivals - 1
    taken = 0
    for _ in range(count):
        preferred = (choices & ~usable_by_some) or (choices & ~usable_by_all) or choices
        taken |= preferred & -preferred  # the lowest set bit
        choices &= ~taken
    puzzle.dealt[holder] |= taken
    return taken


@kernel
def _keeps_clauses(puzzle: Record) -> bool:
    """Return whether the deal in `puzzle.dealt` satisfies every clause."""
    kept = True
    for clause in range(puzzle.clauses):
        holder = puzzle.clause_holder[clause]
        cards = puzzle.clause_cards[clause]
        satisfying = ~puzzle.dealt[holder] if holder == ENVELOPE else puzzle.dealt[holder]
        kept &= (cards & satisfying) != 0
    return kept


@kernel
def _deal(puzzle: Record, wanted: int) -> bool:
    """Try greedily to find a deal whose envelope has `wanted`, which is the mask of one card or 0."""
    left = unconstrained = puzzle.open ^ wanted
    waiting = 0
    for holder in range(HOLDERS):
        puzzle.dealt[holder] = wanted if holder == ENVELOPE else 0
        if holder != ENVELOPE and puzzle.need[holder]:
            waiting |= 1 << holder
            unconstrained &= puzzle.can[holder]

    # Satisfy the seats' clauses first.
    for clause in range(puzzle.clauses):
        holder = puzzle.clause_holder[clause]
        cards = puzzle.clause_cards[clause]
        if holder != ENVELOPE and not puzzle.dealt[holder] & cards:
            left ^= _take(puzzle, holder, cards & left, waiting & ~(1 << holder), 1)

    # Fill the envelope. A card that any seat can hold is the easiest to swap out again.
    for kind in range(KINDS):
        if not wanted & puzzle.kind_mask[kind]:
            choices = puzzle.can[ENVELOPE] & left & puzzle.kind_mask[kind]
            left ^= _take(puzzle, ENVELOPE, (choices & unconstrained) or choices, waiting, 1)

    # Fill the hands, starting with the one that has the fewest cards to spare.
    while waiting:
        tightest = 0
        least = MAX_CARDS
        for holder in range(ENVELOPE):
            slack = count_bits((puzzle.can[holder] & left) | puzzle.dealt[holder]) - puzzle.need[holder]
            if (waiting >> holder) & 1 and slack < least:
                tightest = holder
                least = slack
        waiting ^= 1 << tightest
        missing = puzzle.need[tightest] - count_bits(puzzle.dealt[tightest])
        left ^= _take(puzzle, tightest, puzzle.can[tightest] & left, waiting, missing)

    full = True
    for holder in range(HOLDERS):
        full &= count_bits(puzzle.dealt[holder]) == puzzle.need[holder]
    return full and _keeps_clauses(puzzle)


@kernel
def _exchange(dealt: Record, holder: int, taker: int, entering: int, leaving: int, passed: int) -> None:
    """Move `entering` to the envelope, `leaving` to the taker and `passed` to the holder. A second call undoes it."""
    dealt[ENVELOPE] ^= entering | leaving
    dealt[holder] ^= entering | passed
    dealt[taker] ^= passed ^ leaving


@kernel
def _swaps_in(puzzle: Record, holder: int, card: int) -> bool:
    """Return whether a holder's card can be swapped into the envelope of the deal that was found.

    The card that leaves the envelope goes to that holder, or to another who passes the holder a card in exchange.
    """
    dealt = puzzle.dealt
    entering = 1 << card
    leaving = dealt[ENVELOPE] & puzzle.kind_mask[kind_of(puzzle, card)]
    for offset in range(ENVELOPE):
        taker = holder + offset
        if taker >= ENVELOPE:
            taker -= ENVELOPE
        if not puzzle.can[taker] & leaving:
            continue
        spares = leaving if offset == 0 else dealt[taker] & puzzle.can[holder]
        while spares:
            passed = spares & -spares  # the lowest set bit
            _exchange(dealt, holder, taker, entering, leaving, passed)
            fits = _keeps_clauses(puzzle)
            _exchange(dealt, holder, taker, entering, leaving, passed)
            if fits:
                return True
            spares ^= passed
    return False


@kernel
def _witnessed(puzzle: Record) -> int:
    """Return the mask of the cards for which a witness was found."""
    proven = 0
    wanted = 0
    while _deal(puzzle, wanted):
        proven |= puzzle.has[ENVELOPE] | puzzle.dealt[ENVELOPE]
        for holder in range(ENVELOPE):
            cards = puzzle.dealt[holder] & puzzle.can[ENVELOPE] & ~proven
            while cards:
                card = lowest_bit(cards)
                if _swaps_in(puzzle, holder, card):
                    proven |= 1 << card
                cards &= cards - 1
        unproven = puzzle.can[ENVELOPE] & ~proven
        if not unproven:
            break
        wanted = unproven & -unproven
    return proven


@kernel
def proven_candidates(cards: Record, evidence: Record, puzzle: Record) -> int:
    """Return the mask of the cards that some deal has in the envelope, or 0 if only counting can tell.

    This changes the evidence.
    """
    if not propagate(cards, evidence, puzzle):
        return 0
    known = evidence.has[ENVELOPE]
    candidates = puzzle.has[ENVELOPE] | puzzle.can[ENVELOPE]
    unproven = candidates & ~_witnessed(puzzle)
    while unproven:
        card = unproven & -unproven
        evidence.has[ENVELOPE] = known | card
        if propagate(cards, evidence, puzzle):
            unproven &= ~_witnessed(puzzle)
            if unproven & card:
                return 0
        else:
            candidates = candidates ^ card
            unproven = unproven ^ card
    return int(candidates)
