"""The decisions that cost a player most, by the chances to win that `sleuth`'s search gives each action.

The search is noisy, and the largest of many noisy differences is too large. So a first pass only picks the suspects.
Each is then measured afresh, several times, and kept if its cost stands clear of the spread between those times.
"""

from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.registry import make_agent
from cluedo_env import CluedoError, Game, View

JUDGE = "sleuth:search=128"
MAX_DECISIONS, MAX_SUSPECTS, MAX_REGRETS = 40, 6, 3
_REPEATS, _T_95 = 5, 2.776  # Student's t, for one degree of freedom fewer than the repeats
_LEAST_COST = 0.02
_UNJUDGED = ("show", "peek")  # what they give away or gain lies beyond the round that the search plays out
MAX_SEARCHES = MAX_DECISIONS + MAX_SUSPECTS * _REPEATS


class Regret(NamedTuple):
    step: int
    seat: int
    chosen: int
    better: int
    cost: float
    """In the chance to win."""
    margin: float
    """Half of the 95% interval. It covers the search's noise, and not the errors of its judgement."""


class Review(NamedTuple):
    judged: int
    """So many of the latest decisions were looked at."""
    regrets: list[Regret]


def can_review() -> bool:
    return find_spec("torch") is not None


def _decisions(positions: Iterable[Game], actions: list[int], seat: int | None) -> list[tuple[int, View, int]]:
    """The latest that had a choice: the seat's, or everybody's."""
    found: list[tuple[int, View, int]] = []
    for step, (game, action) in enumerate(zip(positions, actions, strict=False)):
        is_open = len(game.legal_actions()) > 1 and game.rules.action_table[action].kind not in _UNJUDGED
        if is_open and game.to_move is not None and seat in (None, game.to_move):
            found = [*found[1 - MAX_DECISIONS :], (step, game.view(game.to_move), action)]
    return found


def review(
    positions: Iterable[Game], actions: list[int], seat: int | None, on_search: Callable[[int], None] = lambda _: None
) -> Review:
    """Each decision is judged from its maker's view alone. The same game gives the same review."""
    decisions, rng, searches = _decisions(positions, actions, seat), np.random.default_rng(0), iter(range(MAX_SEARCHES))
    judge: Any = make_agent(JUDGE) if decisions else None

    def values(view: View, *wanted: int) -> dict[int, float]:
        on_search(next(searches))
        return judge.action_values(view, wanted, rng)

    suspects, judged = [], 0
    for step, view, chosen in decisions:
        try:
            found = values(view, chosen)
        except CluedoError:  # past the limit of what can be counted
            continue
        better, judged = max(found, key=found.__getitem__), judged + 1
        if found[better] - found[chosen] >= _LEAST_COST:
            suspects.append((found[better] - found[chosen], step, view, chosen, better))

    regrets = []
    for _, step, view, chosen, better in sorted(suspects, key=lambda each: -each[0])[:MAX_SUSPECTS]:
        costs = [found[better] - found[chosen] for found in (values(view, chosen, better) for _ in range(_REPEATS))]
        cost, margin = float(np.mean(costs)), float(_T_95 * np.std(costs, ddof=1) / np.sqrt(_REPEATS))
        if cost >= _LEAST_COST and cost > margin:
            regrets.append(Regret(step, view.seat, chosen, better, cost, margin))
    return Review(judged, sorted(regrets, key=lambda each: -each.cost)[:MAX_REGRETS])
