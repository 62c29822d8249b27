"""One run from first step to last: collect, estimate advantages, update; with validation and checkpoints between."""

import copy
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from cluedo_agents.networks.calls import memory_size
from cluedo_agents.networks.checkpoint import Checkpoint, Tensors, load_weights, read_checkpoint, write_checkpoint
from cluedo_agents.networks.stored import checkpoints_in
from cluedo_agents.players.network import agent_for
from cluedo_agents.registry import checkpoint_path, make_agent
from cluedo_agents.training import run_folder
from cluedo_agents.training.config import Config
from cluedo_agents.training.episodes import RecentGames, summed
from cluedo_agents.training.hardware import Hardware
from cluedo_agents.training.league import League, Seating
from cluedo_agents.training.learner import Learner
from cluedo_agents.training.models import Models
from cluedo_agents.training.optimizers import Optimizer
from cluedo_agents.training.processes import Processes
from cluedo_agents.training.responses import exploiter_config
from cluedo_agents.training.rollout import Rollout
from cluedo_agents.training.validation import Validation
from cluedo_env import CluedoError
from cluedo_env.files import user_path
from cluedo_env.rules.chance import derive_seed

Report = Callable[[int, dict[str, float]], None]
"""Gets the steps done, and the newest win rate on the validation deals against each rival."""

_TRIAL_GAMES = 8


class Trainer:
    """A run. Making one writes nothing, so a config that cannot be run leaves no folder.

    Args:
        config: The run's settings.
        run: The run's folder. Without one, nothing is stored.
        processes: The processes that share the run. By default it has only this one.
        start: Weights that stand in for those at `policy.start_from`.
        agents: Agents that stand in for those that the config names.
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
        processes = processes or Processes()
        self.config = config
        self.design = config.design
        self.processes = processes
        self.run = user_path(run) if run and processes.is_first else None
        self.steps = 0
        self.seconds = 0.0
        self.stopping = False
        self.recent_games = RecentGames()
        self._saved_steps = -1
        hardware = Hardware(
            processes.own_device(config.device),
            processes.own_cores(config.threads),
            config.ppo.batch // processes.count,
        )

        torch.manual_seed(derive_seed(config.seed, "weights"))
        self.network = self.design.build().to(hardware.device)
        self._start_from(start)
        self.player = copy.deepcopy(self.network) if config.ppo.average_steps else self.network
        """The network that the run plays with: the learner, or the average of its weights."""
        self.models = Models.build(config, self.network, hardware.device)

        def agent_named(name: str) -> Any:
            return agents[name] if agents and name in agents else make_agent(name)

        counts = config.games_by_variant(processes.count, processes.rank)
        self.rollouts = [
            Rollout(config, variant, count, self.models, hardware)
            for variant, count in zip(config.played, counts, strict=True)
        ]
        self.learner = Learner(config, self.models, hardware, processes)
        self.league = League(config, self.network, agent_named, self._train_exploiter)
        self.validation = Validation(config, agent_named, processes, is_policy=not memory_size(self.network))
        if config.code_names:
            self._try_users_code(hardware)

    def train(self, report: Report = lambda *_: None) -> None:
        """Train to the config's steps, going on from the folder's checkpoint if it has one."""
        self.restore()
        self._deal()
        self._clock = self._saved_at = time.monotonic()
        log = run_folder.begin(self.run, self.config)
        while True:
            stops = self.processes.any(self.stopping) or self.steps >= self.config.steps
            log(self._validate(), self.steps)
            if self.processes.is_first:
                report(self.steps, {point["against"]: point["win_rate"] for point in self.curve})
                self._save(stops)
            if stops:
                return
            log(self.learn(), self.steps)

    def learn(self) -> dict[str, float]:
        """Play one rollout of each variant and make one update. Return the figures that are logged."""
        began = time.perf_counter()
        before = self.steps
        settings = self.config.ppo_at(before)

        results = []
        for rollout, seating in zip(self.rollouts, self.league.draw(before), strict=True):
            results.append(rollout.collect(seating))
            rollout.buffer.estimate_advantages(settings.gamma, settings.gae_lambda)
        terms = self.learner.update(self.rollouts, settings)
        self.steps += self.config.rollout_size

        totals = summed(self.processes.gather(summed(results)))
        self.league.learn_from(totals)
        self.recent_games.add(totals)
        self._renew_reference(before)
        self._average_weights(before)

        terms |= {"learning_rate": settings.learning_rate, "entropy_weight": settings.entropy}
        return {
            **self.recent_games.figures(),
            **{f"train/{name}": term for name, term in terms.items()},
            "time/fps": self.config.rollout_size / (time.perf_counter() - began),
        }

    @property
    def curve(self) -> list[dict[str, Any]]:
        """The win rates on the validation deals so far."""
        return self.validation.curve

    @property
    def game_seconds(self) -> float:
        """The time that training has spent in the games so far, the rivals' decisions included."""
        return sum(rollout.game_seconds for rollout in self.rollouts)

    def stop_soon(self) -> None:
        """Save and stop after the update under way."""
        self.stopping = True

    def _renew_reference(self, before: int) -> None:
        every = self.config.ppo.kl_every
        if self.models.reference is not None and self.steps // every > before // every:
            self.models.reference.load_state_dict(self.network.state_dict())

    def _average_weights(self, before: int) -> None:
        if self.player is self.network:
            return
        # Until the run is as long as the average, all updates count the same.
        span = min(self.config.ppo.average_steps, self.steps)
        rate = min((self.steps - before) / span, 1)
        for mean, new in zip(self.player.state_dict().values(), self.network.state_dict().values(), strict=True):
            mean.copy_(mean.lerp(new, rate) if mean.is_floating_point() else new)

    def _start_from(self, weights: Tensors | None) -> None:
        source = self.config.policy.start_from
        if weights is None and source:
            resumes = self.run and checkpoints_in(self.run)
            if self.processes.is_first and not resumes:
                weights = read_checkpoint(checkpoint_path(source)).tensors("model")
            weights = self.processes.from_first(weights)
        if weights is not None:
            added = getattr(self.network, "added_layers", ())
            own = {name: value for name, value in self.network.state_dict().items() if name.startswith(added)}
            load_weights(self.network, own | dict(weights), source)

    def _try_users_code(self, hardware: Hardware) -> None:
        """Work out the loss on a few games of self-play, so that a mistake shows before anything is trained."""
        trial = Rollout(self.config, self.config.played[0], _TRIAL_GAMES, self.models, hardware)
        seating = Seating(self.league, {}, {None: 1})
        finished = 0
        while finished < 2:
            trial.collect(seating)
            trial.buffer.estimate_advantages(self.config.ppo.gamma, self.config.ppo.gae_lambda)
            finished = len(trial.buffer.finished)
        self.learner.check(trial, self.config.ppo)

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
        agent = agent_for(self.player.eval(), self.design, greedy=self.config.plays_greedily)
        return self.validation.measure(agent, self.steps)

    def _train_exploiter(self) -> nn.Module:
        """Train a copy of the present network against the present network, in a short run of its own."""
        target = copy.deepcopy(self.network).eval()
        seed = derive_seed(self.config.seed, f"at {self.steps}")
        exploiter = Trainer(
            exploiter_config(self.config, "policy", seed, self.processes.count),
            processes=self.processes,
            start=target.state_dict(),
            agents={"policy": agent_for(target, self.design, greedy=False)},
        )

        def pass_on_stopping(*_: object) -> None:
            if self.stopping:
                exploiter.stop_soon()

        exploiter.train(pass_on_stopping)
        return exploiter.network

    def _stored_networks(self) -> dict[str, nn.Module]:
        """Return the networks and modules by their files in a checkpoint. An agent loads only `model`."""
        networks = {"model": self.player}
        if self.player is not self.network:
            networks["learner"] = self.network
        if self.models.reference is not None:
            networks["reference"] = self.models.reference
        return networks | {f"module-{name}": module for name, module in self.models.modules.items()}

    def _stored_optimizers(self) -> dict[str, Optimizer]:
        """Return the optimisers by their files in a checkpoint."""
        of_modules = {f"optimizer-{name}": each for name, each in self.learner.module_optimizers.items()}
        return {"optimizer": self.learner.optimizer, **of_modules}

    def _save(self, stops: bool) -> None:
        """Write the curves and a checkpoint, if it is time to."""
        now = time.monotonic()
        self.seconds += now - self._clock
        self._clock = now
        is_due = stops or self._saved_steps < 0 or now - self._saved_at >= self.config.checkpoint_seconds
        if not self.run or not is_due:
            return
        self.validation.write(self.run)
        if self.steps == self._saved_steps:
            return
        league, snapshots = self.league.save()
        files = {
            **{name: network.state_dict() for name, network in self._stored_networks().items()},
            **{name: optimizer.tensors for name, optimizer in self._stored_optimizers().items()},
            **snapshots,
        }
        training = {
            "seconds": round(self.seconds, 1),
            "league": league,
            "curve": self.curve,
            "exploitability": self.validation.exploitability,
        }
        folder = run_folder.checkpoint_folder(self.run, self.steps)
        write_checkpoint(folder, self.design, self.steps, files, training, self.config.plays_greedily)
        run_folder.prune(self.run)
        self._saved_steps = self.steps
        self._saved_at = time.monotonic()

    def restore(self) -> None:
        """Take the state of the folder's newest sound checkpoint, if it has one."""
        stored: tuple[Checkpoint, dict[str, Tensors]] | None = None
        if self.run and checkpoints_in(self.run):
            checkpoint = read_checkpoint(self.run, whole=True)
            run_folder.set_aside_after(checkpoint.folder)
            stored = checkpoint, {name: checkpoint.tensors(name) for name in checkpoint.digests}
        stored = self.processes.from_first(stored)
        if stored is None:
            return
        checkpoint, files = stored
        try:
            for name, network in self._stored_networks().items():
                load_weights(network, files[name], checkpoint.folder / f"{name}.safetensors")
            for name, optimizer in self._stored_optimizers().items():
                optimizer.restore(files[name])
            self.league.restore(checkpoint.training["league"], files)
            self.seconds = float(checkpoint.training["seconds"])
            self.validation.restore(checkpoint.training)
        except (KeyError, TypeError, AttributeError, RuntimeError):
            raise CluedoError(f"{checkpoint.folder} is damaged; move it away to resume from the one before") from None
        self.steps = checkpoint.steps
        self._saved_steps = checkpoint.steps
