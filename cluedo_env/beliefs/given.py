"""Counting the deals that fit evidence from outside the engine, such as notes from a real table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedo_env.beliefs.counting import EXACT_BELOW, count_deals, count_envelopes
from cluedo_env.beliefs.evidence import EVIDENCE
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import entry
from cluedo_env.rules.tallies import add_clause
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, KINDS, triple_in
from cluedo_env.variant.edition import Edition


class Counts(NamedTuple):
    """How many deals fit some evidence."""

    total: float
    by_holder: NDArray[np.float64]  # the deals with each card at each holder, by [holder, card]
    envelopes: NDArray[np.float64] | None  # the deals with each envelope, by [suspect, weapon, room]


def exact_if_possible(count: float) -> int | float:
    """Return a count as an int, unless it is too large to be known to the last digit."""
    return int(count) if count < EXACT_BELOW else count


def _mask(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


@entry
def _add_clause(card_sets: np.ndarray, evidences: np.ndarray, holder: int, three: int) -> None:
    add_clause(evidences[0], holder, triple_in(card_sets[0], three))


@entry
def _count(card_sets: np.ndarray, scratch: np.ndarray, with_envelopes: bool) -> float:
    if with_envelopes:
        count_envelopes(card_sets[0], scratch[0], False)
    return count_deals(card_sets[0], scratch[0])


class Evidence:
    """Facts about where the cards are, which are added one by one and then counted.

    Cards are numbers, and a holder is a seat, FACE_DOWN or ENVELOPE. The sizes must account for every card.
    """

    def __init__(self, edition: Edition, hand_sizes: Sequence[int], face_down: int, face_up: Sequence[int]) -> None:
        if sum(hand_sizes) + face_down + len(set(face_up)) + KINDS != len(edition.cards):
            raise ValueError("the hands, the row, the face-up cards and the envelope must add up to the edition")
        self._edition = edition
        self.array = np.zeros(1, EVIDENCE)
        self.array["face_up"] = _mask(face_up)
        self.array["size"][0, : len(hand_sizes)] = hand_sizes
        self.array["size"][0, [FACE_DOWN, ENVELOPE]] = face_down, KINDS

    def has(self, holder: int, cards: Iterable[int]) -> None:
        """Note that a holder has all of these cards."""
        self.array["has"][0, holder] |= _mask(cards)

    def lacks(self, holder: int, cards: Iterable[int]) -> None:
        """Note that a holder has none of these cards."""
        self.array["lacks"][0, holder] |= _mask(cards)

    def holds_one_of(self, holder: int, three: Iterable[int]) -> None:
        """Note that a seat holds at least one of a suspect, a weapon and a room.

        For the envelope it notes a wrong accusation instead: the envelope is not these three.
        """
        _add_clause(self._edition.array, self.array, holder, _mask(self._edition.one_of_each(three, "a clause")))

    def count(self, with_envelopes: bool = False) -> Counts:
        """Count the deals that fit, and also those with each whole envelope if `with_envelopes`."""
        scratch = thread_scratch()
        shape = self._edition.shape
        scratch["evidence"] = self.array
        total = _count(self._edition.array, scratch, with_envelopes)
        by_holder = scratch["counts"][0, :, : sum(shape)].copy()
        envelopes = None
        if with_envelopes:
            envelopes = scratch["envelopes"][0, : np.prod(shape)].reshape(shape).copy()
        return Counts(total, by_holder, envelopes)
