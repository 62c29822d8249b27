"""Who the learner meets: named agents, its past snapshots and itself, more often where it does badly."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from torch import nn

from cluedo_agents.networks.checkpoint import Checkpoint, Tensors
from cluedo_agents.networks.design import Design
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.registry import make_agent
from cluedo_agents.training.config import Config

CURRENT = "current policy"
_MEMORY = 4000  # games
# Each network in play costs its own forward passes, so snapshots take turns.
_ROLLOUTS_PER_SNAPSHOT = 8


class League:
    def __init__(self, config: Config, network: nn.Module, design: Design) -> None:
        self._settings, self._network, self._design = config.league, network, design
        self._weights = {name: weight for name, weight in config.opponents.items() if weight}
        self._agents: dict[str, Any] = {name: make_agent(name) for name in self._weights}
        if config.league.current:
            self._weights[CURRENT] = config.league.current
            self._agents[CURRENT] = NetworkAgent(network, design, greedy=False)
        self._snapshots: list[str] = []
        self._last_snapshot = self._rollouts = 0
        self._in_play: str | None = None
        self.scores: dict[str, float] = {}
        """The learner's recent wins against each, as a multiple of the fair share."""

    def _add_snapshot(self, name: str, network: nn.Module) -> None:
        self._snapshots.append(name)
        self._agents[name] = NetworkAgent(network, self._design, name, greedy=False)

    def _priority(self, name: str) -> float:
        return max(self.scores.get(name, 1.0), 0.25) ** -self._settings.focus

    def opponents(self, steps: int, rng: np.random.Generator) -> dict[Any, float]:
        """The weights for the next rollout. It takes a snapshot if one is due."""
        settings = self._settings
        if settings.snapshots and (not self._snapshots or steps - self._last_snapshot >= settings.snapshot_every):
            if len(self._snapshots) >= settings.keep:
                easiest = max(self._snapshots, key=lambda name: self.scores.get(name, 1.0))
                self._snapshots.remove(easiest)
                del self._agents[easiest]
                self.scores.pop(easiest, None)
            self._add_snapshot(f"snapshot-{steps}", copy.deepcopy(self._network))
            self._last_snapshot = steps
        weights = dict(self._weights)
        if self._snapshots:
            if self._in_play not in self._snapshots or self._rollouts % _ROLLOUTS_PER_SNAPSHOT == 0:
                odds = np.array([self._priority(name) for name in self._snapshots])
                self._in_play = self._snapshots[rng.choice(len(odds), p=odds / odds.sum())]
            weights[str(self._in_play)] = settings.snapshots
        self._rollouts += 1
        return {self._agents[name]: weight * self._priority(name) for name, weight in weights.items()}

    def learn_from(self, infos: Iterable[Mapping[str, Any]]) -> None:
        """Take in the last info of each finished game."""
        names = {id(agent): name for name, agent in self._agents.items()}
        for info in infos:
            rivals = len(info["opponents"])
            for name in filter(None, (names.get(id(agent)) for agent in info["opponents"])):
                score = self.scores.get(name, 1.0)
                self.scores[name] = score + (info["won"] * (rivals + 1) - score) / (_MEMORY * rivals)

    def save(self) -> tuple[dict[str, Any], dict[str, Tensors]]:
        state = {"snapshots": self._snapshots, "last_snapshot": self._last_snapshot, "scores": self.scores}
        return state, {name: self._agents[name].network.state_dict() for name in self._snapshots}

    def restore(self, state: Mapping[str, Any], checkpoint: Checkpoint) -> None:
        self._last_snapshot = int(state["last_snapshot"])
        self.scores = {name: float(score) for name, score in state["scores"].items()}
        for name in state["snapshots"]:
            network = copy.deepcopy(self._network)
            checkpoint.load_into(network, name)
            self._add_snapshot(name, network)
