"""`Reading`: what weighed worlds say of the cards, and the same from the notes of a real table."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.inference.deals import envelopes_of, list_deals, marginals_of
from cluedo_agents.inference.strangers import Suggestion, built_in_styles, notes_of, style_likelihoods
from cluedo_agents.inference.worlds import Worlds
from cluedo_env.beliefs.given import Evidence
from cluedo_env.variant.cards import ENVELOPE
from cluedo_env.variant.edition import Edition

Array = np.ndarray
DEALS, SMOOTHING = 20_000, 0.02
UNREADABLE = "unreadable"
"""The candidate whose choices say nothing."""

_UNREADABLE_PRIOR = 0.25
_ALIKE = 0.3  # the chance that strangers at one table all play alike
_ENOUGH_WORLDS = 40
_TRUSTED_FROM = 2  # with so few effective worlds, a sample counts as much as the exact count
_NOTICEABLE = 0.05


class Reason(NamedTuple):
    """A card whose chance of being in the envelope has moved, with the rival who has named it most."""

    card: int
    seat: int
    times: int
    counted: float
    read: float


def effective_count(weights: Array) -> float:
    """How many equally weighted worlds would be as precise as these."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


class Reading:
    """Weights over some worlds, and a share for the exact count, which stands for what a sample has missed."""

    def __init__(
        self, edition: Edition, worlds: Worlds, weights: Array, counted: Array, suggestions: Sequence[Suggestion]
    ) -> None:
        self.exact = worlds.exact
        """True if every deal that fits was weighed, and false if they were sampled."""
        self.rivals: dict[int, dict[Any, float]] = {}
        """By seat, the weight of each candidate after what it was seen to do."""
        self.effective_deals = effective_count(weights / (weights.max(initial=0) or 1))
        self._edition, self._deals, self._counted, self._suggestions = edition, worlds.deals, counted, suggestions
        self._weights = weights / (weights.sum() or 1)
        self._counted_share = 0.0 if self.exact else _TRUSTED_FROM / (_TRUSTED_FROM + self.effective_deals)

    def _mixed(self, read: Array, counted: Array) -> Array:
        mixed = read + self._counted_share * (counted - read)
        return np.where(counted == 1, 1.0, mixed.clip(0, 1))  # what is certain stays so, whatever the rounding

    @cached_property
    def marginals(self) -> Array:
        """By [holder, card]."""
        return self._mixed(marginals_of(self._edition, self._deals, self._weights), self._counted)

    def mixed_envelopes(self, counted: Array) -> Array:
        """By [suspect, weapon, room], given the same from the exact count."""
        return self._mixed(envelopes_of(self._edition, self._deals, self._weights), counted)

    def reasons(self) -> list[Reason]:
        """The cards that reading has moved, most moved first."""
        counted, read, found = self._counted[ENVELOPE], self.marginals[ENVELOPE], []
        for card in np.argsort(-np.abs(read - counted), kind="stable").tolist():
            askers = Counter(
                each.asker for each in self._suggestions if card in each.cards and each.asker in self.rivals
            )
            if askers and abs(read[card] - counted[card]) >= _NOTICEABLE:
                found.append(Reason(card, *askers.most_common(1)[0], float(counted[card]), float(read[card])))
        return found


def stranger_names() -> list[str]:
    return [*built_in_styles().names, UNREADABLE]


def stranger_likelihoods(
    edition: Edition, notes: Array, worlds: Worlds, seat: int, players: int, smoothing: float
) -> Array:
    """By [world, name of `stranger_names`], the prior times the likelihood."""
    styles = built_in_styles()
    likelihoods = np.full((len(worlds), len(styles.prior) + 1), _UNREADABLE_PRIOR)
    found = style_likelihoods(edition, notes, worlds, seat, players, smoothing, styles)
    np.multiply(found, styles.prior * (1 - _UNREADABLE_PRIOR), out=likelihoods[:, :-1])
    return likelihoods


def weigh_strangers(worlds: Worlds, likelihoods: dict[int, Array]) -> tuple[Array, dict[int, dict[Any, float]]]:
    """The worlds' weights, and each seat's candidates', at a table of strangers alone."""
    prior = np.append(built_in_styles().prior * (1 - _UNREADABLE_PRIOR), _UNREADABLE_PRIOR)
    sums = {seat: each.sum(1) for seat, each in likelihoods.items()}
    apart, alike = (1 - _ALIKE) * np.prod(list(sums.values()), 0), _ALIKE * prior ** (1 - len(likelihoods))
    for each in likelihoods.values():
        alike = alike * each
    total = apart + alike.sum(1)
    weights = worlds.prior * (total / total.max()) ** (1 if worlds.exact else _temperature(worlds.prior, total))
    shares = weights / total / weights.sum()
    together = shares @ alike
    by_seat = {seat: (shares * apart / sums[seat]) @ each + together for seat, each in likelihoods.items()}
    return weights, {seat: dict(zip(stranger_names(), each.tolist(), strict=True)) for seat, each in by_seat.items()}


def _temperature(prior: Array, likelihoods: Array) -> float:
    """The power of the likelihoods that a sample can bear: a few lucky worlds must not take all the weight."""
    logs, power = np.log(likelihoods / likelihoods.max() + 1e-300), 1.0
    while power > 0.1 and effective_count(prior * np.exp(power * logs)) < min(_ENOUGH_WORLDS, len(prior) / 10):
        power *= 0.85
    return power


def read_table(
    edition: Edition,
    evidences: Sequence[Evidence],
    suggestions: Sequence[Suggestion],
    players: int,
    me: int | None = None,
    on_board: bool = True,
) -> Reading:
    """Read strangers from notes. No deal may fit two of the evidences, and some deal must fit one."""
    rng, counts = np.random.default_rng(0), [evidence.count() for evidence in evidences]
    worlds = Worlds(*list_deals(edition, [evidence.array for evidence in evidences], DEALS, rng), DEALS, rng)
    for suggestion in suggestions:
        for seat, card in suggestion.shown.items():
            options = worlds.deals[:, seat] & sum(1 << each for each in suggestion.cards)
            worlds.prior /= 1 if card is None else np.bitwise_count(options)
            worlds.add_show(worlds.branch(options) if card is None else card)
    notes = notes_of(suggestions, range(worlds.shows.shape[1]), on_board)
    rivals = [seat for seat in range(players) if seat != me]
    likelihoods = {seat: stranger_likelihoods(edition, notes, worlds, seat, players, SMOOTHING) for seat in rivals}
    weights, candidates = weigh_strangers(worlds, likelihoods)
    counted = sum(each.by_holder for each in counts) / sum(each.total for each in counts)
    reading = Reading(edition, worlds, weights, np.asarray(counted), suggestions)
    reading.rivals = candidates
    return reading
