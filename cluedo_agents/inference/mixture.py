"""Weighing worlds by strangers, each of whom may play any of the shipped styles."""

import numpy as np

from cluedo_agents.inference.likelihoods import Likelihoods
from cluedo_agents.inference.styles import Population
from cluedo_agents.inference.worlds import Worlds, effective_count
from cluedo_env.compiler import entry

Array = np.ndarray
_ENOUGH_WORLDS = 40


@entry
def _mix(
    likelihoods: Array, knowledge: Array, whole: Array, mixed: float, by_channel: Array, work: Array, out: Array
) -> None:
    styles = len(whole)
    for row in range(len(out)):
        work[:] = 1
        for number in knowledge[row]:
            for channel in range(len(work)):
                for style in range(styles):
                    work[channel, style] *= likelihoods[number, channel, style]
        moves = shows = 0.0
        for style in range(styles):
            moves += by_channel[1, style] * work[1, style]
            shows += by_channel[2, style] * work[2, style]
        for style in range(styles):
            in_one_style = whole[style] * work[1, style] * work[2, style]
            out[row, style] = work[0, style] * (in_one_style + mixed * by_channel[0, style] * moves * shows)


def _by_style(population: Population, likelihoods: Array, knowledge: Array) -> Array:
    """By [row, style of the questions], the prior times the likelihood that some seats all play that one way.

    `knowledge` is by [row, seat], and indexes `likelihoods`.
    """
    out = np.empty((len(knowledge), len(population.whole)))
    work = np.empty(likelihoods.shape[1:])
    _mix(likelihoods, knowledge, population.whole, population.mixed, population.by_channel, work, out)
    return out


class Strangers:
    """The strangers at a table, who may all play alike or each in its own way."""

    def __init__(self, population: Population, seats: dict[int, Likelihoods], worlds: Worlds) -> None:
        self._names = population.styles.names
        self._seats = seats
        stacked = np.concatenate([each.by_knowledge for each in seats.values()])
        starts = np.cumsum([0, *(len(each.by_knowledge) for each in seats.values())])
        knowledge = np.stack([each.knowledge for each in seats.values()], axis=1) + starts[:-1]
        alone = _by_style(population, stacked, np.arange(len(stacked))[:, None])
        self._alone = dict(zip(seats, np.split(alone, starts[1:-1]), strict=True))
        sums = alone @ np.ones(len(self._names))  # much faster than a sum along short rows
        self._sums = dict(zip(seats, np.split(sums, starts[1:-1]), strict=True))
        self._apart = (1 - population.alike) * np.prod([sums[column] for column in knowledge.T], axis=0)
        self._alike = _by_style(population, stacked, knowledge)
        self._alike_prior = population.alike
        self._total = self._apart + population.alike * (self._alike @ np.ones(len(self._names))) + 1e-300

        self.log_scale = sum(each.log_scale for each in seats.values())
        self.likelihoods = _temper(self._total, worlds, population)
        """By world, relative to play at random once `log_scale` is put back."""

    def styles(self, weights: Array) -> dict[int, dict[str, float]]:
        """By seat, the chance that it asks in each style, given the worlds' final weights, which sum to 1."""
        shares = weights / self._total
        alike = self._alike_prior * (shares @ self._alike)
        found = {}
        for seat, each in self._seats.items():
            alone = self._alone[seat]
            by_knowledge = np.bincount(each.knowledge, shares * self._apart, len(alone))
            chances = (by_knowledge / (self._sums[seat] + 1e-300)) @ alone + alike
            found[seat] = dict(zip(self._names, chances.tolist(), strict=True))
        return found


def _temper(likelihoods: Array, worlds: Worlds, population: Population) -> Array:
    """Flatten the likelihoods, since no style is exactly right. Their mean stays, for comparison with other models.

    In a sample, they are flattened further until the effective sample size is about 40.
    """
    logs = np.log(likelihoods / likelihoods.max() + 1e-300)
    power = population.power
    enough = 0 if worlds.exact else min(_ENOUGH_WORLDS, len(worlds) / 10)
    while power > 0.1 and effective_count(worlds.prior * np.exp(power * logs)) < enough:
        power *= 0.85
    tempered = np.exp(power * logs)
    prior = worlds.prior / worlds.prior.sum()
    return (prior @ likelihoods) * ((1 - population.doubt) * tempered / (prior @ tempered) + population.doubt)
