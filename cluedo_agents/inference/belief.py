"""`Posterior`: weighed worlds, asked the same questions as a view's own beliefs."""

import copy
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from cluedo_agents.inference.reading import Reading
from cluedo_agents.inference.scripts import begin_again
from cluedo_agents.inference.weighing import Weighed
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import Deal, Game, View, checks
from cluedo_env.beliefs.infostate import InfoStateArrays
from cluedo_env.compiler import entry
from cluedo_env.game.knowledge import Randomness
from cluedo_env.rules.history import STEP, UNSEEN_SHOW, play
from cluedo_env.rules.state import STATE
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, HOLDERS, NOBODY, members

Array = np.ndarray


@entry
def _replay(arrays: InfoStateArrays, history: Array, worlds: tuple, states: Array, written: Array) -> None:
    """Play a seat's history in each of some worlds."""
    deals, rows, shows = worlds
    variant = arrays.variants[0]
    first = variant.first_action
    for index in range(len(deals)):
        begin_again(variant, arrays.tables[0], deals[index], rows[index], arrays.scratch[0], states[index])
        shown = 0
        for step in history:
            action = int(step.action)
            if action == UNSEEN_SHOW or first.show <= action < first.peek:
                action = first.show + shows[shown, index]
                shown += 1
            play(variant, states[index], written[index], action, step.result)


class Posterior(Reading):
    """A seat's beliefs, with each deal weighed by the rivals' play. `posterior` makes one.

    It answers the same questions as a `View`'s own beliefs. What is certain there is certain here.

    Attributes:
        view: The view that it follows from.
    """

    def __init__(self, view: View, worlds: Worlds, weighed: Weighed) -> None:
        counted = np.zeros((HOLDERS, len(view.rules.cards)))
        by_holder = view.probabilities()
        counted[: view.rules.players] = [by_holder[seat] for seat in range(view.rules.players)]
        counted[FACE_DOWN] = by_holder["face_down"]
        counted[ENVELOPE] = by_holder["envelope"]
        named = view.for_kernels()[0].tables["named"][0]
        super().__init__(view.rules.card_set, worlds, weighed, counted, named)
        self.view = view
        self._worlds = copy.copy(worlds)

    def probability(self, card: str | int, holder: int | str) -> float:
        """Give the chance that a seat, `envelope`, `face_up` or `face_down` has the card."""
        counted = self.view.probability(card, holder)  # which checks both
        number = self.view.rules.card_set.card_number(card)
        return counted if counted in (0, 1) else float(self.marginals[_row_of(holder), number])

    def probabilities(self) -> dict[int | str, NDArray[np.float64]]:
        """Give the same for every holder at once, in the order of `rules.cards`."""
        counted = self.view.probabilities()
        return counted | {holder: self.marginals[_row_of(holder)].copy() for holder in counted if holder != "face_up"}

    @cached_property
    def _whole_envelopes(self) -> Array:
        return self._envelopes(self.view.envelopes())

    def envelopes(self) -> NDArray[np.float64]:
        """Give the chance of each whole envelope, by [suspect, weapon, room]."""
        return self._whole_envelopes.copy()

    def sample_deal(self, rng: Randomness = None) -> Deal:
        """Draw a deal by its weight. `rng` is a generator or a seed."""
        return self.sample_game(rng).deal

    def sample_game(self, rng: Randomness = None) -> Game:
        """Draw a whole game on such a deal, in which the rivals know what they then would."""
        states, histories = self.sample_worlds(1, np.random.default_rng(rng))
        return Game.from_state(self.view.rules, states, histories[0])

    def sample_worlds(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw the states and histories of so many such games, each with dice of its own to come."""
        from_count = rng.binomial(count, self._counted_share)
        weighed = count - from_count
        sums = self._weights.cumsum()
        # Evenly spaced draws have less noise than independent ones.
        positions = (np.arange(weighed) + rng.random()) / max(weighed, 1) * sums[-1:].sum()
        indices = np.searchsorted(sums, positions, "right")
        deals = self._worlds.deals[indices]
        rows = self._worlds.rows[indices]
        for row, cards in zip(rows, deals[:, FACE_DOWN], strict=True):
            if cards:
                unplaced = rng.permutation([card for card in members(cards) if card not in row])
                row[np.flatnonzero(row == NOBODY)[: len(unplaced)]] = unplaced

        arrays, history = self.view.for_kernels()
        states = np.zeros(count, STATE)
        states["seed"] = rng.integers(1 << 62, size=count)
        histories = np.zeros((count, len(history)), STEP)
        _replay(arrays, history, (deals, rows, self._worlds.shows(indices)), states, histories)
        for index in range(weighed, count):
            states[index : index + 1], histories[index] = self.view.sample_world(rng)
        return states, histories


def _row_of(holder: int | str) -> int:
    if isinstance(holder, Integral):
        return int(holder)
    return ENVELOPE if checks.word(holder) == "envelope" else FACE_DOWN
