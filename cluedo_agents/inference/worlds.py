"""`Worlds`: a weighted list of all that may have happened out of one seat's sight."""

import numpy as np

from cluedo_env.variant.cards import MAX_ROW, NOBODY

Array = np.ndarray
_GROWTH = 4  # how many times the list may outgrow the deals that were asked for, by branching
_FAINT = 2e-5  # of the weight


class Worlds:
    """A world is a deal, with the order of its face-down row and the card of every show, as far as those matter yet.

    Likelihoods are kept apart from `prior`, by rival and candidate, and are relative to play at random. A rival's play
    depends only on what that rival knows, so a world's weight is a product over the rivals.
    """

    def __init__(self, deals: Array, exact: bool, most: int, rng: np.random.Generator) -> None:
        self.exact, self._most, self._rng = exact, most, rng
        self.deals = deals
        self.rows: Array = np.full((len(deals), MAX_ROW), NOBODY, np.int8)
        self.shows: Array = np.zeros((len(deals), 0), np.int8)
        self.prior: Array = np.ones(len(deals))
        self.likelihoods: dict[int, Array] = {}
        """By seat, an array by [world, candidate], into which the candidates' prior weights are multiplied."""
        self.knowledge: dict[int, Array] = {}
        """By seat, a number for each world that is the same wherever the seat knows the same."""

    def __len__(self) -> int:
        return len(self.deals)

    def weights(self) -> Array:
        weights = self.prior.copy()
        for likelihood in self.likelihoods.values():
            weights *= likelihood.sum(1)
        return weights

    def keep(self, indices: Array) -> None:
        """An index may come several times."""
        self.deals, self.rows, self.shows, self.prior = (
            each.take(indices, 0) for each in (self.deals, self.rows, self.shows, self.prior)
        )
        for by_seat in (self.likelihoods, self.knowledge):
            by_seat.update({seat: values.take(indices, 0) for seat, values in by_seat.items()})

    def branch(self, options: Array) -> Array:
        """Split each world evenly among its options, a mask of cards, and return the card of each new world.

        A world with no option goes. Where the list would grow too long, each world draws one option.
        """
        counts, options = np.bitwise_count(options).astype(np.int64), options.copy()
        if counts.sum() <= self._most * (_GROWTH if self.exact else 1):
            self.prior /= np.maximum(counts, 1)
            parents = np.repeat(np.arange(len(self)), counts)
            skipped = np.arange(len(parents)) - (counts.cumsum() - counts)[parents]
        else:
            self.exact, parents = False, np.flatnonzero(counts)
            skipped = (self._rng.random(len(parents)) * counts[parents]).astype(np.int64)
        if not (len(parents) == len(self) and counts.all()):
            self.keep(parents)
            options = options[parents]
        for number in range(skipped.max(initial=0)):
            options &= options - (skipped > number)
        return np.bitwise_count((options & -options) - 1).astype(np.int8)

    def add_show(self, cards: Array | int) -> None:
        self.shows = np.column_stack([self.shows, np.broadcast_to(np.int8(cards), len(self))])

    def tell(self, seat: int, cards: Array) -> None:
        """The seat learns which of these cards it is."""
        if seat in self.knowledge:
            self.knowledge[seat] = np.unique(self.knowledge[seat] * 32 + cards, return_inverse=True)[1]

    def thin(self, may_sample: bool) -> None:
        """Drop the impossible worlds. If it may sample, keep only a few of the faint ones, which stand for the rest."""
        weights = self.weights()
        may_sample &= bool(weights.any())
        chances = np.minimum(weights / (_FAINT * weights.sum()), 1) if may_sample else weights > 0
        if chances.sum() < 0.9 * len(self):
            kept = np.flatnonzero(self._rng.random(len(self)) < chances)
            self.keep(kept)
            self.prior /= chances[kept]
            self.exact &= not may_sample
