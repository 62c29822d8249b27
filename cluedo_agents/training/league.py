"""Who the learner meets: named agents, its past snapshots and itself, more often where it does badly."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from torch import nn

from cluedo_agents.networks.checkpoint import Tensors, load_weights
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.registry import make_agent
from cluedo_agents.training.config import Config
from cluedo_env import Games

_MEMORY = 4000  # games
# Each network in play costs its own forward passes, so snapshots take turns.
_ROLLOUTS_PER_SNAPSHOT = 8


class League:
    """`train_exploiter` returns a network that has learned to beat the policy as it now is."""

    def __init__(
        self, config: Config, network: nn.Module, train_exploiter: Callable[[], nn.Module] | None = None
    ) -> None:
        self._train_exploiter = train_exploiter if config.league.exploit_steps else None
        self._settings, self._network, self._design = config.league, network, config.design
        self._weights = {name: weight for name, weight in config.opponents.items() if weight}
        self._agents: dict[str, Any] = {name: make_agent(name) for name in self._weights}
        for agent in self._agents.values():
            if isinstance(agent, NetworkAgent):
                agent.check_rules(self._design.rules)
                agent.to(next(network.parameters()).device)
        self._snapshots: list[str] = []
        self._last_snapshot = self._rollouts = 0
        self._in_play: str | None = None
        self._seated_mixed: bool | None = None
        self.rng = np.random.default_rng(config.seed)
        self.opponents: dict[Any, float] = {}
        """The weights for this rollout. None stands for the current policy, as in `Games`."""
        self.scores: dict[str, float] = {}
        """The learner's recent wins against each, as a multiple of the fair share."""

    def _add_snapshot(self, name: str, network: nn.Module) -> None:
        self._snapshots.append(name)
        self._agents[name] = NetworkAgent(network.eval(), self._design, name, greedy=False)

    def _take_snapshot(self, steps: int) -> None:
        if len(self._snapshots) >= self._settings.keep:
            easiest = max(self._snapshots, key=lambda name: self.scores.get(name, 1.0))
            self._snapshots.remove(easiest)
            del self._agents[easiest]
            self.scores.pop(easiest, None)
        network = self._train_exploiter() if self._train_exploiter and steps else copy.deepcopy(self._network)
        self._add_snapshot(f"snapshot-{steps}", network)
        self._last_snapshot = steps

    def _priority(self, name: str) -> float:
        return max(self.scores.get(name, 1.0), 0.25) ** -self._settings.focus

    def draw(self, steps: int) -> None:
        """Set the weights for the next rollout, and take a snapshot if one is due."""
        settings, weights = self._settings, dict(self._weights)
        # An untrained policy is not worth exploiting, so exploiters wait unless there is nobody else to play.
        is_first = not self._snapshots and not (self._train_exploiter and (weights or settings.current))
        if settings.snapshots and (is_first or steps - self._last_snapshot >= settings.snapshot_every):
            self._take_snapshot(steps)
        if self._snapshots:
            if self._in_play not in self._snapshots or self._rollouts % _ROLLOUTS_PER_SNAPSHOT == 0:
                odds = np.array([self._priority(name) for name in self._snapshots])
                self._in_play = self._snapshots[self.rng.choice(len(odds), p=odds / odds.sum())]
            weights[str(self._in_play)] = settings.snapshots
        self._rollouts += 1
        self.opponents = {self._agents[name]: weight * self._priority(name) for name, weight in weights.items()}
        self.opponents[None], self._seated_mixed = settings.current, None

    def seat_rivals(self, games: Games) -> None:
        """Choose the kind of table for the games that begin next."""
        mixed = bool(self.rng.random() < self._settings.mixed)
        if mixed != self._seated_mixed:
            games.set_opponents([self.opponents] * (int(games.players.max()) - 1) if mixed else self.opponents)
            self._seated_mixed = mixed

    def learn_from(self, games: Games) -> None:
        """Take in the games that have just ended."""
        if not self._agents or not games.done.any():
            return
        seating, players, winners = games.final_seating, games.players[games.done], games.winners[games.done]
        seats = np.arange(seating.shape[1])
        own = np.equal(seating, None) & (seats < players[:, None])  # type: ignore[call-overload]
        results = (own & (seats == winners[:, None])).sum(1) * players / own.sum(1)
        for name, agent in self._agents.items():
            shares = (seating == agent).sum(1) / (players - 1)
            if met := shares.sum():
                score, rate = self.scores.get(name, 1.0), 1 - (1 - 1 / _MEMORY) ** met
                self.scores[name] = float(score + rate * (shares @ results / met - score))

    def save(self) -> tuple[dict[str, Any], dict[str, Tensors]]:
        state = {"snapshots": self._snapshots, "last_snapshot": self._last_snapshot, "scores": self.scores}
        return state, {name: self._agents[name].network.state_dict() for name in self._snapshots}

    def restore(self, state: Mapping[str, Any], files: Mapping[str, Tensors]) -> None:
        self._last_snapshot = int(state["last_snapshot"])
        for name in state["snapshots"]:
            network = copy.deepcopy(self._network)
            load_weights(network, files[name], name)
            self._add_snapshot(name, network)
        self.scores = {name: float(score) for name, score in state["scores"].items() if name in self._agents}
