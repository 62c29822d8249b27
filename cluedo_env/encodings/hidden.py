"""What a seat cannot see, as numbers: for critics and for training labels, never for a policy."""

import numpy as np
from numpy.typing import NDArray

from cluedo_env.variant.cards import ENVELOPE, HOLDERS, MAX_SEATS
from cluedo_env.variant.rules import Rules


def hidden_size(rules: Rules) -> int:
    """Return how many flags `hidden_flags` gives for one game."""
    return (HOLDERS + MAX_SEATS) * len(rules.cards)


def _flags(rules: Rules, masks: np.ndarray) -> NDArray[np.uint8]:
    """Unpack bit masks of cards into a new last axis of flags."""
    as_bytes = masks[..., None].astype("<i4").view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=len(rules.cards), bitorder="little")


def envelope_flags(rules: Rules, states: np.ndarray) -> NDArray[np.uint8]:
    """Flag the envelope's cards, in shape `(games, cards)`."""
    return _flags(rules, states["deal"]["cards"][:, ENVELOPE])


def hidden_flags(rules: Rules, states: np.ndarray, observers: np.ndarray) -> NDArray[np.uint8]:
    """For each game, flag each holder's cards and then those that each seat was shown.

    Seats are counted from the game's observer.
    """
    rows = np.arange(len(states))[:, None]
    players = states["table"]["players"][:, None]
    orders = np.arange(MAX_SEATS)
    seats = np.where(orders < players, (observers[:, None] + orders) % players, orders)
    cards = states["deal"]["cards"]
    shown = np.bitwise_or.reduce(states["own"]["seen"], axis=2)
    row_and_envelope = cards[:, MAX_SEATS:]
    masks = np.hstack([cards[rows, seats], row_and_envelope, shown[rows, seats]])
    return _flags(rules, masks).reshape(len(states), hidden_size(rules))
