"""`posterior`: a seat's beliefs when it also counts what its rivals chose to do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.inference.deals import evidence_of, fitting, list_deals
from cluedo_agents.inference.policies import Weighing, answer_all, weigh_steps
from cluedo_agents.inference.reading import DEALS, SMOOTHING
from cluedo_agents.inference.rivals import Rivals
from cluedo_agents.inference.scripts import script_of_view
from cluedo_agents.inference.styles import Population, shipped_population
from cluedo_agents.inference.weighing import steps_to_weigh, weigh_worlds
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import CluedoError, View, checks
from cluedo_env.errors import brief

MAX_DEALS = 1_000_000
QUICK_DEALS = 2000
"""Enough deals to play or to advise on. `detective` weighs so many."""

# Without smoothing most of a sample may be impossible. It is then drawn again, larger.
_FEW_WORLDS = 20
_LARGER = 4
_LARGEST = 320_000


class Observer:
    """One seat's posterior through one game. It keeps its worlds, so a known policy is asked about each decision once.

    In a hurry it thins out faint worlds, and so is seldom exact.
    """

    def __init__(
        self,
        rivals: Rivals,
        smoothing: float = SMOOTHING,
        deals: int = DEALS,
        hurry: bool = False,
        population: Population | None = None,
    ) -> None:
        self._rivals = rivals
        self._smoothing = checks.number(smoothing, "smoothing", 0, 1)
        self._most = checks.whole(deals, "deals", 1, MAX_DEALS)
        self._hurry = hurry
        self._population = population or shipped_population()
        self._worlds: Worlds | None = None
        self._steps = 0  # that the worlds have taken in
        self._past = b""

    def _new_worlds(self, view: View) -> Worlds:
        rng = np.random.default_rng(0)  # the same view always gives the same posterior
        deals, exact = list_deals(view.rules.card_set, [evidence_of(view)], self._most, rng)
        worlds = Worlds(deals, exact, self._most, rng)
        worlds.rows[:] = view.for_kernels()[0].owns["row"][0]
        return worlds

    def _catch_up(self, view: View) -> Worlds:
        """The worlds so far that fit the view, or else new ones."""
        arrays, history = view.for_kernels()
        setting = repr((view.seat, view.hand, view.face_up, view.characters, arrays.owns["row"].tolist()))
        past = setting.encode() + history.tobytes()
        is_same_game = past.startswith(self._past)
        self._past = past
        if (worlds := self._worlds) is not None and is_same_game:
            fits = fitting(view.rules.card_set, evidence_of(view), worlds.deals)
            weights = worlds.weights()
            # Worlds that were thinned out may be all that is left after a surprise.
            if worlds.exact or weights[fits].sum() > 0.002 * weights.sum():
                worlds.keep(np.flatnonzero(fits))
                if len(worlds):
                    return worlds
        worlds = self._worlds = self._new_worlds(view)
        self._steps = 0
        for seat, candidates in self._rivals.at(view).items():
            if any(each.policy is not None for each in candidates):
                worlds.follow(seat, [each.prior for each in candidates])
        return worlds

    def weigh(self, view: View) -> Weighing:
        """For `answer_all`. It starts afresh unless the view is the same seat's as before, later in the same game."""
        if not isinstance(view, View):
            raise CluedoError(f"a posterior is made from a View, such as game.view(seat), not {brief(view)}")
        seats = self._rivals.at(view)
        policies = {seat: [each.policy for each in candidates] for seat, candidates in seats.items()}
        asks_policies = any(policy is not None for each in policies.values() for policy in each)
        while True:
            worlds = self._catch_up(view) if asks_policies else self._new_worlds(view)
            script = script_of_view(view, worlds.deals[0])
            if asks_policies:
                yield from weigh_steps(view.rules, script, worlds, policies, self._smoothing, self._steps, self._hurry)
                self._steps = len(script.steps)
            else:
                worlds.play_out(script, steps_to_weigh(script, seats))
            weighed = weigh_worlds(script, worlds, seats, self._smoothing, self._population)
            if worlds.exact and not weighed.weights.any():
                raise CluedoError(
                    "these rivals would never have played so, whatever the deal; give a smoothing above 0"
                )
            if self._smoothing:  # nothing is then impossible, though it may be too unlikely for a float
                weighed.weights[:] += 1e-100
            belief = Posterior(view, worlds, weighed)
            if self._smoothing or belief.exact or belief.effective_deals > _FEW_WORLDS or self._most >= _LARGEST:
                return belief
            self._most *= _LARGER
            self._worlds = None


def posteriors(
    views: Sequence[View], rivals: Any = None, smoothing: float = SMOOTHING, *, deals: int = DEALS
) -> list[Posterior]:
    """Compute the `posterior` of each view. A network among the rivals is asked about many of them at once.

    Args:
        views: The views, which may be of different games and variants.
        rivals: As for `posterior`.
        smoothing: As for `posterior`.
        deals: As for `posterior`.

    Returns:
        A `Posterior` for each view, in order.
    """
    made = Rivals(rivals)
    views = list(views)
    at_a_time = max(MAX_DEALS // checks.whole(deals, "deals", 1, MAX_DEALS), 1)
    beliefs = []
    for start in range(0, len(views), at_a_time):
        beliefs += answer_all(
            [Observer(made, smoothing, deals).weigh(view) for view in views[start : start + at_a_time]]
        )
    return beliefs


def posterior(view: View, rivals: Any = None, smoothing: float = SMOOTHING, *, deals: int = DEALS) -> Posterior:
    """Compute a seat's beliefs, with each deal weighed by the chance that the rivals would have played as they did.

    The result follows from the view alone. It needs no torch unless a rival is a network.

    Args:
        view: What the seat knows.
        rivals: Who the rivals may be. `None`, the default, takes each for a stranger, who plays in one of the shipped
            styles. A `Policy`, live or by name (such as a folder from `cluedo clone`), is what every rival plays.
            A dict gives prior weights for several candidates, among which `None` is a stranger and `"unreadable"`
            a player at random. A list has one of these for each rival, from the seat's left.
        smoothing: The share of a rival's decisions that are taken to be random, 0.02 by default. With 0 and known
            policies, the result is Bayes' rule exactly.
        deals: The most deals to weigh: 20,000 by default, and at most 1,000,000. If more fit, so many are sampled.

    Returns:
        The `Posterior`. A deal that fits never has a chance of 0 in it, unless `smoothing` is 0.

    Raises:
        CluedoError: If a rival is no `Policy`, or without smoothing could not have played as it did.
    """
    return posteriors([view], rivals, smoothing, deals=deals)[0]
