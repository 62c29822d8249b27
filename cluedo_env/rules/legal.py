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
from cluedo_env.variant.actions import ACCUSE, ASK, DECLARE, MOVE, NAME, PASS, PEEK, ROLL, SEND, SHOW, STAY, SUGGEST
from cluedo_env.variant.cards import ALL_CARDS, ROOMS, ROW_LENGTH, SUSPECTS, TRIPLES, WEAPONS
from cluedo_env.variant.setting import STOP_WORDS

ALL_ROOMS = (1 << ROOMS) - 1


@kernel
def place_of(table: Record, seat: int) -> int:
    return int(table.pawn[table.character[seat]])


@kernel
def may_stay(table: Record) -> bool:
    """Rule 8."""
    return table.summoned >> table.active & 1 == 1


@kernel
def draws_at(setting: Record, table: Record, place: int) -> bool:
    """Rule 15: whether stopping here draws a bonus card."""
    return setting.is_bonus[place] != 0 and table.has_drawn == 0 and place != table.turn_began


@kernel
def showable(table: Record, own: Record) -> int:
    """Rule 11, or the whole hand when a bonus card asks."""
    return int(own.hand & (table.question if table.phase == SHOWING else ALL_CARDS))


@kernel
def unpeeked(table: Record, seat: int) -> int:
    """Rule 17: the face-down positions that a seat may still look at."""
    return (1 << ROW_LENGTH) - 1 & ~table.peeked[seat]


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
def list_legal(setting: Record, table: Record, own: Record, actions: np.ndarray) -> int:
    """Write the seat's legal actions in rising order, and return how many there are."""
    if own.seat != table.to_move:
        return 0
    phase, place, count = table.phase, place_of(table, own.seat), 0
    if phase == START:
        count = add_each(actions, 0, 0, 1 << ROLL | may_stay(table) << STAY | setting.accuse_anywhere << DECLARE)
        count = add_each(actions, count, MOVE, setting.links[place])
    elif phase == MOVING:
        for word in range(STOP_WORDS):
            count = add_each(actions, count, MOVE + 64 * word, setting.stops[place, table.roll, word])
    elif phase == SUGGESTING:
        count = add_range(actions, 0, SUGGEST, SUSPECTS * WEAPONS)
    elif phase in (SHOWING, REVEALING):
        count = add_each(actions, 0, SHOW, showable(table, own))
    elif phase == PEEKING:
        count = add_each(actions, 0, PEEK, unpeeked(table, own.seat))
    elif phase == ACCUSING:
        count = add_range(actions, 0, ACCUSE, TRIPLES)
    elif phase == ENDING:
        count = add_each(actions, 0, 0, 1 << PASS | 1 << DECLARE)
    elif phase == ROLLING_AGAIN:
        count = add_range(actions, 0, ROLL, 1)
    elif phase == GOING_ANYWHERE:
        count = add_range(actions, 0, MOVE, ROOMS)
    elif phase == ASKING:
        pawns = 0
        for seat in range(table.players):
            pawns |= (seat != own.seat) << table.character[seat]
        count = add_each(actions, 0, ASK, pawns)
    elif phase == NAMING:
        count = add_each(actions, 0, NAME, ALL_CARDS)
    elif phase == SENDING:
        for pawn in range(SUSPECTS):
            if pawn != table.character[own.seat]:
                elsewhere = ALL_ROOMS & ~(1 << min(table.pawn[pawn], ROOMS))
                count = add_each(actions, count, SEND + pawn * ROOMS, elsewhere)
    return count


@kernel
def contains(actions: np.ndarray, count: int, action: int) -> bool:
    found = False
    for index in range(count):
        found |= actions[index] == action
    return found
