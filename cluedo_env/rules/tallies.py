"""The public notes of a game: what questions proved, and who asked and answered what."""

from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.variant.cards import MAX_CARDS

_MOST = 255


@kernel
def add_clause(table: Record, seat: int, triple: int) -> None:
    """Note that a seat holds at least one of three cards."""
    table.clauses[seat, triple >> 6] |= 1 << (triple & 63)


@kernel
def tally_question(table: Record, is_answered: bool) -> None:
    asker, cards = table.active, int(table.question)
    table.asked[asker] += 1
    table.unanswered[asker] += not is_answered
    table.refuted[asker] |= cards if is_answered else 0
    for card in range(MAX_CARDS):
        table.recent[asker, card] >>= 1
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        table.recent[asker, card] |= 128
        table.named[asker, card] = min(table.named[asker, card] + 1, _MOST)


@kernel
def tally_answer(table: Record, answerer: int) -> None:
    cards = int(table.question)
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        table.answered[answerer, card] = min(table.answered[answerer, card] + 1, _MOST)
        table.answerers[table.active, card] |= 1 << answerer
