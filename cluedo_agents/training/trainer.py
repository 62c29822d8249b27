"""One run from first step to last: rollouts and updates, with the league, evaluations and checkpoints between."""

import copy
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger, configure
from stable_baselines3.common.utils import ConstantSchedule

from cluedo_agents.arena.match import evaluate
from cluedo_agents.networks.checkpoint import (
    Checkpoint,
    Tensors,
    checkpoints_in,
    load_weights,
    read_checkpoint,
    write_checkpoint,
)
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.registry import checkpoint_path, make_agent
from cluedo_agents.training import hardware, run_folder, schedules
from cluedo_agents.training.algorithm import SelfPlayPPO
from cluedo_agents.training.config import Config
from cluedo_agents.training.curve import draw_curve
from cluedo_agents.training.league import League
from cluedo_agents.training.optimizers import optimizer_tensors, restore_optimizer
from cluedo_agents.training.processes import Processes
from cluedo_agents.training.responses import freeze, response_config
from cluedo_env import CluedoError, Games
from cluedo_env.files import write_atomic, write_json
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import RULE_KEYWORDS

Report = Callable[[int, dict[str, float]], None]


def _games_for(config: Config, processes: Processes) -> Games:
    env = config.env
    if env.games % len(processes):
        raise CluedoError(f"{len(processes)} processes cannot share {env.games} games evenly; change env.games")
    count = env.games // len(processes)
    return Games(
        env.rules(),
        count,
        0,
        # Side by side, small tables spare the network the work on their empty seats.
        players=sorted(np.resize(env.players, count).tolist()),
        **env.model_dump(include={"actions", "beliefs", "events", "tallies", "shaping"}),
        skip_forced=True,
        gamma=config.ppo.gamma,
        threads=processes.own_threads(config.threads),
    )


class Trainer:
    """Making one writes nothing, so a config that cannot be run leaves no folder."""

    def __init__(self, config: Config, run: Path, processes: Processes | None = None) -> None:
        self.config, self.run, self.stopping = config, run, False
        self.processes = Processes() if processes is None else processes
        hardware.prepare(config.device)
        self.games, self.design = _games_for(config, self.processes), config.design
        torch.manual_seed(derive_seed(config.seed, "weights"))
        self.model = SelfPlayPPO(self.games, self.design, config, self.processes)
        self.network = self.model.policy.network
        self.league = self.model.league = League(config, self.network, self._train_exploiter)
        self.player = copy.deepcopy(self.network) if config.ppo.average_steps else self.network
        """The network that the run plays with: the learner, or the average of its weights."""
        self._rivals = {name: make_agent(name) for name in config.evaluation.against}
        self.curve: list[dict[str, Any]] = []
        self.seconds, self._saved_steps = 0.0, -1
        if (start := config.policy.start_from) and self.processes.from_first(not checkpoints_in(run)):
            weights = read_checkpoint(checkpoint_path(start)).tensors("model") if self.processes.is_first else None
            for network in self._networks().values():
                added = getattr(network, "added_layers", ())
                own = {name: value for name, value in network.state_dict().items() if name.startswith(added)}
                load_weights(network, own | self.processes.from_first(weights), start)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    @property
    def game_seconds(self) -> float:
        """The time that training has spent in the games so far, the rivals' decisions included."""
        return self.model.game_seconds

    def stop_soon(self) -> None:
        """Save and stop after the update under way."""
        self.stopping = True

    def train(self, report: Report) -> None:
        """Go on from the folder's checkpoint, if it has one. `report` hears the steps and the newest win rates."""
        self.restore()
        self._begin()
        try:
            while True:
                finished = self.steps >= self.config.steps
                stops = self.processes.any(self.stopping) or finished
                if self.processes.is_first:
                    self._evaluate(finished)
                    report(self.steps, {point["against"]: point["win_rate"] for point in self.curve})
                    self._save(stops)
                if stops:
                    return
                self._learn_from_a_rollout()
        finally:
            self.model.logger.close()

    def _begin(self) -> None:
        # A resumed run goes on with new games; those that were under way are not stored.
        seed = derive_seed(self.config.seed, f"training from {self.steps} in process {self.processes.rank}")
        torch.manual_seed(seed)
        self.league.rng = np.random.default_rng(seed)
        self.league.draw(self.steps)
        self.league.seat_rivals(self.games)
        self.games.reset(seed)
        self.model.set_logger(Logger(None, []))
        if self.processes.is_first:
            run_folder.write_description(self.run, self.config)
            self.model.set_logger(configure(str(self.run / "tensorboard"), ["tensorboard"]))
        self._clock = self._saved_at = time.monotonic()

    def _learn_from_a_rollout(self) -> None:
        model, ppo, before = self.model, self.config.ppo, self.steps
        model.lr_schedule = ConstantSchedule(schedules.learning_rate(self.config, before))
        model.ent_coef = schedules.entropy_weight(self.config, before)
        self.league.draw(before)
        start = time.perf_counter()
        model.learn(1, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]

        if model.reference is not None and self.steps // ppo.kl_every > before // ppo.kl_every:
            model.reference.load_state_dict(self.network.state_dict())
        if ppo.average_steps:
            # Until the run is as long as the average, all updates count the same.
            rate = min((self.steps - before) / min(ppo.average_steps, self.steps), 1)
            for mean, new in zip(self.player.state_dict().values(), self.network.state_dict().values(), strict=True):
                mean.copy_(mean.lerp(new, rate) if mean.is_floating_point() else new)

        model.logger.record("train/entropy_weight", model.ent_coef)
        model.logger.record("time/fps", (self.steps - before) / (time.perf_counter() - start))
        for name, score in self.league.scores.items():
            model.logger.record(f"league/{name}", score)
        model.logger.dump(self.steps)

    def _train_exploiter(self) -> torch.nn.Module:
        """A short run of its own, by the protocol of `cluedo exploit`, from and against the present weights."""
        config, weights = self.config, None
        if self.processes.is_first:
            with tempfile.TemporaryDirectory(prefix="cluedo-exploiter-") as folder:
                frozen = Path(folder, "frozen")
                settings = config.model_dump(include={"threads", "device", "bfloat16"})
                settings |= {"steps": config.league.exploit_steps, "seed": derive_seed(config.seed, f"at {self.steps}")}
                env = config.env.model_dump(include={*RULE_KEYWORDS, "shaping"})
                target = freeze(self.network, self.design, frozen)
                exploiter = Trainer(response_config(target, frozen, self.design, env, **settings), Path(folder, "run"))
                exploiter.train(lambda *_: None)
                weights = {name: value.cpu() for name, value in exploiter.network.state_dict().items()}
        network = copy.deepcopy(self.network)
        network.load_state_dict(self.processes.from_first(weights))
        return network

    def _evaluate(self, finished: bool) -> None:
        settings = self.config.evaluation
        every = 1 if finished else settings.every
        if not self._rivals or (self.curve and self.steps // every <= self.curve[-1]["steps"] // every):
            return
        agent = NetworkAgent(self.player.eval(), self.design, greedy=settings.greedy)
        rules, threads = self.config.env.rules(settings.players), self.processes.own_threads(self.config.threads)
        for name, rival in self._rivals.items():
            result = evaluate(
                agent, rival, rules, settings.deals, self.config.seed, threads=threads, stream="validation"
            )
            self.curve.append({"steps": self.steps, "against": name} | {k: result[k] for k in ("win_rate", "interval")})
            self.model.logger.record(f"win_rate/{name}", result["win_rate"])
        self.model.logger.dump(self.steps)
        write_json(self.run / "curve.json", {"format": run_folder.FORMAT, "points": self.curve})
        try:
            write_atomic(self.run / "curve.png", draw_curve(self.curve, rules.players))
        except CluedoError as error:  # on Windows, a viewer that shows the picture locks it
            print(f"warning: {error}", file=sys.stderr)

    def _networks(self) -> dict[str, torch.nn.Module]:
        """By their files in a checkpoint."""
        networks = {"model": self.player}
        if self.player is not self.network:
            networks["learner"] = self.network
        return networks if self.model.reference is None else networks | {"reference": self.model.reference}

    def _save(self, stops: bool) -> None:
        now = time.monotonic()
        self.seconds, self._clock = self.seconds + now - self._clock, now
        due = stops or self._saved_steps < 0 or now - self._saved_at >= self.config.checkpoint_seconds
        if not due or self.steps == self._saved_steps:
            return
        league, snapshots = self.league.save()
        networks = {name: network.state_dict() for name, network in self._networks().items()}
        write_checkpoint(
            run_folder.checkpoint_folder(self.run, self.steps),
            self.design,
            self.steps,
            {**networks, "optimizer": optimizer_tensors(self.model.policy.optimizer), **snapshots},
            {"seconds": round(self.seconds, 1), "league": league, "curve": self.curve},
            self.config.evaluation.greedy,
        )
        run_folder.prune(self.run)
        self._saved_steps, self._saved_at = self.steps, time.monotonic()

    def restore(self) -> None:
        stored: tuple[Checkpoint, dict[str, Tensors]] | None = None
        if self.processes.is_first and checkpoints_in(self.run):
            checkpoint = read_checkpoint(self.run, whole=True)
            run_folder.set_aside_after(checkpoint.folder)
            stored = checkpoint, {name: checkpoint.tensors(name) for name in checkpoint.digests}
        if (stored := self.processes.from_first(stored)) is None:
            return
        checkpoint, files = stored
        try:
            for name, network in self._networks().items():
                load_weights(network, files[name], checkpoint.folder)
            restore_optimizer(self.model.policy.optimizer, files["optimizer"])
            self.league.restore(checkpoint.training["league"], files)
            self.seconds = float(checkpoint.training["seconds"])
            keys = "steps", "against", "win_rate", "interval"
            self.curve = [{key: point[key] for key in keys} for point in checkpoint.training["curve"]]
        except (KeyError, TypeError, AttributeError):
            raise CluedoError(f"{checkpoint.folder} is damaged; move it away to resume from the one before") from None
        self.model.num_timesteps = self._saved_steps = checkpoint.steps
