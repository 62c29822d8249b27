"""One run from first step to last: collect, estimate advantages, update; with validation and checkpoints between."""

import copy
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from cluedo_agents.networks.checkpoint import Checkpoint, Tensors, load_weights, read_checkpoint, write_checkpoint
from cluedo_agents.networks.stored import checkpoints_in
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.registry import checkpoint_path, make_agent
from cluedo_agents.training import hardware, run_folder
from cluedo_agents.training.config import Config
from cluedo_agents.training.league import League
from cluedo_agents.training.learner import Learner
from cluedo_agents.training.processes import Processes
from cluedo_agents.training.responses import response_config
from cluedo_agents.training.rollout import Rollout
from cluedo_agents.training.validation import Validation
from cluedo_env import CluedoError
from cluedo_env.rules.chance import derive_seed

Report = Callable[[int, dict[str, float]], None]


class Trainer:
    """Making one writes nothing, so a config that cannot be run leaves no folder. With no `run`, nothing is stored.

    `start` stands in for the weights at `policy.start_from`, and `agents` for those that the config names.
    """

    def __init__(
        self,
        config: Config,
        run: Path | None = None,
        processes: Processes | None = None,
        *,
        start: Tensors | None = None,
        agents: Mapping[str, Any] | None = None,
    ) -> None:
        self.processes = processes = Processes() if processes is None else processes
        self.config, self.design, self.run = config, config.design, run if processes.is_first else None
        self.steps, self.seconds, self.stopping, self._saved_steps = 0, 0.0, False, -1
        cores, batch = processes.own_threads(config.threads), config.ppo.batch // len(processes)
        workers = hardware.Workers(processes.own_device(config.device), cores, batch)

        torch.manual_seed(derive_seed(config.seed, "weights"))
        self.network = self.design.build().to(workers.device)
        self._start_from(start)
        self.player = copy.deepcopy(self.network) if config.ppo.average_steps else self.network
        """The network that the run plays with: the learner, or the average of its weights."""
        self.reference = copy.deepcopy(self.network) if config.algorithm != "ppo" and config.ppo.kl_every else None
        """The earlier policy that a loss may pull toward. Without one, that is the policy that played the rollout."""

        def agent_named(name: str) -> Any:
            return agents[name] if agents and name in agents else make_agent(name)

        self.rollouts = [
            Rollout(config, variant, count, self.network, self.reference, workers)
            for variant, count in zip(config.played, config.games_by_variant(len(processes)), strict=True)
        ]
        self.learner = Learner(config, self.network, workers, processes)
        self.league = League(config, self.network, agent_named, self._train_exploiter)
        self.validation = Validation(config, agent_named, cores)

    def train(self, report: Report = lambda *_: None) -> None:
        """Go on from the folder's checkpoint, if it has one. `report` hears the steps and the newest win rates."""
        self.restore()
        self._deal()
        self._clock = self._saved_at = time.monotonic()
        with run_folder.opened(self.run, self.config) as log:
            while True:
                stops = self.processes.any(self.stopping) or self.steps >= self.config.steps
                if self.processes.is_first:
                    log(self._validate(), self.steps)
                    report(self.steps, {point["against"]: point["win_rate"] for point in self.curve})
                    self._save(stops)
                if stops:
                    return
                log(self.learn(), self.steps)

    def learn(self) -> dict[str, float]:
        """One rollout of each variant, and one update. Returns what is logged."""
        before, began, settings = self.steps, time.perf_counter(), self.config.ppo_at(self.steps)
        for rollout, seating in zip(self.rollouts, self.league.draw(before), strict=True):
            rollout.collect(seating)
            rollout.buffer.estimate_advantages(settings.gamma, settings.gae_lambda)
        terms = self.learner.update(self.rollouts, settings)
        self.steps += self.config.rollout_size

        if self.reference is not None and self.steps // settings.kl_every > before // settings.kl_every:
            self.reference.load_state_dict(self.network.state_dict())
        if settings.average_steps:
            # Until the run is as long as the average, all updates count the same.
            rate = min((self.steps - before) / min(settings.average_steps, self.steps), 1)
            for mean, new in zip(self.player.state_dict().values(), self.network.state_dict().values(), strict=True):
                mean.copy_(mean.lerp(new, rate) if mean.is_floating_point() else new)

        terms |= {"learning_rate": settings.learning_rate, "entropy_weight": settings.entropy}
        return {
            **{f"train/{name}": term for name, term in terms.items()},
            **{f"league/{name}": score for name, score in self.league.scores.items()},
            "time/fps": (self.steps - before) / (time.perf_counter() - began),
        }

    @property
    def curve(self) -> list[dict[str, Any]]:
        return self.validation.curve

    @property
    def game_seconds(self) -> float:
        """The time that training has spent in the games so far, the rivals' decisions included."""
        return sum(rollout.game_seconds for rollout in self.rollouts)

    def stop_soon(self) -> None:
        """Save and stop after the update under way."""
        self.stopping = True

    def _start_from(self, weights: Tensors | None) -> None:
        source = self.config.policy.start_from
        if weights is None and source:
            if self.processes.is_first and not (self.run and checkpoints_in(self.run)):
                weights = read_checkpoint(checkpoint_path(source)).tensors("model")
            weights = self.processes.from_first(weights)
        if weights is not None:
            added = getattr(self.network, "added_layers", ())
            own = {name: value for name, value in self.network.state_dict().items() if name.startswith(added)}
            load_weights(self.network, own | dict(weights), source)

    def _deal(self) -> None:
        # A resumed run goes on with new games; those that were under way are not stored.
        seed = derive_seed(self.config.seed, f"training from {self.steps} in process {self.processes.rank}")
        torch.manual_seed(seed)
        self.league.rng = np.random.default_rng(seed)
        for number, (rollout, seating) in enumerate(zip(self.rollouts, self.league.draw(self.steps), strict=True)):
            seating.seat_rivals(rollout.games)
            rollout.games.reset(derive_seed(seed, f"variant {number}"))

    def _validate(self) -> dict[str, float]:
        if not self.validation.is_due(self.steps):
            return {}
        agent = NetworkAgent(self.player.eval(), self.design, greedy=self.config.plays_greedily)
        found = self.validation.measure(agent, self.steps)
        if self.run:
            self.validation.write(self.run)
        return found

    def _train_exploiter(self) -> nn.Module:
        """A short run of its own, by the protocol of `cluedo exploit`, from and against the present weights."""
        config, network, weights = self.config, copy.deepcopy(self.network).eval(), None
        if self.processes.is_first:
            settings = config.model_dump(include={"threads", "device", "bfloat16"})
            settings |= {"steps": config.league.exploit_steps, "seed": derive_seed(config.seed, f"at {self.steps}")}
            settings["variants"] = [each.model_dump(exclude={"opponents", "against"}) for each in config.played]
            exploiter = Trainer(
                response_config(
                    "policy", None, self.design, config.env.model_dump(include={"shaping", "reward"}), **settings
                ),
                start=network.state_dict(),
                agents={"policy": NetworkAgent(network, self.design, greedy=False)},
            )
            exploiter.train(lambda *_: exploiter.stop_soon() if self.stopping else None)
            weights = {name: value.cpu() for name, value in exploiter.network.state_dict().items()}
        network.load_state_dict(self.processes.from_first(weights))
        return network

    def _networks(self) -> dict[str, nn.Module]:
        """By their files in a checkpoint."""
        learner = None if self.player is self.network else self.network
        networks = {"model": self.player, "learner": learner, "reference": self.reference}
        return {name: network for name, network in networks.items() if network is not None}

    def _save(self, stops: bool) -> None:
        now = time.monotonic()
        self.seconds, self._clock = self.seconds + now - self._clock, now
        due = stops or self._saved_steps < 0 or now - self._saved_at >= self.config.checkpoint_seconds
        if not self.run or not due or self.steps == self._saved_steps:
            return
        league, snapshots = self.league.save()
        networks = {name: network.state_dict() for name, network in self._networks().items()}
        write_checkpoint(
            run_folder.checkpoint_folder(self.run, self.steps),
            self.design,
            self.steps,
            {**networks, "optimizer": self.learner.optimizer.tensors, **snapshots},
            {"seconds": round(self.seconds, 1), "league": league, "curve": self.curve}
            | {"exploitability": self.validation.exploitability},
            self.config.plays_greedily,
        )
        run_folder.prune(self.run)
        self._saved_steps, self._saved_at = self.steps, time.monotonic()

    def restore(self) -> None:
        stored: tuple[Checkpoint, dict[str, Tensors]] | None = None
        if self.run and checkpoints_in(self.run):
            checkpoint = read_checkpoint(self.run, whole=True)
            run_folder.set_aside_after(checkpoint.folder)
            stored = checkpoint, {name: checkpoint.tensors(name) for name in checkpoint.digests}
        if (stored := self.processes.from_first(stored)) is None:
            return
        checkpoint, files = stored
        try:
            for name, network in self._networks().items():
                load_weights(network, files[name], checkpoint.folder)
            self.learner.optimizer.restore(files["optimizer"])
            self.league.restore(checkpoint.training["league"], files)
            self.seconds = float(checkpoint.training["seconds"])
            self.validation.restore(checkpoint.training)
        except (KeyError, TypeError, AttributeError, RuntimeError):
            raise CluedoError(f"{checkpoint.folder} is damaged; move it away to resume from the one before") from None
        self.steps = self._saved_steps = checkpoint.steps
