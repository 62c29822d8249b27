"""One run from first step to last: rollouts and updates, with the league, evaluations and checkpoints between."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from cluedo_agents.arena.match import evaluate
from cluedo_agents.networks.checkpoint import checkpoints_in, read_checkpoint, write_checkpoint
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.registry import checkpoint_path, make_agent
from cluedo_agents.training import hardware, run_folder
from cluedo_agents.training.algorithm import GuessingPPO
from cluedo_agents.training.config import Config
from cluedo_agents.training.curve import draw_curve
from cluedo_agents.training.league import League
from cluedo_agents.training.vec_env import CluedoVecEnv
from cluedo_env.errors import CluedoError
from cluedo_env.files import write_atomic, write_json
from cluedo_env.rules.chance import derive_seed


def build_model(config: Config) -> GuessingPPO:
    env, ppo = config.env, config.ppo
    games = CluedoVecEnv(
        env.games, gamma=ppo.gamma, threads=hardware.usable_threads(config.threads), **env.model_dump(exclude={"games"})
    )
    torch.manual_seed(derive_seed(config.seed, "weights"))
    return GuessingPPO(
        games,
        guess_coef=ppo.guess,
        learning_rate=lambda remaining: (
            ppo.learning_rate * max(remaining + env.games * ppo.rollout / config.steps, 0.0)
        ),
        n_steps=ppo.rollout,
        batch_size=ppo.batch,
        n_epochs=ppo.epochs,
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        clip_range=ppo.clip,
        vf_coef=ppo.value,
        device=config.device,
        policy_kwargs={
            **config.policy.model_dump(exclude={"start_from"}),
            "board": env.board,
            "bfloat16": config.bfloat16 and hardware.has_fast_bfloat16(config.device),
            "optimizer_kwargs": {"eps": 1e-5, "foreach": True},
        },
    )


class Trainer(BaseCallback):
    """Set `stopping` to end after this update."""

    model: GuessingPPO

    def __init__(self, config: Config, run: Path) -> None:
        super().__init__()
        self.config, self.run, self.stopping = config, run, False
        hardware.prepare(config.device, config.threads)
        self.model = build_model(config)
        self.games: CluedoVecEnv = self.model.env  # type: ignore[assignment]
        self.network, self.design = self.model.policy.network, self.model.policy.design
        self.league = League(config, self.network, self.design)
        self.judges = {name: make_agent(name) for name in config.evaluation.against}
        self.curve: list[dict[str, Any]] = []
        self.seconds = 0.0
        self._saved_steps, self._stops_now = -1, False
        if checkpoints_in(run):
            self._restore()
        elif start := config.policy.start_from:
            read_checkpoint(checkpoint_path(start)).load_into(self.network)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def train(self, report: Callable[[int, dict[str, float]], None]) -> None:
        """`report` hears the steps so far and the newest win rates."""
        self.report = report
        run_folder.write_description(self.run, self.config)
        # A resumed run goes on with new games; those that were under way are not stored.
        seed = derive_seed(self.config.seed, f"training from {self.steps}")
        self._rng = np.random.default_rng(seed)
        torch.manual_seed(seed)
        self.games.seed(seed)
        self._draw_league()
        self._clock = self._saved_at = time.monotonic()
        self.model.set_logger(configure(str(self.run / "tensorboard"), ["tensorboard"]))
        try:
            self.model.learn(max(self.config.steps - self.steps, 0), self, reset_num_timesteps=False)
            if self._stops_now:
                self.model.num_timesteps = self._saved_steps  # the step that ended the rollout is not kept
            else:
                self._evaluate(due=not self.curve or self.curve[-1]["steps"] < self.steps)
                self._save()
        finally:
            self.model.logger.close()

    def _on_rollout_start(self) -> None:
        config, every = self.config, self.config.evaluation.every
        self._evaluate(due=not self.curve or self.steps // every > self.curve[-1]["steps"] // every)
        self._stops_now = self.stopping
        if self._stops_now or self._saved_steps < 0 or time.monotonic() - self._saved_at >= config.checkpoint_seconds:
            self._save()
        self._draw_league()
        done = self.steps / config.steps
        self.model.ent_coef = (1 - done) * config.ppo.entropy + done * config.ppo.final_entropy
        for name, score in self.league.scores.items():
            self.model.logger.record(f"league/{name}", score)

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        self.league.learn_from(infos[row] for row in np.flatnonzero(self.locals["dones"]).tolist())
        if self.config.league.mixed:
            self._seat_rivals()
        return not self._stops_now

    def _draw_league(self) -> None:
        self._weights = self.league.opponents(self.steps, self._rng)
        self._seat_rivals()

    def _seat_rivals(self) -> None:
        """Choose the kind of table for the games that begin in the next step."""
        mixed = self._rng.random() < self.config.league.mixed
        rivals = max(self.config.env.players[: self.config.env.games]) - 1
        self.games.set_opponents([self._weights] * rivals if mixed else self._weights)

    @property
    def _table_size(self) -> int:
        return self.config.evaluation.players or self.config.env.players[0]

    def _evaluate(self, due: bool) -> None:
        learner = NetworkAgent(self.network, self.design)
        rules = self.config.env.rules(self._table_size)
        for name, judge in self.judges.items() if due else ():
            result = evaluate(
                learner, judge, rules, self.config.evaluation.deals, self.config.seed, stream="validation"
            )
            self.curve.append(
                {"steps": self.steps, "against": name} | {key: result[key] for key in ("win_rate", "interval")}
            )
            self.model.logger.record(f"win_rate/{name}", result["win_rate"])
        if due and self.curve:
            self.model.logger.dump(self.steps)
            write_json(self.run / "curve.json", {"format": run_folder.FORMAT, "points": self.curve})
            write_atomic(self.run / "curve.png", draw_curve(self.curve, self._table_size))
        self.report(self.steps, {point["against"]: point["win_rate"] for point in self.curve})

    def _save(self) -> None:
        self.seconds = self.seconds + time.monotonic() - self._clock
        self._clock = time.monotonic()
        if self.steps == self._saved_steps:
            return
        league, snapshots = self.league.save()
        moments = self.model.policy.optimizer.state_dict()["state"]
        optimizer = {f"{index}.{key}": value for index, state in moments.items() for key, value in state.items()}
        write_checkpoint(
            run_folder.checkpoint_folder(self.run, self.steps),
            self.design,
            self.steps,
            {"model": self.network.state_dict(), "optimizer": optimizer, **snapshots},
            {"seconds": round(self.seconds, 1), "league": league, "curve": self.curve},
        )
        run_folder.prune(self.run)
        self._saved_steps, self._saved_at = self.steps, time.monotonic()

    def _restore(self) -> None:
        checkpoint, optimizer = read_checkpoint(self.run), self.model.policy.optimizer
        checkpoint.load_into(self.network)
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for name, value in checkpoint.tensors("optimizer").items():
            index, _, key = name.partition(".")
            moments.setdefault(int(index), {})[key] = value
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        try:
            self.league.restore(checkpoint.training["league"], checkpoint)
            self.seconds = float(checkpoint.training["seconds"])
            keys = "steps", "against", "win_rate", "interval"
            self.curve = [{key: point[key] for key in keys} for point in checkpoint.training["curve"]]
        except (KeyError, TypeError, AttributeError):
            raise CluedoError(f"{checkpoint.folder} is damaged; move it away to resume from the one before") from None
        self.model.num_timesteps = self._saved_steps = checkpoint.steps
