"""How much a question is expected to tell about the envelope.

The cards' places are taken as independent, with the given odds. The gain is the expected Kullback-Leibler
divergence of the three cards' envelope odds, in nats, over who answers and with which card.
"""

import math

import numpy as np

from cluedo_agents.players.heuristics.notes import NOTES
from cluedo_env.compiler import Record, entry, kernel
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, ROOM, triple_of
from cluedo_env.variant.edition import Edition

_SURE = 1e-6


@kernel
def _divergence(before: float, after: float) -> float:
    gain = after * math.log(after / before)
    return gain + (1 - after) * math.log((1 - after) / (1 - before)) if after < 1 - _SURE else gain


@kernel
def prepare(cards: Record, players: int, asker: int, peeks_left: int, notes: Record) -> None:
    """Work out, card by card, the terms that `note_gains` combines."""
    peek = 0.0
    for card in range(cards.count):
        odds, later = notes.marginals[ENVELOPE, card], 1.0
        is_open = _SURE < odds < 1 - _SURE
        seat = asker
        for rival in range(players - 1):
            seat = seat + 1 if seat + 1 < players else 0
            held = notes.marginals[seat, card]
            later = max(later - held, 0.0)
            notes.held[rival, card], notes.later[rival, card] = held, later
            # A second-order estimate is close enough for so small a change, and saves two logarithms.
            change = odds / (later + held / 2) - odds if is_open else 0.0
            notes.if_other[rival, card] = change * change / (2 * odds * (1 - odds)) if is_open else 0.0
        notes.if_shown[card] = notes.if_unanswered[card] = 0.0
        if is_open:
            notes.if_shown[card] = -math.log(1 - odds)
            notes.if_unanswered[card] = _divergence(odds, odds / (odds + notes.marginals[FACE_DOWN, card]))
        notes.alone[card] = (1 - later) * notes.if_shown[card] + later * notes.if_unanswered[card]
        peek += notes.marginals[FACE_DOWN, card] * notes.if_shown[card]
    # An unanswered question also earns a peek. Every question has one room, so the rooms carry its worth.
    for card in range(cards.first_room, cards.count if peek else 0):
        notes.if_unanswered[card] += peek / peeks_left


@kernel
def note_gains(cards: Record, notes: Record, rivals: int, one: int, two: int, kind: int) -> None:
    """Fill `notes.gain` for the questions that name two given cards and any card of a third kind."""
    thirds = range(np.uint64(cards.kind_start[kind]), np.uint64(cards.kind_start[kind + 1]))  # unsigned, for speed
    gains, if_shown, unanswered = notes.gain, notes.if_shown, notes.if_unanswered
    reached = notes.unanswered_yet
    for card in thirds:
        gains[card], reached[card] = 0.0, 1.0
    for rival in range(rivals):
        held, later, if_other = notes.held[rival], notes.later[rival], notes.if_other[rival]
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
def blocking(notes: Record, rivals: int, card: int) -> float:
    """The chance that some rival holds the card."""
    return 1 - notes.later[rivals - 1, card]


@entry
def _rate_questions(card_sets: np.ndarray, players: int, asker: int, peeks_left: int, notes: np.ndarray) -> None:
    cards, noted = card_sets[0], notes[0]
    prepare(cards, players, asker, peeks_left, noted)
    for suspect in range(cards.suspects):
        for weapon in range(cards.first_weapon, cards.first_room):
            note_gains(cards, noted, players - 1, suspect, weapon, ROOM)
            for room in range(cards.first_room, cards.count):
                noted.question_worth[triple_of(cards, suspect, weapon, room)] = noted.gain[room]


def question_gains(edition: Edition, odds: np.ndarray, players: int, asker: int, peeks_left: int) -> np.ndarray:
    """The gain of every question by [suspect, weapon, room], given odds by [holder, card]."""
    notes = np.zeros(1, NOTES)
    notes["marginals"][0, :, : len(edition.cards)] = odds
    _rate_questions(edition.array, players, asker, max(peeks_left, 1), notes)
    return notes["question_worth"][0, : math.prod(edition.shape)].reshape(edition.shape)
