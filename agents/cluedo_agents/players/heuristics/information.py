"""How much a question is expected to tell about the envelope.

The cards' places are taken as independent, with the given odds. The gain is the expected Kullback-Leibler
divergence of the three cards' envelope odds, in nats, over who answers and with which card.
"""

import math

import numpy as np

from cluedo_env.beliefs.sight import Sight
from cluedo_env.compiler import count_bits, kernel
from cluedo_env.rules.legal import unpeeked
from cluedo_env.variant.cards import CARDS, ENVELOPE, FACE_DOWN, FIRST_ROOM, HOLDERS, KIND_STARTS, MAX_SEATS

# Rows of an agent's notes, each with a column for every card. The first HOLDERS rows are the odds.
_HELD = HOLDERS  # by the nth rival to be asked
_LATER = _HELD + MAX_SEATS  # not held by that rival or an earlier one
_IF_OTHER = _LATER + MAX_SEATS  # the gain if that rival shows another card
_IF_SHOWN = _IF_OTHER + MAX_SEATS
_IF_UNANSWERED = _IF_SHOWN + 1
_REACHED = _IF_UNANSWERED + 1  # nobody has answered yet
ALONE, GAIN, ROOM_WORTH, BONUS, LEANING, QUESTIONS = range(_REACHED + 1, _REACHED + 7)  # the last has six rows

_SURE = 1e-6


@kernel
def _divergence(before: float, after: float) -> float:
    gain = after * math.log(after / before)
    return gain + (1 - after) * math.log((1 - after) / (1 - before)) if after < 1 - _SURE else gain


@kernel
def prepare(sight: Sight, notes: np.ndarray) -> None:
    """Work out, card by card, the terms that `note_gains` combines."""
    players, peek = sight.table.players, 0.0
    for card in range(CARDS):
        odds, later = notes[ENVELOPE, card], 1.0
        is_open = _SURE < odds < 1 - _SURE
        seat = int(sight.own.seat)
        for rival in range(players - 1):
            seat = seat + 1 if seat + 1 < players else 0
            held = notes[seat, card]
            later = max(later - held, 0.0)
            notes[_HELD + rival, card], notes[_LATER + rival, card] = held, later
            # A second-order estimate is close enough for so small a change, and saves two logarithms.
            change = odds / (later + held / 2) - odds if is_open else 0.0
            notes[_IF_OTHER + rival, card] = change * change / (2 * odds * (1 - odds)) if is_open else 0.0
        notes[_IF_SHOWN, card] = notes[_IF_UNANSWERED, card] = 0.0
        if is_open:
            notes[_IF_SHOWN, card] = -math.log(1 - odds)
            notes[_IF_UNANSWERED, card] = _divergence(odds, odds / (odds + notes[FACE_DOWN, card]))
        notes[ALONE, card] = (1 - later) * notes[_IF_SHOWN, card] + later * notes[_IF_UNANSWERED, card]
        peek += notes[FACE_DOWN, card] * notes[_IF_SHOWN, card]
    # An unanswered question also earns a peek. Every question has one room, so the rooms carry its worth.
    for card in range(FIRST_ROOM, CARDS if peek else FIRST_ROOM):
        notes[_IF_UNANSWERED, card] += peek / count_bits(unpeeked(sight.table, sight.own.seat))


@kernel
def note_gains(notes: np.ndarray, rivals: int, one: int, two: int, kind: int) -> None:
    """Fill the GAIN row for the questions that name two given cards and any card of a third kind."""
    thirds = range(np.uint64(KIND_STARTS[kind]), np.uint64(KIND_STARTS[kind + 1]))  # unsigned, for speed
    gains, if_shown, unanswered = notes[GAIN], notes[_IF_SHOWN], notes[_IF_UNANSWERED]
    reached = notes[_REACHED]
    for card in thirds:
        gains[card], reached[card] = 0.0, 1.0
    for rival in range(rivals):
        held, later, if_other = notes[_HELD + rival], notes[_LATER + rival], notes[_IF_OTHER + rival]
        # A rival with several of the cards is taken to show each as often as any other.
        first = held[one] * (if_shown[one] - if_other[one])
        second = held[two] * (if_shown[two] - if_other[two])
        if_third_later = first * (later[two] + held[two] / 2) + second * (later[one] + held[one] / 2)
        if_third_held = first * (later[two] / 2 + held[two] / 3) + second * (later[one] / 2 + held[one] / 3)
        shows_third = later[one] * (later[two] + held[two] / 2) + held[one] * (later[two] / 2 + held[two] / 3)
        pair_passed, pair_other = later[one] * later[two], if_other[one] + if_other[two]
        for card in thirds:
            passed = pair_passed * later[card]
            gain = held[card] * (if_third_held + shows_third * (if_shown[card] - if_other[card]))
            gains[card] += (
                gain + later[card] * if_third_later + (reached[card] - passed) * (pair_other + if_other[card])
            )
            reached[card] = passed
    for card in thirds:
        gains[card] += reached[card] * (unanswered[one] + unanswered[two] + unanswered[card])


@kernel
def blocking(notes: np.ndarray, rivals: int, card: int) -> float:
    """The chance that some rival holds the card."""
    return 1 - notes[_LATER + rivals - 1, card]
