"""Ranking a population: Bradley-Terry ratings, and what to read instead where strength is no ladder."""

import itertools

import nashpy
import networkx
import numpy as np

from cluedo_agents.arena.intervals import TAIL, extra_deal_weights, mean_interval

Array = np.ndarray
_ELO = 400 / np.log(10)
_PRIOR_WINS = 0.5  # for each agent over each other, so that one that never wins has a finite rating
_FAINT_WINS = 1e-3  # the same for the bounds, which must leave room for an agent that hardly ever wins
_DRAWS = 400
_MAX_GROUPS = 2000
_MOST_CYCLES = 20
_MAX_STEP = 2.0  # of Newton's method, which overshoots where one side nearly always wins


def _fit(beats: Array, start: Array) -> Array:
    """The likeliest log-strengths, with mean 0, for each of a stack of matrices of who beat whom how often."""
    count = beats.shape[-1]
    meetings, wins = beats + beats.swapaxes(1, 2), beats.sum(axis=2)
    strengths = np.broadcast_to(start, wins.shape).copy()
    moving = np.arange(len(beats))
    for round_ in range(200):
        now = strengths[moving]
        odds = 1 / (1 + np.exp(now[:, None, :] - now[:, :, None]))
        expected = meetings[moving] * odds
        spread = expected * (1 - odds)
        # Adding 1 to every cell holds the mean, which the likelihood leaves free.
        curvature = np.eye(count) * spread.sum(axis=2)[..., None] - spread + 1
        step = np.linalg.solve(curvature, (wins[moving] - expected.sum(axis=2))[..., None])[..., 0]
        size = np.abs(step).max(axis=1)
        limit = _MAX_STEP / (1 + round_ / 10)  # it shrinks, so that no fit swings for ever
        strengths[moving] += step / np.maximum(size / limit, 1)[:, None]
        moving = moving[size > 1e-4]
        if not len(moving):
            break
    return strengths - strengths.mean(axis=1, keepdims=True)


def ratings(beats: Array) -> Array:
    """On the Elo scale, from how often the row's agent beat the column's."""
    count = len(beats)
    return _ELO * _fit((beats + _PRIOR_WINS * (1 - np.eye(count)))[None], np.zeros(count))[0]


def rating_intervals(beats_by_deal: Array, most_wins: float, most_losses: float) -> Array:
    """The bounds, by agent. On one deal an agent beats each other `most_wins` times at most, and likewise loses."""
    deals, count, _ = beats_by_deal.shape
    estimates, others = ratings(beats_by_deal.sum(axis=0)), 1 - np.eye(count)
    # Sums of neighbouring deals serve as well as the deals themselves, where those are very many.
    starts = np.arange(0, deals, -(-deals // _MAX_GROUPS))
    groups = np.array([part.sum(axis=0, dtype=float).ravel() for part in np.split(beats_by_deal, starts[1:])])
    weights = np.random.default_rng(0).exponential(size=(_DRAWS, len(groups)))
    drawn = (weights @ groups).reshape(_DRAWS, count, count) + _FAINT_WINS * others
    extra = extra_deal_weights(_DRAWS)[:, None] * others[:, None, :]
    bounds = np.empty((count, 2))
    for agent, estimate in enumerate(estimates):
        worst, best = drawn.copy(), drawn.copy()
        worst[:, :, agent] += most_losses * extra[agent]
        best[:, agent, :] += most_wins * extra[agent]
        low, high = (_ELO * _fit(beats, estimates / _ELO)[:, agent] for beats in (worst, best))
        bounds[agent] = min(np.quantile(low, TAIL), estimate), max(np.quantile(high, 1 - TAIL), estimate)
    return bounds


def sure_cycles(margins: Array) -> list[list[int]]:
    """Circles in which each agent beats the next. `margins` is by deal and two agents, from -1 to 1.

    The chance that any lead in any of them is false is 5% at most, since that is shared out over all ordered pairs.
    """
    count = margins.shape[1]
    leads = networkx.DiGraph(np.argwhere(margins.mean(axis=0) > 0).tolist())
    # The strict test takes many draws, so it is kept for leads that pass the usual one and lie on a cycle.
    for tail in (TAIL, 2 * TAIL / (count * (count - 1))):
        parts = map(leads.subgraph, networkx.strongly_connected_components(leads))
        on_cycles = [edge for part in parts for edge in part.edges]
        leads = networkx.DiGraph([(a, b) for a, b in on_cycles if mean_interval(margins[:, a, b], -1, 1, tail)[0] > 0])
    cycles = itertools.islice(networkx.chordless_cycles(leads), 100 * _MOST_CYCLES)
    from_least = (cycle[(start := cycle.index(min(cycle))) :] + cycle[:start] for cycle in cycles)
    return sorted(from_least, key=lambda cycle: (len(cycle), cycle))[:_MOST_CYCLES]


def nash_averages(margins: Array) -> tuple[Array, Array]:
    """The mixture of agents that none of them beats, and each one's margin against it, which is 0 at best.

    Unlike a rating, that margin does not change when an agent is entered twice.
    """
    weights = np.maximum(nashpy.Game(margins).linear_program()[0], 0)
    return weights.round(6) + 0.0, (margins @ weights).round(6) + 0.0
