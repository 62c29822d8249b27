"""Any agent as a policy for each seat, which solvers can ask about any position in any order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.agents.arrays import ArrayAgent
from cluedo_env.agents.copies import copies_of
from cluedo_env.agents.instances import LocalInstances
from cluedo_env.agents.interface import Policy
from cluedo_env.agents.traits import check_plays
from cluedo_env.errors import CluedoError, brief
from cluedo_env.game import record
from cluedo_env.game.game import Game, View
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import Rules

SAMPLES = 32
MAX_SAMPLES = 1_000_000


def policy_of(instances: LocalInstances, samples: int = SAMPLES, seed: int = 0) -> Any:
    """A policy for one seat, which shares no notes with another seat's.

    A `Policy` gives its own probabilities. Those of any other agent are the shares of `samples` answers, which are
    the same at each visit.
    """
    traits = instances.traits
    samples = checks.whole(samples, "samples", 1, MAX_SAMPLES)
    seed = checks.seed(seed)
    if traits.is_policy:
        return instances.new_agent()
    if traits.runs_program:
        raise CluedoError("a program follows one game at a time, so it is no policy; measure it by playing games")
    if traits.encoding and not (traits.takes_context or traits.resets):
        return _SampledArrays(instances.new_agent(), traits, samples, seed)
    if traits.stateless:
        return _SampledViews(instances.new_agent(), samples, seed)
    instances.check_copies()
    return _SampledWithMemory(instances.agent, samples, seed)


class _SampledArrays(ArrayAgent):
    def __init__(self, agent: Any, traits: Any, samples: int, seed: int) -> None:
        vars(self).update(asdict(traits.encoding))
        self._agent = agent
        self._samples = samples
        self._seed = seed

    def check_rules(self, rules: Rules) -> None:
        check_plays(self._agent, rules)

    def act_arrays(self, observations: np.ndarray, masks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        return self._agent.act_arrays(observations, masks, luck)

    def action_odds(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        shares = np.zeros(masks.shape)
        rows = np.arange(len(masks))
        # One number from each equal part of [0, 1) estimates better than independent ones do.
        for part, offset in enumerate(np.random.default_rng(self._seed).random(self._samples)):
            luck = np.full(len(masks), (part + offset) / self._samples * (1 - 1e-7), np.float32)
            choices = np.asarray(self.act_arrays(observations, masks, luck))
            if choices.shape != rows.shape or choices.min() < 0 or choices.max() >= masks.shape[1]:
                raise CluedoError(f"act_arrays gives {brief(choices.tolist())}; return an action for each row")
            shares[rows, choices] += 1 / self._samples
        return shares


class _SampledViews(Policy):
    def __init__(self, agent: Any, samples: int, seed: int) -> None:
        self._agent = agent
        self._samples = samples
        self._seed = seed

    def action_probabilities(self, view: View) -> dict[int, float]:
        rng = np.random.default_rng(derive_seed(self._seed, f"{view.seat} {view.hand} {view.events().tobytes()!r}"))
        counts = Counter(view.action(agent.act(view)) for agent in self._ready_for(view, rng))
        return {action: count / self._samples for action, count in counts.items()}

    def _ready_for(self, view: View, rng: np.random.Generator) -> Iterator[Any]:
        """For each sample, the agent to ask."""
        for _ in range(self._samples):
            yield _reset(self._agent, view.seat, rng)


class _SampledWithMemory(_SampledViews):
    """Each sample comes from a new copy, which has been led through the seat's earlier decisions.

    So it has the notes that it would have in this game, and none from any other. Copies that would have played
    otherwise on the way are replaced by copies of those that agree, as in a particle filter.
    """

    def _ready_for(self, view: View, rng: np.random.Generator) -> Iterator[Any]:
        agents = [_reset(agent, view.seat, rng) for agent in copies_of(self._agent, self._samples)]
        for earlier, played in _earlier_decisions(view):
            agreeing = [agent for agent in agents if earlier.action(agent.act(earlier)) == played]
            if 0 < len(agreeing) < len(agents):  # if none agrees, its own play all but never leads here
                places = np.array_split(np.arange(self._samples), len(agreeing))
                agents = []
                for agent, share in zip(agreeing, places, strict=True):
                    agents += [agent, *copies_of(agent, len(share) - 1)] if len(share) > 1 else [agent]
        yield from agents


def _reset(agent: Any, seat: int, rng: np.random.Generator) -> Any:
    if hasattr(agent, "reset"):
        agent.reset(seat, rng)
    return agent


def _earlier_decisions(view: View) -> Iterator[tuple[View, int]]:
    """The seat's view at each of its decisions so far, and what it played. Any deal that fits gives the same."""
    rules, script, actions = record.read(view.sample_game(0).record())
    game = Game(rules, 0, **script)
    for action in actions:
        if game.to_move == view.seat:
            earlier = game.view(view.seat)
            yield earlier, earlier.action(action)
        game.apply(action)
