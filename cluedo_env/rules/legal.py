"""Which actions are legal, worked out from what the deciding seat knows."""

import numpy as np

from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.rules.state import (
    ACCUSING,
    ASKING,
    ENDING,
    GOING_ANYWHERE,
    MOVING,
    NAMING,
    PEEKING,
    REVEALING,
    ROLLING_AGAIN,
    SENDING,
    SHOWING,
    START,
    SUGGESTING,
)
from cluedo_env.variant.actions import DECLARE, PASS, ROLL, STAY, SUGGEST
from cluedo_env.variant.cards import FACE_DOWN
from cluedo_env.variant.compiled import STOP_WORDS


@kernel
def place_of(table: Record, seat: int) -> int:
    return int(table.pawn[table.character[seat]])


@kernel
def may_stay(table: Record) -> bool:
    """True if a rival moved this pawn since its last turn (rule 8)."""
    return table.summoned >> table.active & 1 == 1


@kernel
def draws_at(variant: Record, table: Record, place: int) -> bool:
    """Whether stopping here draws a bonus card (rule 15)."""
    return variant.is_bonus[place] != 0 and table.has_drawn == 0 and place != table.turn_began


@kernel
def showable(table: Record, own: Record) -> int:
    """The seat's cards among those suggested (rule 11), or its whole hand when a bonus card asks."""
    return int(own.hand & table.question if table.phase == SHOWING else own.hand)


@kernel
def unpeeked(table: Record, seat: int) -> int:
    """The face-down positions that a seat may still look at (rule 17)."""
    return (1 << table.size[FACE_DOWN]) - 1 & ~table.peeked[seat]


@kernel
def add_each(actions: np.ndarray, count: int, first: int, mask: int) -> int:
    """Append `first + bit` for each bit of the mask, and return the new count."""
    while mask:
        actions[count] = first + lowest_bit(mask)
        count += 1
        mask &= mask - 1
    return count


@kernel
def add_range(actions: np.ndarray, count: int, first: int, length: int) -> int:
    for offset in range(length):
        actions[count + offset] = first + offset
    return count + length


@kernel
def list_legal(variant: Record, table: Record, own: Record, actions: np.ndarray) -> int:
    """Write the seat's legal actions in rising order, and return how many there are."""
    if own.seat != table.to_move:
        return 0
    phase, place, count = table.phase, place_of(table, own.seat), 0
    cards, first = variant.cards, variant.first_action
    if phase == START and not variant.has_board:
        count = add_each(actions, 0, 0, variant.accuse_first << DECLARE)
        count = add_range(actions, count, SUGGEST, cards.triples)
    elif phase == START:
        count = add_each(actions, 0, 0, 1 << ROLL | may_stay(table) << STAY | variant.accuse_first << DECLARE)
        count = add_each(actions, count, first.move, variant.links[place])
    elif phase == MOVING:
        for word in range(STOP_WORDS):
            count = add_each(actions, count, first.move + 64 * word, variant.stops[place, table.roll, word])
    elif phase == SUGGESTING:
        count = add_range(actions, 0, SUGGEST, cards.suspects * cards.weapons)
    elif phase in (SHOWING, REVEALING):
        count = add_each(actions, 0, first.show, showable(table, own))
    elif phase == PEEKING:
        count = add_each(actions, 0, first.peek, unpeeked(table, own.seat))
    elif phase == ACCUSING:
        count = add_range(actions, 0, first.accuse, cards.triples)
    elif phase == ENDING:
        count = add_each(actions, 0, 0, 1 << PASS | 1 << DECLARE)
    elif phase == ROLLING_AGAIN:
        count = add_range(actions, 0, ROLL, 1)
    elif phase == GOING_ANYWHERE:
        count = add_range(actions, 0, first.move, cards.rooms)
    elif phase == ASKING:
        pawns = 0
        for seat in range(table.players):
            pawns |= (seat != own.seat) << table.character[seat]
        count = add_each(actions, 0, first.ask, pawns)
    elif phase == NAMING:
        count = add_each(actions, 0, first.name, cards.all)
    elif phase == SENDING:
        for pawn in range(cards.suspects):
            if pawn != table.character[own.seat]:
                elsewhere = (1 << cards.rooms) - 1 & ~(1 << min(table.pawn[pawn], cards.rooms))
                count = add_each(actions, count, first.send + pawn * cards.rooms, elsewhere)
    return count


@kernel
def contains(actions: np.ndarray, count: int, action: int) -> bool:
    found = False
    for index in range(count):
        found |= actions[index] == action
    return found
