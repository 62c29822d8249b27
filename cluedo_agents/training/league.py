"""Who the learner meets: named agents, its past snapshots and itself, more often where it does badly."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from torch import nn

from cluedo_agents.networks.checkpoint import Tensors, load_weights
from cluedo_agents.players.network import TrainedAgent, agent_for
from cluedo_agents.training.config import Config
from cluedo_agents.training.episodes import SNAPSHOT_PREFIX, Totals
from cluedo_env import Games

_MEMORY = 4000  # the games that a score is averaged over
_LOWEST_SCORE = 0.25  # so that an opponent that always wins does not crowd out the others
# Each network in play costs its own forward passes, so snapshots take turns.
_ROLLOUTS_PER_SNAPSHOT = 8


class Seating:
    """The rivals of one variant in one rollout."""

    def __init__(self, league: "League", agents: Mapping[str, Any], weights: Mapping[Any, float]) -> None:
        self._league = league
        self.agents = agents
        """By name, all that may be in a game that is under way."""
        self.weights = weights
        """By agent, its weight in the games that begin. None is the current policy."""
        self._is_mixed: bool | None = None

    def seat_rivals(self, games: Games) -> None:
        """Choose the kind of table for the games that begin next: one rival at all seats, or one drawn for each."""
        is_mixed = bool(self._league.rng.random() < self._league.settings.mixed)
        if is_mixed != self._is_mixed:
            rival_seats = int(games.players.max()) - 1
            games.set_opponents([self.weights] * rival_seats if is_mixed else self.weights)
            self._is_mixed = is_mixed


class League:
    """The opponents of a run, and the learner's scores against them.

    Args:
        config: The run's settings.
        network: The learner's network, of which snapshots are taken.
        agent_named: Makes the agent for an opponent's name.
        train_exploiter: Returns a network that has learned to beat the policy as it now is.
    """

    def __init__(
        self, config: Config, network: nn.Module, agent_named: Callable[[str], Any], train_exploiter: Callable[[], Any]
    ) -> None:
        self.settings = config.league
        self.rng = np.random.default_rng(config.seed)
        self.scores: dict[str, float] = {}
        """The learner's recent wins against each, in all variants, as a multiple of the fair share."""
        self._network = network
        self._design = config.design
        self._train_exploiter = train_exploiter if config.league.exploit_steps else None
        self._weights = [config.opponents_in(variant) for variant in config.played]
        # Each variant has agents of its own, since one with a memory tells games apart by their number in a batch.
        self._agents = [{name: agent_named(name) for name in weights} for weights in self._weights]
        for agents in self._agents:
            for agent in agents.values():
                if isinstance(agent, TrainedAgent):
                    agent.to(next(network.parameters()).device)
        self._snapshots: dict[str, nn.Module] = {}
        self._last_snapshot = 0
        self._rollouts = 0
        self._in_play = ""  # the snapshot whose turn it is

    def draw(self, steps: int) -> list[Seating]:
        """Return the rivals of each variant for the next rollout. It takes a snapshot if one is due."""
        if self._snapshot_is_due(steps):
            self._take_snapshot(steps)
        in_play = self._snapshot_in_play()
        self._rollouts += 1
        seatings = []
        for agents, weights in zip(self._agents, self._weights, strict=True):
            drawn = {agents[name]: weight * self._priority(name) for name, weight in (weights | in_play).items()}
            seatings.append(Seating(self, agents, drawn | {None: self.settings.current}))
        return seatings

    def learn_from(self, totals: Totals) -> None:
        """Move the scores toward the results of the games that have just ended."""
        for (measure, name), met in totals.items():
            if measure == "met" and met:
                score = self.scores.get(name, 1.0)
                rate = 1 - (1 - 1 / _MEMORY) ** met
                self.scores[name] = score + rate * (totals["score", name] / met - score)

    def _priority(self, name: str) -> float:
        return max(self.scores.get(name, 1.0), _LOWEST_SCORE) ** -self.settings.focus

    def _snapshot_is_due(self, steps: int) -> bool:
        if not self.settings.snapshots:
            return False
        # An untrained policy is not worth exploiting, so exploiters wait unless there is nobody else to play.
        has_other_rivals = all(self._weights) or self.settings.current
        can_wait = self._snapshots or (self._train_exploiter and has_other_rivals)
        return not can_wait or steps - self._last_snapshot >= self.settings.snapshot_every

    def _snapshot_in_play(self) -> dict[str, float]:
        """Return the weight of the snapshot whose turn it is, by its name."""
        if not self._snapshots:
            return {}
        if self._in_play not in self._snapshots or self._rollouts % _ROLLOUTS_PER_SNAPSHOT == 0:
            names = list(self._snapshots)
            priorities = np.array([self._priority(name) for name in names])
            self._in_play = names[self.rng.choice(len(names), p=priorities / priorities.sum())]
        return {self._in_play: self.settings.snapshots}

    def _take_snapshot(self, steps: int) -> None:
        if len(self._snapshots) >= self.settings.keep:
            self._drop_snapshot(max(self._snapshots, key=lambda name: self.scores.get(name, 1.0)))
        network = self._train_exploiter() if self._train_exploiter and steps else copy.deepcopy(self._network)
        self._add_snapshot(f"{SNAPSHOT_PREFIX}{steps}", network)
        self._last_snapshot = steps

    def _add_snapshot(self, name: str, network: nn.Module) -> None:
        self._snapshots[name] = network.eval()
        for agents in self._agents:
            agent: Any = agent_for(network, self._design, name, greedy=False)
            # It serves this one batch, and keeps any memory by game and seat, so one instance can play all seats.
            agent.stateless = True
            agents[name] = agent

    def _drop_snapshot(self, name: str) -> None:
        del self._snapshots[name]
        self.scores.pop(name, None)
        for agents in self._agents:
            del agents[name]

    def save(self) -> tuple[dict[str, Any], dict[str, Tensors]]:
        """Return the league's state for a checkpoint's JSON, and each snapshot's weights."""
        state = {"snapshots": list(self._snapshots), "last_snapshot": self._last_snapshot, "scores": self.scores}
        return state, {name: network.state_dict() for name, network in self._snapshots.items()}

    def restore(self, state: Mapping[str, Any], files: Mapping[str, Tensors]) -> None:
        """Take back what `save` returned."""
        self._last_snapshot = int(state["last_snapshot"])
        for name in state["snapshots"]:
            network = copy.deepcopy(self._network)
            load_weights(network, files[name], name)
            self._add_snapshot(name, network)
        known = set().union(*self._agents)
        self.scores = {name: float(score) for name, score in state["scores"].items() if name in known}
