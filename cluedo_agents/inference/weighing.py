"""The final weight of each world: the product, over the rivals, of the likelihood under their candidates."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from cluedo_agents.inference.choices import Script
from cluedo_agents.inference.likelihoods import Likelihoods, Scores, likelihoods_of, score
from cluedo_agents.inference.mixture import Strangers
from cluedo_agents.inference.rivals import Candidate
from cluedo_agents.inference.styles import Population, Styles
from cluedo_agents.inference.worlds import Worlds

Array = np.ndarray
Seats = Mapping[int, Sequence[Candidate]]

READ_STEPS = 300
"""The steps of a game that the shipped styles were fitted on. A game that lasts longer has stalled."""

_THREAD_POOLS = ThreadpoolController()
_THREAD_POOLS_LOCK = threading.Lock()


class Weighed(NamedTuple):
    weights: Array
    """By world. They sum to 1, unless no world is possible."""
    rivals: dict[int, dict[Any, float]]
    """By seat, the chance of each candidate, and of each style in place of a stranger."""


def steps_to_weigh(script: Script, seats: Seats) -> int:
    """Candidates that are compared must all explain the same decisions, so only strangers alone are cut short."""
    candidates = [candidate for each in seats.values() for candidate in each]
    knows_nobody = all(each.policy is None and each.styles is None for each in candidates)
    return min(len(script.steps), READ_STEPS) if knows_nobody else len(script.steps)


class _Reader:
    """Scores a script once for each set of styles, whichever seats then need it."""

    def __init__(self, script: Script, worlds: Worlds, seats: Seats, smoothing: float) -> None:
        steps = steps_to_weigh(script, seats)
        self._script = script._replace(tables=script.tables[:steps], steps=script.steps[:steps])
        self._worlds = worlds
        self._seats = sum(1 << seat for seat in seats)
        self._smoothing = smoothing
        self._scores: dict[Styles, Scores] = {}

    def likelihoods(self, seat: int, styles: Styles) -> Likelihoods:
        if styles not in self._scores:
            self._scores[styles] = score(self._script, self._seats, styles)
        return likelihoods_of(self._script, self._scores[styles], self._worlds, seat, self._smoothing)


def _weigh_candidates(
    reader: _Reader, worlds: Worlds, seat: int, candidates: Sequence[Candidate], population: Population
) -> tuple[Array, Strangers | None]:
    """By [world, candidate], the prior times the likelihood; and the stranger, if there is one among them."""
    columns = np.ones((len(worlds), len(candidates)))
    log_scales = np.zeros(len(candidates))
    stranger = None
    for number, candidate in enumerate(candidates):
        if candidate.policy is not None:
            columns[:, number] = worlds.likelihoods[seat][:, number]
            log_scales[number] = worlds.log_scales[seat]
            continue
        if candidate.is_stranger:
            stranger = stranger or Strangers(population, {seat: reader.likelihoods(seat, population.styles)}, worlds)
            columns[:, number] = stranger.likelihoods
            log_scales[number] = stranger.log_scale
        elif candidate.styles is not None:
            found = reader.likelihoods(seat, candidate.styles)
            columns[:, number] = found.by_knowledge.prod(axis=(1, 2), dtype=float)[found.knowledge]
            log_scales[number] = found.log_scale
        columns[:, number] *= candidate.prior
    log_scales[~columns.any(axis=0)] = log_scales.min()
    columns *= np.exp(log_scales - log_scales.max())
    return columns / (columns.max() or 1), stranger


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The matrices are small, so more threads take longer and double the CPU time."""
    # The limit is the whole process's. Without the lock, a second caller would restore the first one's limit.
    with _THREAD_POOLS_LOCK, _THREAD_POOLS.limit(limits=1, user_api="blas"):
        yield


@_one_blas_thread()
def weigh_worlds(script: Script, worlds: Worlds, seats: Seats, smoothing: float, population: Population) -> Weighed:
    """Weigh worlds whose shows are filled in, and whose known policies have been asked."""
    if not len(worlds):
        return Weighed(np.zeros(0), {seat: {each.name: each.prior for each in seats[seat]} for seat in seats})
    reader = _Reader(script, worlds, seats, smoothing)
    unknown = [seat for seat, candidates in seats.items() if len(candidates) == 1 and candidates[0].is_stranger]
    weights = worlds.prior.copy()
    if unknown:
        table = Strangers(population, {seat: reader.likelihoods(seat, population.styles) for seat in unknown}, worlds)
        weights *= table.likelihoods / table.likelihoods.max()
    others = {
        seat: _weigh_candidates(reader, worlds, seat, candidates, population)
        for seat, candidates in seats.items()
        if seat not in unknown
    }
    for columns, _ in others.values():
        weights *= columns.sum(axis=1)
    weights /= weights.sum() or 1

    rivals: dict[int, dict[Any, float]] = table.styles(weights) if unknown else {}
    for seat, (columns, stranger) in others.items():
        if weights.any():
            shares = columns * (weights / np.maximum(columns.sum(axis=1), 1e-300))[:, None]
        else:
            shares = np.tile([each.prior / len(worlds) for each in seats[seat]], (len(worlds), 1))
        chances: dict[Any, float] = defaultdict(float)
        for candidate, column in zip(seats[seat], shares.T, strict=True):
            if stranger and candidate.is_stranger:
                for name, chance in stranger.styles(column)[seat].items():
                    chances[name] += chance
            else:
                chances[candidate.name] += float(column.sum())
        rivals[seat] = dict(chances)
    return Weighed(weights, {seat: rivals[seat] for seat in seats})
