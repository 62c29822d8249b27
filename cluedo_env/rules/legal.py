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
    """Return the place where a seat's pawn stands."""
    return int(table.pawn[table.character[seat]])


@kernel
def may_stay(table: Record) -> bool:
    """Return whether a rival has moved the active seat's pawn since its last turn (rule 8)."""
    return ((table.summoned >> table.active) & 1) == 1


@kernel
def draws_at(variant: Record, table: Record, place: int) -> bool:
    """Return whether stopping at a place draws a bonus card (rule 15)."""
    return variant.is_bonus[place] != 0 and table.has_drawn == 0 and place != table.turn_began


@kernel
def showable(table: Record, own: Record) -> int:
    """Return the mask of the cards that a seat may show: those suggested (rule 11), or any if a bonus card asks."""
    if table.phase == SHOWING:
        return int(own.hand & table.question)
    return int(own.hand)


@kernel
def unpeeked(table: Record, seat: int) -> int:
    """Return the mask of the face-down positions that a seat may still look at (rule 17)."""
    every_position = (1 << table.size[FACE_DOWN]) - 1
    return every_position & ~table.peeked[seat]


@kernel
def add_each(actions: np.ndarray, count: int, first: int, mask: int) -> int:
    """Append `first + bit` to `actions` for each set bit of the mask, and return the new count."""
    while mask:
        actions[count] = first + lowest_bit(mask)
        count += 1
        mask &= mask - 1
    return count


@kernel
def add_range(actions: np.ndarray, count: int, first: int, length: int) -> int:
    """Append `length` consecutive numbers from `first` to `actions`, and return the new count."""
    for offset in range(length):
        actions[count + offset] = first + offset
    return count + length


@kernel
def list_legal(variant: Record, table: Record, own: Record, actions: np.ndarray) -> int:
    """Write the seat's legal actions in rising order, and return how many there are."""
    if own.seat != table.to_move:
        return 0
    phase = table.phase
    place = place_of(table, own.seat)
    count = 0
    cards = variant.cards
    first = variant.first_action
    if phase == START and not variant.has_board:
        if variant.accuse_first:
            count = add_range(actions, count, DECLARE, 1)
        count = add_range(actions, count, SUGGEST, cards.triples)
    elif phase == START:
        count = add_range(actions, count, ROLL, 1)
        if may_stay(table):
            count = add_range(actions, count, STAY, 1)
        if variant.accuse_first:
            count = add_range(actions, count, DECLARE, 1)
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
        count = add_each(actions, 0, 0, (1 << PASS) | (1 << DECLARE))
    elif phase == ROLLING_AGAIN:
        count = add_range(actions, 0, ROLL, 1)
    elif phase == GOING_ANYWHERE:
        count = add_range(actions, 0, first.move, cards.rooms)
    elif phase == ASKING:
        pawns = 0
        for seat in range(table.players):
            if seat != own.seat:
                pawns |= 1 << table.character[seat]
        count = add_each(actions, 0, first.ask, pawns)
    elif phase == NAMING:
        count = add_each(actions, 0, first.name, cards.all)
    elif phase == SENDING:
        for pawn in range(cards.suspects):
            if pawn != table.character[own.seat]:
                elsewhere = (1 << cards.rooms) - 1
                if table.pawn[pawn] < cards.rooms:
                    elsewhere &= ~(1 << table.pawn[pawn])
                count = add_each(actions, count, first.send + pawn * cards.rooms, elsewhere)
    return count


@kernel
def contains(actions: np.ndarray, count: int, action: int) -> bool:
    """Return whether an action is among the first `count`. The loop never exits early, so it can be vectorised."""
    found = False
    for index in range(count):
        found |= actions[index] == action
    return found
