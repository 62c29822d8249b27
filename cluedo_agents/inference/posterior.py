"""`posterior`: a seat's beliefs when it also counts what its rivals chose to do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.inference.deals import evidence_of, fitting, list_deals
from cluedo_agents.inference.policies import Weighing, answer_all, weigh_steps
from cluedo_agents.inference.reading import (
    DEALS,
    SMOOTHING,
    stranger_likelihoods,
    stranger_names,
    weigh_strangers,
)
from cluedo_agents.inference.rivals import Rivals, is_stranger
from cluedo_agents.inference.strangers import notes_of, suggestions_in
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import CluedoError, View, checks
from cluedo_env.errors import brief

Array = np.ndarray
MAX_DEALS = 1_000_000
_FEW_WORLDS = 20  # without smoothing most of a sample may be impossible, and it is then drawn again, larger
_LARGER, _LARGEST = 4, 320_000


class Observer:
    """One seat's posterior through one game. It keeps its worlds, so each of the rivals' decisions is weighed once.

    In a hurry it thins out faint worlds, and so is seldom exact.
    """

    def __init__(self, rivals: Rivals, smoothing: float = SMOOTHING, deals: int = DEALS, hurry: bool = False) -> None:
        self._rivals, self._hurry = rivals, hurry
        self._smoothing = checks.number(smoothing, "smoothing", 0, 1)
        self._most = checks.whole(deals, "deals", 1, MAX_DEALS)
        self._worlds: Worlds | None = None
        self._steps, self._row, self._past = 0, b"", b""

    def _catch_up(self, view: View) -> Worlds:
        """The worlds so far that fit the view, or else new ones."""
        arrays, evidence, edition = view.for_kernels()[0], evidence_of(view), view.rules.card_set
        row = arrays.owns["row"][0]
        past = repr((view.seat, view.hand, view.face_up, view.characters)).encode() + view.for_kernels()[1].tobytes()
        is_same_game, self._past = past.startswith(self._past), past
        if (worlds := self._worlds) is not None and is_same_game and row.tobytes() == self._row:
            fits, weights = fitting(edition, evidence, worlds.deals), worlds.weights()
            # Worlds that were thinned out may be all that is left after a surprise.
            if worlds.exact or weights[fits].sum() > 0.002 * weights.sum():
                worlds.keep(np.flatnonzero(fits))
                return worlds
        rng = np.random.default_rng(0)  # the same view always gives the same posterior
        worlds = self._worlds = Worlds(*list_deals(edition, [evidence], self._most, rng), self._most, rng)
        worlds.rows[:], self._steps, self._row = row, 0, row.tobytes()
        for seat, (candidates, policies) in self._rivals.at(view).items():
            if any(policy is not None for policy in policies):
                worlds.likelihoods[seat] = np.tile([weight for _, weight in candidates], (len(worlds), 1))
                worlds.knowledge[seat] = np.unique(worlds.deals[:, seat], return_inverse=True)[1]
        return worlds

    def weigh(self, view: View) -> Weighing:
        """For `answer_all`. It starts afresh unless the view is the same seat's as before, later in the same game."""
        if not isinstance(view, View):
            raise CluedoError(f"a posterior is made from a View, such as game.view(seat), not {brief(view)}")
        policies = {seat: each for seat, (_, each) in self._rivals.at(view).items()}
        while True:
            worlds = self._catch_up(view)
            yield from weigh_steps(view, worlds, policies, self._smoothing, self._steps, self._hurry)
            self._steps = len(view.for_kernels()[1])
            belief = self._conclude(view, worlds)
            if self._smoothing or belief.exact or belief.effective_deals > _FEW_WORLDS or self._most >= _LARGEST:
                return belief
            self._most, self._worlds = self._most * _LARGER, None

    def _conclude(self, view: View, worlds: Worlds) -> Posterior:
        seats, rules = self._rivals.at(view), view.rules
        suggestions, columns = suggestions_in(view)
        notes = notes_of(suggestions, columns, rules.floor_plan is not None)
        likelihoods, names, all_strangers = {}, dict[int, list[Any]](), True
        for seat, (candidates, _) in seats.items():
            known = worlds.likelihoods.get(seat, np.array([[weight for _, weight in candidates]]))
            parts, names[seat] = [], []
            for (key, _), column in zip(
                candidates, np.broadcast_to(known, (len(worlds), len(candidates))).T, strict=True
            ):
                if is_stranger(key):
                    styles = stranger_likelihoods(rules.card_set, notes, worlds, seat, rules.players, self._smoothing)
                    parts.append(styles if len(candidates) == 1 else styles * column[:, None])
                    names[seat] += stranger_names()
                else:
                    parts.append(column[:, None])
                    names[seat].append(key if key.__hash__ else repr(key))
            likelihoods[seat] = np.hstack(parts) if len(parts) > 1 else parts[0]
            all_strangers &= len(candidates) == 1 and len(names[seat]) > 1
        weights, rivals = (
            weigh_strangers(worlds, likelihoods) if all_strangers else _weigh_apart(worlds, likelihoods, names)
        )
        if worlds.exact and not weights.any():
            raise CluedoError("these rivals would never have played so, whatever the deal; give a smoothing above 0")
        # With smoothing nothing is impossible, though it may be too unlikely for a float.
        belief = Posterior(view, worlds, weights + 1e-100 * weights.max(initial=0) * bool(self._smoothing), suggestions)
        belief.rivals = rivals
        return belief


def _weigh_apart(
    worlds: Worlds, likelihoods: dict[int, Array], names: dict[int, list[Any]]
) -> tuple[Array, dict[int, dict[Any, float]]]:
    sums = {seat: each.sum(1) for seat, each in likelihoods.items()}
    weights, rivals = worlds.prior * np.prod(list(sums.values()), 0), {}
    for seat, each in likelihoods.items():
        shares = (weights / np.maximum(sums[seat], 1e-300)) @ each if weights.any() else np.ones(each.shape[1])
        rivals[seat] = dict.fromkeys(names[seat], 0.0)
        for name, share in zip(names[seat], (shares / shares.sum()).tolist(), strict=True):
            rivals[seat][name] += share
    return weights, rivals


def posteriors(
    views: Sequence[View], rivals: Any = None, smoothing: float = SMOOTHING, *, deals: int = DEALS
) -> list[Posterior]:
    """The posterior of each view. A network among the rivals is asked about many of them at once."""
    made, views, at_a_time = (
        Rivals(rivals),
        list(views),
        max(MAX_DEALS // checks.whole(deals, "deals", 1, MAX_DEALS), 1),
    )
    parts = (views[start : start + at_a_time] for start in range(0, len(views), at_a_time))
    return [
        belief
        for part in parts
        for belief in answer_all([Observer(made, smoothing, deals).weigh(view) for view in part])
    ]


def posterior(view: View, rivals: Any = None, smoothing: float = SMOOTHING, *, deals: int = DEALS) -> Posterior:
    """The seat's beliefs, with each deal weighed by the chance that the rivals would have played as they did.

    `rivals` is None for strangers, a Policy or its name, a dict of prior weights for several, or a list with one of
    those for each seat from the left. `smoothing` is the share of their decisions taken to be random. At most `deals`
    deals are weighed: past that they are sampled.
    """
    return posteriors([view], rivals, smoothing, deals=deals)[0]
