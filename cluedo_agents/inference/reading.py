"""`Reading`: what weighed worlds say of the cards, and the same from the notes of a real table."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.deals import envelopes_of, list_deals, marginals_of
from cluedo_agents.inference.rivals import Candidate
from cluedo_agents.inference.scripts import Suggestion, script_of_notes
from cluedo_agents.inference.styles import shipped_population
from cluedo_agents.inference.weighing import Weighed, steps_to_weigh, weigh_worlds
from cluedo_agents.inference.worlds import Worlds, effective_count
from cluedo_env.beliefs.given import Evidence
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN
from cluedo_env.variant.edition import Edition

Array = np.ndarray
DEALS = 20_000
SMOOTHING = 0.02

_TRUSTED_FROM = 2  # with so few effective worlds, a sample counts as much as the exact count
_NOTICEABLE = 0.05
_INFERENCES = {
    "holds": "{} probably holds it",
    "may_hold": "{} plays as if holding it",
    "found": "{} has probably found it elsewhere",
    "seeks": "{} has probably not found it either",
    "lacks": "{} probably does not hold it",
    "may_lack": "{} plays as if not holding it",
}


class Reason(NamedTuple):
    """Why reading has moved a card's chance of being in the envelope.

    Attributes:
        card: The card's number in `rules.cards`.
        seat: The rival whose chance of holding the card has moved most, the other way.
        times: How often that rival has named the card.
        counted: The card's chance of being in the envelope, by the exact count.
        read: The same after reading.
        inference: If the chance fell: `holds`, `may_hold`, or `found` (in the face-down row). If it rose: `seeks`,
            where the rival has named the card, or else `lacks`; or `may_lack`, if it still probably holds it.
        held: The chance that the rival holds the card, after reading.
    """

    card: int
    seat: int
    times: int
    counted: float
    read: float
    inference: str
    held: float

    def in_words(self, player: str) -> str:
        """Give the inference as an English clause, such as "Ben probably holds it"."""
        return _INFERENCES[self.inference].format(player)


class Reading:
    """Weights over some worlds, and a share for the exact count, which stands for what a sample has missed.

    Attributes:
        exact: True if every deal that fits was weighed, and false if they were sampled.
        rivals: By seat, the chance of each candidate after what it was seen to do. A stranger's chance is split
            among the shipped styles, by the way it asks.
        effective_deals: How many equally weighted worlds would be as precise.
    """

    def __init__(self, edition: Edition, worlds: Worlds, weighed: Weighed, counted: Array, named: Array) -> None:
        self.exact = worlds.exact
        self.rivals = weighed.rivals
        self.effective_deals = effective_count(weighed.weights)
        self._edition = edition
        self._deals = worlds.deals
        self._weights = weighed.weights
        self._counted = counted  # by [holder, card]
        self._named = named  # by [seat, card], how often
        self._counted_share = 0.0 if self.exact else _TRUSTED_FROM / (_TRUSTED_FROM + self.effective_deals)

    def _mixed(self, read: Array, counted: Array) -> Array:
        mixed = read + self._counted_share * (counted - read)
        return np.where(counted == 1, 1.0, mixed.clip(0, 1))  # what is certain stays so, whatever the rounding

    @cached_property
    def marginals(self) -> Array:
        """The chance of each card at each holder, by [holder, card]."""
        return self._mixed(marginals_of(self._edition, self._deals, self._weights), self._counted)

    def _envelopes(self, counted: Array) -> Array:
        """By [suspect, weapon, room], given the same from the exact count."""
        return self._mixed(envelopes_of(self._edition, self._deals, self._weights), counted)

    def reasons(self) -> list[Reason]:
        """Explain each card whose chance of being in the envelope has moved by 0.05 or more, most moved first."""
        moves = np.abs(self.marginals[ENVELOPE] - self._counted[ENVELOPE])
        return [self._reason(card) for card in np.argsort(-moves, kind="stable").tolist() if moves[card] >= _NOTICEABLE]

    def _reason(self, card: int) -> Reason:
        read = self.marginals[:, card]
        changes = read - self._counted[:, card]
        has_risen = changes[ENVELOPE] > 0
        seat = (min if has_risen else max)(self.rivals, key=lambda rival: changes[rival])
        times = int(self._named[seat, card])
        if has_risen and read[seat] >= 0.5:
            inference = "may_lack"
        elif has_risen:
            inference = "seeks" if times else "lacks"
        elif changes[FACE_DOWN] > changes[seat]:
            inference = "found"
        else:
            inference = "holds" if read[seat] >= 0.5 else "may_hold"
        counted = float(self._counted[ENVELOPE, card])
        return Reason(card, seat, times, counted, float(read[ENVELOPE]), inference, float(read[seat]))


def read_table(
    edition: Edition,
    evidences: Sequence[Evidence],
    suggestions: Sequence[Suggestion],
    players: int,
    me: int | None = None,
    on_board: bool = True,
) -> Reading:
    """Read strangers from notes. No deal may fit two of the evidences, and some deal must fit one."""
    rng = np.random.default_rng(0)
    deals, exact = list_deals(edition, [evidence.array for evidence in evidences], DEALS, rng)
    worlds = Worlds(deals, exact, DEALS, rng)
    script = script_of_notes(edition, evidences[0].array, suggestions, players, on_board)
    seats = {seat: [Candidate(None, 1.0, is_stranger=True)] for seat in range(players) if seat != me}
    worlds.play_out(script, steps_to_weigh(script, seats))
    weighed = weigh_worlds(script, worlds, seats, SMOOTHING, shipped_population())

    counts = [evidence.count() for evidence in evidences]
    counted = sum(each.by_holder for each in counts) / sum(each.total for each in counts)
    named = np.zeros((players, len(edition.cards)), int)
    for suggestion in suggestions:
        named[suggestion.asker, list(suggestion.cards)] += 1
    return Reading(edition, worlds, weighed, np.asarray(counted), named)
