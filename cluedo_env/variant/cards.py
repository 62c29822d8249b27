"""The numbers of cards, holders and places. A set of cards is a bit mask."""

import numpy as np

from cluedo_env.compiler import kernel, lowest_bit

SUSPECTS = 6
WEAPONS = 6
ROOMS = 9
CARDS = 21
FIRST_WEAPON = 6
FIRST_ROOM = 12
TRIPLES = SUSPECTS * WEAPONS * ROOMS

ALL_CARDS = (1 << CARDS) - 1
KIND_STARTS = np.array([0, FIRST_WEAPON, FIRST_ROOM, CARDS])
KIND_MASKS = np.array([0o77, 0o7700, 0o7770000])

MIN_SEATS = 2
MAX_SEATS = 6
ROW_LENGTH = 4

# Hidden cards lie with a seat (0 to 5), in the two-player face-down row, or in the envelope.
FACE_DOWN = 6
ENVELOPE = 7
HOLDERS = 8
NOBODY = -1

# Places are the rooms (0 to 8), the centre, and then the corridor squares.
CENTRE = 9
FIRST_SQUARE = 10
MAX_SQUARES = 500
MAX_PLACES = 512


@kernel
def kind_of(card: int) -> int:
    return (card >= FIRST_WEAPON) + (card >= FIRST_ROOM)


@kernel
def triple_of(suspect: int, weapon: int, room: int) -> int:
    """The number, 0 to 323, of three cards that are each counted within their kind."""
    return (suspect * WEAPONS + weapon) * ROOMS + room


@kernel
def cards_of(triple: int) -> int:
    pair, room = divmod(triple, ROOMS)
    suspect, weapon = divmod(pair, WEAPONS)
    return 1 << suspect | 1 << FIRST_WEAPON + weapon | 1 << FIRST_ROOM + room


@kernel
def triple_in(cards: int) -> int:
    """The inverse of `cards_of`."""
    return triple_of(lowest_bit(cards), lowest_bit(cards >> FIRST_WEAPON), lowest_bit(cards >> FIRST_ROOM))


def members(mask: int) -> list[int]:
    """The bits that are set in a mask of cards or seats."""
    return [bit for bit in range(CARDS) if int(mask) >> bit & 1]
