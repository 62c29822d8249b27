"""`Posterior`: weighed worlds, asked the same questions as a view's own beliefs."""

import copy
from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from cluedo_agents.inference.policies import replay
from cluedo_agents.inference.reading import (
    Reading,
)
from cluedo_agents.inference.strangers import Suggestion
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import Deal, Game, View, checks
from cluedo_env.game.knowledge import Randomness
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, HOLDERS, NOBODY, members

Array = np.ndarray


class Posterior(Reading):
    """The same questions as a `View`'s beliefs answer, with each deal weighed by the rivals' play."""

    def __init__(self, view: View, worlds: Worlds, weights: Array, suggestions: Sequence[Suggestion]) -> None:
        counted, by_holder = np.zeros((HOLDERS, len(view.rules.cards))), view.probabilities()
        for holder in (*range(view.rules.players), "face_down", "envelope"):
            counted[_row_of(holder)] = by_holder[holder]
        super().__init__(view.rules.card_set, worlds, weights, counted, suggestions)
        self.view, self._worlds = view, copy.copy(worlds)

    def probability(self, card: str | int, holder: int | str) -> float:
        """The chance that a seat, `envelope`, `face_up` or `face_down` has the card."""
        counted = self.view.probability(card, holder)  # which checks both
        number = self.view.rules.card_set.card_number(card)
        return counted if counted in (0, 1) else float(self.marginals[_row_of(holder), number])

    def probabilities(self) -> dict[int | str, NDArray[np.float64]]:
        """The same for every holder at once, in the order of `rules.cards`."""
        counted = self.view.probabilities()
        return counted | {holder: self.marginals[_row_of(holder)].copy() for holder in counted if holder != "face_up"}

    def envelopes(self) -> NDArray[np.float64]:
        """The chance of each whole envelope, by suspect, weapon and room."""
        return self.mixed_envelopes(self.view.envelopes())

    def sample_deal(self, rng: Randomness = None) -> Deal:
        return self.sample_game(rng).deal

    def sample_game(self, rng: Randomness = None) -> Game:
        """A whole game on a deal drawn by its weight, in which the rivals know what they then would."""
        states, histories = self.sample_worlds(1, np.random.default_rng(rng))
        return Game.from_state(self.view.rules, states, histories[0])

    def sample_worlds(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The states and histories of so many such games, each with dice of its own to come."""
        counted = rng.binomial(count, self._counted_share)
        sums, drawn = self._weights.cumsum(), copy.copy(self._worlds)
        # Evenly spaced draws have less noise than independent ones.
        indices = np.searchsorted(
            sums, (np.arange(count - counted) + rng.random()) / max(count - counted, 1) * sums[-1:].sum(), "right"
        )
        drawn.likelihoods, drawn.knowledge = {}, {}
        drawn.keep(indices)
        for row, cards in zip(drawn.rows, drawn.deals[:, FACE_DOWN], strict=True):
            unplaced = rng.permutation([card for card in members(cards) if card not in row])
            row[np.flatnonzero(row == NOBODY)[: len(unplaced)]] = unplaced
        steps, seeds = len(self.view.for_kernels()[1]), rng.integers(1 << 62, size=len(drawn))
        parts = [replay(self.view, drawn, np.arange(len(drawn)), steps, seeds)]
        parts += [(states, history[None]) for states, history in (self.view.sample_world(rng) for _ in range(counted))]
        return np.concatenate([states for states, _ in parts]), np.concatenate([history for _, history in parts])


def _row_of(holder: int | str) -> int:
    return int(holder) if isinstance(holder, Integral) else ENVELOPE if checks.word(holder) == "envelope" else FACE_DOWN
