"""The public notes of a game: what questions proved, and who asked and answered what."""

from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.variant.cards import MAX_CARDS, NOBODY

_MOST = 255


@kernel
def add_clause(table: Record, seat: int, triple: int) -> None:
    """Note that a seat holds at least one of three cards."""
    table.clauses[seat, triple >> 6] |= 1 << (triple & 63)


@kernel
def tally_question(table: Record, asker: int, answerer: int) -> None:
    table.asked[asker] += 1
    table.unanswered[asker] += answerer == NOBODY
    table.refuted[asker] |= table.question if answerer != NOBODY else 0
    for card in range(MAX_CARDS):
        table.recent[asker, card] >>= 1
    cards = int(table.question)
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        table.recent[asker, card] |= 128
        table.named[asker, card] = min(table.named[asker, card] + 1, _MOST)
        if answerer != NOBODY:
            table.answered[answerer, card] = min(table.answered[answerer, card] + 1, _MOST)
            table.answerers[asker, card] |= 1 << answerer
