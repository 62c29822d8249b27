"""What a seat cannot see, as numbers: for critics and for training labels, never for a policy."""

import numpy as np
from numpy.typing import NDArray

from cluedo_env.variant.cards import ENVELOPE, HOLDERS, MAX_SEATS
from cluedo_env.variant.rules import Rules


def hidden_size(rules: Rules) -> int:
    return (HOLDERS + MAX_SEATS) * len(rules.cards)


def _flags(rules: Rules, masks: np.ndarray) -> NDArray[np.uint8]:
    as_bytes = masks[..., None].astype("<i4").view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=len(rules.cards), bitorder="little")


def envelope_flags(rules: Rules, states: np.ndarray) -> NDArray[np.uint8]:
    """By [game, card]."""
    return _flags(rules, states["deal"]["cards"][:, ENVELOPE])


def hidden_flags(rules: Rules, states: np.ndarray, observers: np.ndarray) -> NDArray[np.uint8]:
    """For each game, each holder's cards and then those that each seat was shown. Seats count from the observer."""
    rows, players, orders = np.arange(len(states))[:, None], states["table"]["players"][:, None], np.arange(MAX_SEATS)
    seats = np.where(orders < players, (observers[:, None] + orders) % players, orders)
    cards = states["deal"]["cards"]
    shown = np.bitwise_or.reduce(states["own"]["seen"], axis=2)
    masks = np.hstack([cards[rows, seats], cards[:, MAX_SEATS:], shown[rows, seats]])
    return _flags(rules, masks).reshape(len(states), hidden_size(rules))
