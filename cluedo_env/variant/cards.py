"""Cards and holders as numbers. A set of cards is a bit mask.

Cards count from 0: the suspects, then the weapons, then the rooms. A *triple* is the number of one suspect, one weapon
and one room together. An edition's sizes are data, within the maxima here, so no edition needs code of its own.
"""

from functools import cache

import numpy as np

from cluedo_env.compiler import Record, kernel, lowest_bit

KINDS = 3
SUSPECT, WEAPON, ROOM = range(KINDS)
MAX_OF_KIND = 12
MAX_CARDS = 30
MAX_TRIPLES = (MAX_CARDS // KINDS) ** KINDS

MIN_SEATS = 2
MAX_SEATS = 6  # the random streams are spaced by it, so another value would change every game
MAX_ROW = 4

# Hidden cards lie with a seat (0 to 5), in the two-player face-down row, or in the envelope.
FACE_DOWN = 6
ENVELOPE = 7
HOLDERS = 8
NOBODY = -1

CARD_SET = np.dtype(
    [
        ("count", "i8"),
        ("all", "i8"),  # the mask of every card
        ("suspects", "i8"),
        ("weapons", "i8"),
        ("rooms", "i8"),
        ("triples", "i8"),
        ("first_weapon", "i8"),
        ("first_room", "i8"),
        ("kind_start", "i8", KINDS + 1),
        ("kind_mask", "i8", KINDS),
        ("triple_cards", "i4", MAX_TRIPLES),  # the mask of each triple
    ],
    align=True,
)
"""An edition's sizes, as the kernels know them."""


@cache
def card_set_array(suspects: int, weapons: int, rooms: int) -> np.ndarray:
    """Make an array of one CARD_SET. It is shared, so nobody may write to it."""
    starts = np.cumsum([0, suspects, weapons, rooms])
    within_kinds = np.indices((suspects, weapons, rooms)).reshape(KINDS, -1)
    cards_by_triple = within_kinds + starts[:KINDS, None]
    masks = (1 << cards_by_triple).sum(axis=0)

    array = np.zeros(1, CARD_SET)
    array["count"] = starts[-1]
    array["all"] = (1 << starts[-1]) - 1
    array["suspects"] = suspects
    array["weapons"] = weapons
    array["rooms"] = rooms
    array["triples"] = len(masks)
    array["first_weapon"] = starts[WEAPON]
    array["first_room"] = starts[ROOM]
    array["kind_start"] = starts
    array["kind_mask"] = np.diff(1 << starts)
    array["triple_cards"][0, : len(masks)] = masks
    return array


@kernel
def triple_of(cards: Record, suspect: int, weapon: int, room: int) -> int:
    """Return the triple of three cards, which are given by their card numbers."""
    return (suspect * cards.weapons + weapon - cards.first_weapon) * cards.rooms + room - cards.first_room


@kernel
def split_triple(mask: int) -> tuple[int, int, int]:
    """Return the suspect, the weapon and the room in a mask of one card of each kind."""
    weapon_and_room = mask & (mask - 1)  # this drops the lowest set bit
    room = weapon_and_room & (weapon_and_room - 1)
    return lowest_bit(mask), lowest_bit(weapon_and_room), lowest_bit(room)


@kernel
def triple_in(cards: Record, mask: int) -> int:
    """Return the triple of a mask of one card of each kind."""
    suspect, weapon, room = split_triple(mask)
    return triple_of(cards, suspect, weapon, room)


def members(mask: int) -> list[int]:
    """List the bits that are set in a mask of cards or seats."""
    return [bit for bit in range(int(mask).bit_length()) if (int(mask) >> bit) & 1]
