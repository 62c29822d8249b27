"""The public notes of a game: what questions proved, and who asked and answered what."""

from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.variant.cards import CARDS, NOBODY, ROOMS, WEAPONS

_MOST = 255


@kernel
def add_clause(notes: Record, holder: int, triple: int) -> None:
    suspect, rest = divmod(triple, WEAPONS * ROOMS)
    notes.clauses[holder, suspect] |= 1 << rest


@kernel
def has_clause(notes: Record, holder: int, triple: int) -> bool:
    suspect, rest = divmod(triple, WEAPONS * ROOMS)
    return bool(notes.clauses[holder, suspect] >> rest & 1)


@kernel
def tally_question(table: Record, asker: int, answerer: int) -> None:
    table.asked[asker] += 1
    table.unanswered[asker] += answerer == NOBODY
    for card in range(CARDS):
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
