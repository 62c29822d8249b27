"""Who the learner meets: named agents, its past snapshots and itself, more often where it does badly."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from torch import nn

from cluedo_agents.networks.checkpoint import Tensors, load_weights
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.training.config import Config
from cluedo_env import Games

_MEMORY = 4000  # games
# Each network in play costs its own forward passes, so snapshots take turns.
_ROLLOUTS_PER_SNAPSHOT = 8


class Seating:
    """The rivals of one variant in one rollout: agents by name, and their weights. None is the current policy."""

    def __init__(self, league: "League", agents: Mapping[str, Any], weights: Mapping[Any, float]) -> None:
        self._league, self._agents, self.weights = league, agents, weights
        self._is_mixed: bool | None = None

    def seat_rivals(self, games: Games) -> None:
        """Choose the kind of table for the games that begin next."""
        mixed = bool(self._league.rng.random() < self._league.settings.mixed)
        if mixed != self._is_mixed:
            games.set_opponents([self.weights] * (int(games.players.max()) - 1) if mixed else self.weights)
            self._is_mixed = mixed

    def learn_from(self, games: Games) -> None:
        """Take the games that have just ended into the league's scores."""
        if not self._agents or not games.done.any():
            return
        seating, players, winners = games.final_seating, games.players[games.done], games.winners[games.done]
        seats, scores = np.arange(seating.shape[1]), self._league.scores
        own = np.equal(seating, None) & (seats < players[:, None])  # type: ignore[call-overload]
        results = (own & (seats == winners[:, None])).sum(1) * players / own.sum(1)
        for name, agent in self._agents.items():
            shares = (seating == agent).sum(1) / (players - 1)
            if met := shares.sum():
                score, rate = scores.get(name, 1.0), 1 - (1 - 1 / _MEMORY) ** met
                scores[name] = float(score + rate * (shares @ results / met - score))


class League:
    """`train_exploiter` returns a network that has learned to beat the policy as it now is."""

    def __init__(
        self, config: Config, network: nn.Module, agent_named: Callable[[str], Any], train_exploiter: Callable[[], Any]
    ) -> None:
        self.settings, self._network, self._design = config.league, network, config.design
        self._train_exploiter = train_exploiter if config.league.exploit_steps else None
        self._weights = [config.opponents_in(variant) for variant in config.played]
        # Each variant has agents of its own, since one that keeps notes tells games apart by their number in a batch.
        self._agents = [{name: agent_named(name) for name in weights} for weights in self._weights]
        for agent in (agent for agents in self._agents for agent in agents.values()):
            if isinstance(agent, NetworkAgent):
                agent.to(next(network.parameters()).device)
        self._snapshots: dict[str, NetworkAgent] = {}
        self._last_snapshot = self._rollouts = 0
        self._in_play = ""
        self.rng = np.random.default_rng(config.seed)
        self.scores: dict[str, float] = {}
        """The learner's recent wins against each, in all variants, as a multiple of the fair share."""

    def draw(self, steps: int) -> list[Seating]:
        """By variant, the rivals for the next rollout. It takes a snapshot if one is due."""
        settings = self.settings
        # An untrained policy is not worth exploiting, so exploiters wait unless there is nobody else to play.
        is_first = not self._snapshots and not (self._train_exploiter and (all(self._weights) or settings.current))
        if settings.snapshots and (is_first or steps - self._last_snapshot >= settings.snapshot_every):
            self._take_snapshot(steps)
        if self._snapshots and (self._in_play not in self._snapshots or self._rollouts % _ROLLOUTS_PER_SNAPSHOT == 0):
            priorities = np.array([self._priority(name) for name in self._snapshots])
            self._in_play = list(self._snapshots)[self.rng.choice(len(priorities), p=priorities / priorities.sum())]
        self._rollouts += 1
        in_play, seatings = {self._in_play: settings.snapshots} if self._snapshots else {}, []
        for named, weights in zip(self._agents, self._weights, strict=True):
            agents = named | self._snapshots
            drawn = {agents[name]: weight * self._priority(name) for name, weight in (weights | in_play).items()}
            seatings.append(Seating(self, agents, drawn | {None: settings.current}))
        return seatings

    def _priority(self, name: str) -> float:
        return max(self.scores.get(name, 1.0), 0.25) ** -self.settings.focus

    def _take_snapshot(self, steps: int) -> None:
        if len(self._snapshots) >= self.settings.keep:
            easiest = max(self._snapshots, key=lambda name: self.scores.get(name, 1.0))
            del self._snapshots[easiest]
            self.scores.pop(easiest, None)
        network = self._train_exploiter() if self._train_exploiter and steps else copy.deepcopy(self._network)
        self._add_snapshot(f"snapshot-{steps}", network)
        self._last_snapshot = steps

    def _add_snapshot(self, name: str, network: nn.Module) -> None:
        self._snapshots[name] = NetworkAgent(network.eval(), self._design, name, greedy=False)

    def save(self) -> tuple[dict[str, Any], dict[str, Tensors]]:
        state = {"snapshots": list(self._snapshots), "last_snapshot": self._last_snapshot, "scores": self.scores}
        return state, {name: agent.network.state_dict() for name, agent in self._snapshots.items()}

    def restore(self, state: Mapping[str, Any], files: Mapping[str, Tensors]) -> None:
        self._last_snapshot = int(state["last_snapshot"])
        for name in state["snapshots"]:
            network = copy.deepcopy(self._network)
            load_weights(network, files[name], name)
            self._add_snapshot(name, network)
        known = set(self._snapshots).union(*self._agents)
        self.scores = {name: float(score) for name, score in state["scores"].items() if name in known}
