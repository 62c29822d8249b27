"""The public notes of a game: what questions proved, and who asked and answered what."""

from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.variant.cards import MAX_CARDS

_MOST = 255  # a tally is one byte
_NEWEST = 128  # the bit of `recent` that stands for the latest question


@kernel
def add_clause(table: Record, seat: int, triple: int) -> None:
    """Note that a seat holds at least one of a triple's three cards. The clauses are a bit set in 64-bit words."""
    table.clauses[seat, triple >> 6] |= 1 << (triple & 63)


@kernel
def tally_question(table: Record, is_answered: bool) -> None:
    """Count the open suggestion for the seat that made it."""
    asker = table.active
    cards = int(table.question)
    table.asked[asker] += 1
    if is_answered:
        table.refuted[asker] |= cards
    else:
        table.unanswered[asker] += 1
    for card in range(MAX_CARDS):
        table.recent[asker, card] >>= 1
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        table.recent[asker, card] |= _NEWEST
        table.named[asker, card] = min(table.named[asker, card] + 1, _MOST)


@kernel
def tally_answer(table: Record, answerer: int) -> None:
    """Count the open suggestion for a seat that answers it."""
    cards = int(table.question)
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        table.answered[answerer, card] = min(table.answered[answerer, card] + 1, _MOST)
        table.answerers[table.active, card] |= 1 << answerer
