"""Ranking a population: Bradley-Terry ratings, and cycles and Nash averages for agents that no order fits."""

import itertools

import nashpy
import networkx
import numpy as np

from cluedo_agents.arena.intervals import TAIL, extra_deal_weights, mean_interval

Array = np.ndarray
_ELO = 400 / np.log(10)
_PRIOR_WINS = 0.5  # for each agent over each other, so that one that never wins has a finite rating
_FAINT_WINS = 1e-3  # the same for the bounds, which must leave room for an agent that hardly ever wins
FAR_APART = 600
"""A gap in Elo points at which the weaker side wins 1 in 33. Such rare wins measure the gap poorly."""
_DRAWS = 400
_MAX_GROUPS = 2000
_MOST_CYCLES = 20
_MAX_STEP = 2.0  # of Newton's method, which overshoots where one side nearly always wins


def _fit(beats: Array, start: Array) -> Array:
    """The likeliest log-strengths, with mean 0, for each of a stack of matrices of who beat whom how often."""
    count = beats.shape[-1]
    meetings = beats + beats.swapaxes(1, 2)
    wins = beats.sum(axis=2)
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


def anchors(rated: Array) -> Array:
    """Say, by agent, which ratings have a mean of 0. Usually all do.

    The rating of an agent that hardly ever wins is very uncertain, and in the mean it would pass that on to all the
    others. So the ranking is cut at each gap of over FAR_APART, and the highest group of two or more is taken.
    """
    ranked = np.argsort(-rated)
    cuts = np.flatnonzero(-np.diff(rated[ranked]) > FAR_APART) + 1
    group = next((group for group in np.split(ranked, cuts) if len(group) > 1), ranked)
    return np.isin(np.arange(len(rated)), group)


def ratings(beats: Array) -> Array:
    """Fit ratings on the Elo scale, from how often the row's agent beat the column's. The `anchors` have mean 0."""
    count = len(beats)
    rated = _ELO * _fit((beats + _PRIOR_WINS * (1 - np.eye(count)))[None], np.zeros(count))[0]
    return rated - rated[anchors(rated)].mean()


def rating_intervals(beats_by_deal: Array, most_wins: float, most_losses: float) -> Array:
    """Compute the 95% bounds of each agent's rating, by a Bayesian bootstrap over deals.

    Args:
        beats_by_deal: How often the row's agent beat the column's, with shape (deals, agents, agents).
        most_wins: How often an agent can beat each other agent on one deal, at most.
        most_losses: How often it can lose to each, at most.

    Returns:
        The lower and upper bounds, with shape (agents, 2).
    """
    deals, count, _ = beats_by_deal.shape
    estimates = ratings(beats_by_deal.sum(axis=0))
    is_anchor = anchors(estimates)
    others = 1 - np.eye(count)

    def refit(beats: Array, agent: int) -> Array:
        strengths = _fit(beats, estimates / _ELO)
        return _ELO * (strengths[:, agent] - strengths[:, is_anchor].mean(axis=1))

    # Sums of neighbouring deals serve as well as the deals themselves, where those are very many.
    starts = np.arange(0, deals, -(-deals // _MAX_GROUPS))
    groups = np.array([part.sum(axis=0, dtype=float).ravel() for part in np.split(beats_by_deal, starts[1:])])
    weights = np.random.default_rng(0).exponential(size=(_DRAWS, len(groups)))
    drawn = (weights @ groups).reshape(_DRAWS, count, count) + _FAINT_WINS * others
    extra = extra_deal_weights(_DRAWS)[:, None] * others[:, None, :]
    bounds = np.empty((count, 2))
    for agent, estimate in enumerate(estimates):
        worst = drawn.copy()
        worst[:, :, agent] += most_losses * extra[agent]
        bounds[agent, 0] = min(np.quantile(refit(worst, agent), TAIL), estimate)
        best = drawn.copy()
        best[:, agent, :] += most_wins * extra[agent]
        bounds[agent, 1] = max(np.quantile(refit(best, agent), 1 - TAIL), estimate)
    return bounds


def sure_cycles(margins: Array) -> list[list[int]]:
    """Find cycles in which each agent beats the next. `margins` is by deal and two agents, from -1 to 1.

    The chance that any lead in any of them is false is 5% at most, by a Bonferroni correction over all pairs.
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
