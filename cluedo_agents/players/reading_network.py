"""A network whose guess at the envelope is replaced by the posterior, once few enough deals are left to weigh."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.inference.policies import answer_all
from cluedo_agents.inference.posterior import Observer
from cluedo_agents.inference.rivals import Rivals
from cluedo_agents.networks.distribution import probabilities
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import Context, Rules, View
from cluedo_env.agents.interface import check_to_move
from cluedo_env.variant.cards import ENVELOPE

Array = np.ndarray
_AT_A_TIME = 64  # posteriors in memory
_LAST_ROUND = 15  # a game that lasts longer has stalled, and its history is slow to replay
_ANSWERS = ("show", "reveal", "peek")


class ReadingNetwork:
    """It plays its likeliest action, and accuses the posterior's likeliest envelope."""

    # What it keeps only spares work: each seat's worlds, which follow from that seat's view.
    stateless = True

    def __init__(self, policy: NetworkAgent, rivals: Any, deals: int, smoothing: float) -> None:
        self.policy, self.version = policy, f"{policy.version}, reading"
        self._rivals, self._deals, self._smoothing = Rivals(rivals), deals, smoothing
        self._observers: dict[tuple[int, int], Observer] = {}

    def check_rules(self, rules: Rules) -> None:
        self.policy.check_rules(rules)

    def act(self, view: View) -> int:
        return self.act_batch([view])[0]

    def act_batch(self, views: Sequence[View], context: Context | None = None) -> list[int]:
        chosen, groups = {}, defaultdict(list)
        for index, view in enumerate(views):
            check_to_move(view)
            chosen[index], *others = view.legal_actions()
            if others:
                groups[view.rules].append(index)
        for indices in groups.values():
            for start in range(0, len(indices), _AT_A_TIME):
                part = indices[start : start + _AT_A_TIME]
                asked = [views[index] for index in part]
                places = [None if context is None else (int(context.games[n]), int(context.seats[n])) for n in part]
                chosen.update(zip(part, self.choose(asked, self.read(asked, places)), strict=True))
        return list(chosen.values())

    def read(self, views: Sequence[View], places: Sequence[tuple[int, int] | None]) -> list[Posterior | None]:
        """None where too many deals fit, the game has stalled, or the decision is only which card to show."""
        weighings = {}
        for index, (view, place) in enumerate(zip(views, places, strict=True)):
            observer = self._observers.pop(place, None) if place else None
            is_readable = view.turn < _LAST_ROUND * view.rules.players and view.deal_count() <= self._deals
            if is_readable and view.phase not in _ANSWERS:
                observer = observer or Observer(self._rivals, self._smoothing, self._deals, hurry=True)
                weighings[index] = observer.weigh(view)
            if place and observer and is_readable:
                self._observers[place] = observer
        beliefs = dict(zip(weighings, answer_all(list(weighings.values())), strict=True))
        return [beliefs.get(index) for index in range(len(views))]

    def preferences(self, views: Sequence[View], beliefs: Sequence[Posterior | None]) -> list[dict[int, float]]:
        """For each view, the network's probabilities of some full actions, likeliest first."""
        policy, rules = self.policy, views[0].rules
        policy.check_rules(rules)
        observations = np.stack([view.observation(policy.beliefs, policy.events, policy.tallies) for view in views])
        masks = np.stack([view.action_mask(policy.actions, policy.beliefs) for view in views])
        envelopes = np.array([each.marginals[ENVELOPE] if each else np.zeros(len(rules.cards)) for each in beliefs])
        chances = probabilities(policy.forward(observations, masks, envelopes).logits).numpy(force=True)
        found = []
        for view, belief, row in zip(views, beliefs, chances, strict=True):
            by_action: dict[int, float] = defaultdict(float)  # several compact choices may stand for one action
            for choice in np.flatnonzero(row >= min(0.02, row.max())).tolist():
                by_action[view.expand(choice, policy.actions, policy.beliefs)] += float(row[choice])
            if belief and view.phase == "accuse":
                by_action = {view.legal_actions()[belief.envelopes().argmax()]: 1.0}
            found.append(dict(sorted(by_action.items(), key=lambda item: -item[1])))
        return found

    def choose(self, views: Sequence[View], beliefs: Sequence[Posterior | None]) -> list[int]:
        """The views are of one variant."""
        return [next(iter(each)) for each in self.preferences(views, beliefs)]
