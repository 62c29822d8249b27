"""`detective`: a network that plays on the posterior, in place of its own guess at the envelope."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.inference.posterior import QUICK_DEALS, posterior
from cluedo_agents.networks.distribution import probabilities
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import Context, Rules, View
from cluedo_env.agents.arrays import draw_by_weight
from cluedo_env.agents.interface import Seeded, check_to_move
from cluedo_env.game import entries
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.cards import ENVELOPE

Array = np.ndarray
Place = tuple[int, int] | None
"""A game of a batch and a seat, if they are known."""

_AT_A_TIME = 128  # decisions whose posteriors are in memory together
_REMEMBERED = 8192  # envelope odds
_ANSWERS = ("show", "reveal", "peek")
_NEGLIGIBLE = 0.01
_TEMPERATURE = 0.8  # greedy play wins a little more, and is much easier to read


class Detective(Seeded):
    """`sleuth`'s network, reading its rivals with the default `posterior`.

    It samples its questions, rooms and shown cards, which makes it harder to read. It goes to accuse when its network
    favours that, and accuses the posterior's likeliest envelope. It is no `Policy`, since reading it by its true
    probabilities would take a posterior for each world; `cluedo clone` makes a model of it instead.

    Attributes:
        policy: The network.
        version: The name that results store.
    """

    # What it keeps only spares work, and is found by all that a seat knows.
    stateless = True

    def __init__(self, policy: NetworkAgent, version: str = "detective-v1") -> None:
        self.policy = policy
        self.version = version
        self._encoding = policy.design.spec.encoding
        self._odds: dict[tuple[Any, ...], Array] = {}

    def check_rules(self, rules: Rules) -> None:
        """Get ready for a variant."""
        self.policy.check_rules(rules)

    def advice(self, view: View, belief: Posterior | None = None) -> dict[int, float]:
        """List the actions that it would consider.

        Args:
            view: Of the seat that is to move.
            belief: The posterior to act on. By default it is `posterior(view, deals=2000)`.

        Returns:
            The network's probability of each full action that has a noticeable one, likeliest first.
        """
        check_to_move(view)
        return self.preferences([view], [belief or self.read([view], [None])[0]])[0]

    def act(self, view: View) -> int:
        """Choose an action."""
        return self.act_batch([view])[0]

    def act_batch(self, views: Sequence[View], context: Context | None = None) -> list[int]:
        """Choose an action for each view, with one call of the network for many."""
        actions = []
        by_variant = defaultdict(list)
        for index, view in enumerate(views):
            check_to_move(view)
            legal = view.legal_actions()
            actions.append(legal[0])
            if len(legal) > 1:
                by_variant[view.rules].append(index)
        for indices in by_variant.values():
            for start in range(0, len(indices), _AT_A_TIME):
                part = indices[start : start + _AT_A_TIME]
                places = [None if context is None else (int(context.games[n]), int(context.seats[n])) for n in part]
                luck = self.generator.random(len(part)) if context is None else _luck(views, context, part)
                for index, action in zip(part, self.choose([views[n] for n in part], places, luck), strict=True):
                    actions[index] = action
        return actions

    def read(self, views: Sequence[View], places: Sequence[Place]) -> list[Posterior]:
        """Compute the posterior that it acts on, for each view."""
        return [posterior(view, deals=QUICK_DEALS) for view in views]

    def choose(self, views: Sequence[View], places: Sequence[Place], luck: Array) -> list[int]:
        """Choose among several legal actions, in views of one variant. `luck` is uniform in [0, 1), by view."""
        # Which card to show needs no reading, and the seat's own moves within a turn change nothing that it read.
        phases = [view.phase for view in views]
        keys = [_evidence_key(view) for view in views]
        unneeded = np.zeros(len(views[0].rules.cards))
        odds = [unneeded if phase in _ANSWERS else self._odds.get(key) for phase, key in zip(phases, keys, strict=True)]
        unread = [index for index, phase in enumerate(phases) if phase == "accuse" or odds[index] is None]
        beliefs = dict(zip(unread, self.read([views[n] for n in unread], [places[n] for n in unread]), strict=True))
        if len(self._odds) > _REMEMBERED:
            self._odds = {}
        for index, belief in beliefs.items():
            odds[index] = self._odds[keys[index]] = belief.marginals[ENVELOPE]
        choices = _draw(views[0].rules, self._chances(views, odds), luck).tolist()
        return [
            _best_accusation(view, beliefs[index]) if phases[index] == "accuse" else self._expand(view, choices[index])
            for index, view in enumerate(views)
        ]

    def preferences(self, views: Sequence[View], beliefs: Sequence[Posterior]) -> list[dict[int, float]]:
        """Give the `advice` for views of one variant."""
        found = []
        odds = [belief.marginals[ENVELOPE] for belief in beliefs]
        for view, belief, chances in zip(views, beliefs, self._chances(views, odds), strict=True):
            by_action: dict[int, float] = defaultdict(float)  # several compact choices may stand for one action
            if view.phase == "accuse":
                by_action[_best_accusation(view, belief)] = 1.0
            else:
                for choice in np.flatnonzero(chances >= min(_NEGLIGIBLE, chances.max())).tolist():
                    by_action[self._expand(view, choice)] += float(chances[choice])
            found.append(dict(sorted(by_action.items(), key=lambda item: -item[1])))
        return found

    def _chances(self, views: Sequence[View], odds: Sequence[Any]) -> Array:
        """By [view, choice], the network's probabilities when it is given these odds of the envelope's cards."""
        rules = views[0].rules
        self.policy.check_rules(rules)
        layout = self._encoding.layout_array(rules)
        observations = np.empty((len(views), self._encoding.observation_size(rules)), np.float32)
        masks = np.empty((len(views), len(self._encoding.action_table(rules))), bool)
        for view, observation, mask in zip(views, observations, masks, strict=True):
            arrays, history = view.for_kernels()
            entries.observe(arrays, history, layout, observation)
            entries.mask(arrays, self._encoding.array, mask)
        return probabilities(self.policy.forward(observations, masks, np.array(odds)).logits).numpy(force=True)

    def _expand(self, view: View, choice: int) -> int:
        return int(entries.expand(view.for_kernels()[0], self._encoding.array, choice))


def _luck(views: Sequence[View], context: Context, indices: Sequence[int]) -> Array:
    """Random numbers from each seat's own seed, so that a game does not depend on those beside it."""
    assert context.seeds is not None
    steps = [len(views[index].for_kernels()[1]) for index in indices]
    seeds = context.seeds[indices].tolist()
    return np.array([derive_seed(seed, f"step {step}") >> 9 for seed, step in zip(seeds, steps, strict=True)]) / 2**53


def _draw(rules: Rules, chances: Array, luck: Array) -> Array:
    """Sample a compact choice for each row. Whether to accuse is not left to chance, since a mistake costs the game."""
    declare = int(rules.compiled["first_choice"]["declare"][0])
    is_ready = chances[:, declare] > 0.5
    chances[:, declare] = 0
    drawn = draw_by_weight(chances ** (1 / _TEMPERATURE), luck)
    return np.where(is_ready, declare, drawn)


def _best_accusation(view: View, belief: Posterior) -> int:
    return view.legal_actions()[belief.envelopes().argmax()]


def _evidence_key(view: View) -> tuple[Any, ...]:
    """All that a posterior follows from: it is the same before and after the seat's own roll and move."""
    arrays, history = view.for_kernels()
    by_rivals = np.flatnonzero(history["seat"] != view.seat)
    steps = history[: by_rivals[-1] + 1] if len(by_rivals) else history[:0]
    table = arrays.tables
    setting = [table[field].tobytes() for field in ("first", "face_up", "character", "revision")]
    return view.rules, arrays.owns.tobytes(), steps.tobytes(), *setting
