"""sb3-contrib's MaskablePPO for a table at which the policy may play any number of seats.

The loss is SB3's, with two more terms: a KL to an earlier policy, and the network's guess at the envelope. The true
envelope is only ever a label. The input of policy and critic is the seat's observation.
"""

import copy
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor, nn

from cluedo_agents.networks.design import Design
from cluedo_agents.training import hardware
from cluedo_agents.training.buffer import Decisions, SeatBuffer
from cluedo_agents.training.config import Config
from cluedo_agents.training.league import League
from cluedo_agents.training.legal import LegalActions
from cluedo_agents.training.optimizers import OPTIMIZERS
from cluedo_agents.training.policy import CardPolicy, policy_keywords, spaces_of
from cluedo_agents.training.processes import Processes
from cluedo_env import CluedoError, Games


class Losses(NamedTuple):
    """Means over some decisions, under SB3's names for them where it has one."""

    policy_gradient_loss: Tensor
    entropy_loss: Tensor
    value_loss: Tensor
    guess_loss: Tensor
    kl_loss: Tensor
    approx_kl: Tensor  # only logged


class SelfPlayPPO(MaskablePPO):
    policy: CardPolicy
    batch_size: int
    rollout_buffer: SeatBuffer  # type: ignore[assignment]
    league: League
    """Seats the rivals. It needs the network, so it is set afterwards."""

    def __init__(self, games: Games, design: Design, config: Config, processes: Processes) -> None:
        ppo = config.ppo
        super().__init__(
            CardPolicy,
            None,  # type: ignore[arg-type]
            learning_rate=ppo.learning_rate,
            n_steps=ppo.rollout,
            batch_size=ppo.batch,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            ent_coef=ppo.entropy,
            vf_coef=ppo.value,
            rollout_buffer_class=SeatBuffer,  # type: ignore[arg-type]
            rollout_buffer_kwargs={
                "seats": int(games.players.max()),
                "cards": len(games.rules.cards),
                "with_reference": ppo.kl > 0,
            },
            policy_kwargs=policy_keywords(design)
            | {
                "bfloat16": config.bfloat16 and hardware.has_fast_bfloat16(config.device),
                "optimizer_class": OPTIMIZERS[ppo.optimizer],
            },
            device=processes.own_device(config.device),
            _init_setup_model=False,
        )
        # `Games` is no VecEnv, since its rewards are by seat. `learn` only hands it on to `collect_rollouts`.
        self.env, self.n_envs, self._last_obs = games, len(games), np.empty(0)  # type: ignore[assignment]
        self.observation_space, self.action_space = spaces_of(design)
        self._setup_model()

        self.guess_coef, self.kl_coef = ppo.guess, ppo.kl
        self.turn_limit = ppo.turn_limit or ("draw" if games.rules.last_player_wins else "bootstrap")
        self.reference: nn.Module | None = (
            copy.deepcopy(self.policy.network).eval() if ppo.kl and ppo.kl_every else None
        )
        """The policy that the KL term pulls toward. Without one, that is the policy that played the rollout."""
        self.game_seconds = 0.0
        """Time spent in the games, the rivals' decisions included."""
        self._processes = processes
        self._workers = hardware.Workers(
            self.device, processes.own_threads(config.threads), ppo.batch // len(processes)
        )
        self._weights = [weight for weight in self.policy.parameters() if weight.requires_grad]

    def collect_rollouts(  # type: ignore[override]
        self, env: Games, callback: BaseCallback, rollout_buffer: SeatBuffer, n_rollout_steps: int, use_masking: bool
    ) -> bool:
        games, buffer = env, rollout_buffer
        self.policy.set_training_mode(False)
        buffer.reset()
        callback.on_rollout_start()
        for _ in range(n_rollout_steps):
            with self._in_games():
                seen = games.observations, games.masks, games.envelopes()
            # A seat that is out still shows cards, but has nothing at stake.
            decisions = buffer.add(games.to_move, counted=~games.out)
            uniforms = torch.rand(len(games), device=self.device)
            self._workers.map(partial(self._decide, decisions, *seen, uniforms), len(games))
            actions = decisions.actions.numpy(force=True)

            with self._in_games():
                self.league.seat_rivals(games)
                games.step(actions)
            buffer.pay(games.rewards + self._worth_at_turn_limit(games), games.ended)
            self.league.learn_from(games)
            self.num_timesteps += len(games) * len(self._processes)
            if not callback.on_step():
                return False
        buffer.compute_returns_and_advantage()
        callback.on_rollout_end()
        return True

    @torch.no_grad()
    def _decide(
        self,
        decisions: Decisions,
        observations: np.ndarray,
        masks: np.ndarray,
        envelopes: np.ndarray,
        uniforms: Tensor,
        part: slice,
    ) -> None:
        """Fill in the decisions of some of the games."""
        rows = decisions.cut(part)
        rows.observations.copy_(torch.from_numpy(observations[part]))
        rows.masks.copy_(torch.from_numpy(masks[part]))
        rows.envelopes.copy_(torch.from_numpy(envelopes[part]))
        logits, values, _ = self.policy.run_network(rows.observations)
        legal = LegalActions(rows.masks)
        log_probs = legal.log_probs(logits)
        rows.actions.copy_(legal.sample(log_probs, uniforms[part]))
        rows.log_probs.copy_(legal.of_actions(log_probs, rows.actions))
        rows.values.copy_(values[:, 0])
        if self.reference is not None:
            legal.write(rows.reference, legal.log_probs(self.reference(rows.observations)[0]))
        elif self.kl_coef:
            legal.write(rows.reference, log_probs)

    @torch.no_grad()
    def _worth_at_turn_limit(self, games: Games) -> np.ndarray:
        """By [game, seat], what the seats of the games that were just cut off get in place of a result."""
        worth, cut_off = np.zeros_like(games.rewards), games.ended & games.truncated[:, None]
        if self.turn_limit == "draw":
            worth += cut_off / games.players[:, None]
        elif self.turn_limit == "bootstrap" and cut_off.any():
            observations = torch.as_tensor(games.final_observations[cut_off[games.done]], device=self.device)
            worth[cut_off] = self.gamma * self.policy.predict_values(observations)[:, 0].numpy(force=True)
        return worth

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        buffer, history = self.rollout_buffer, []
        # The number of finished decisions varies, but all processes must take as many gradient steps.
        batches = -(-self.n_steps * self.n_envs * len(self._processes) // self.batch_size)
        for _ in range(self.n_epochs):
            shuffled = buffer.finished[torch.randperm(len(buffer.finished), device=self.device)]
            for drawn in shuffled.tensor_split(batches):
                rows = drawn[(drawn % self.n_envs).argsort()]  # by game, which keeps tables of one size together
                advantages = buffer.advantages[rows]
                if len(rows) > 1:
                    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
                gradient = torch.zeros(sum(weight.numel() for weight in self._weights), device=self.device)
                for share, losses in self._workers.map(partial(self._gradient, rows, advantages), len(rows)):
                    gradient += share
                    history.append(losses)
                self._descend(self._processes.mean(gradient))
            self._n_updates += 1

        # Only here does the processor wait for the device.
        if not all(weight.isfinite().all() for weight in self._weights):
            raise CluedoError("training has diverged (a weight is not finite); lower ppo.learning_rate")
        means = torch.stack(history).mean(0).tolist() if history else []
        for name, mean in zip(Losses._fields, means, strict=False):
            self.logger.record(f"train/{name}", mean)

    def _gradient(self, rows: Tensor, advantages: Tensor, part: slice) -> tuple[Tensor, Tensor]:
        """The share that a part of a batch has in its gradient, as one vector; and that part's losses."""
        buffer = self.rollout_buffer
        losses = self.losses(buffer.decisions.take(rows[part]), advantages[part], buffer.returns[rows[part]])
        loss = (
            losses.policy_gradient_loss
            + self.ent_coef * losses.entropy_loss
            + self.vf_coef * losses.value_loss
            + self.guess_coef * losses.guess_loss
            + self.kl_coef * losses.kl_loss
        )
        gradients = torch.autograd.grad(loss * (len(rows[part]) / len(rows)), self._weights, materialize_grads=True)
        return torch.cat([each.flatten() for each in gradients]), torch.stack(losses).detach()

    def losses(self, decisions: Decisions, advantages: Tensor, returns: Tensor) -> Losses:
        logits, values, guess = self.policy.run_network(decisions.observations)
        legal = LegalActions(decisions.masks)
        log_probs = legal.log_probs(logits)
        weights = log_probs.exp() / len(logits)  # for an expectation in each row, and the mean over the rows
        log_ratio = legal.of_actions(log_probs, decisions.actions) - decisions.log_probs
        ratio, clip, zero = log_ratio.exp(), self.clip_range(1), values.new_zeros(())  # type: ignore[operator]
        return Losses(
            policy_gradient_loss=-torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean(),
            entropy_loss=weights @ log_probs,
            value_loss=(values[:, 0] - returns).square().mean(),
            guess_loss=zero if guess is None else -(guess * decisions.envelopes).sum(1).mean(),
            kl_loss=weights @ (log_probs - legal.read(decisions.reference)) if self.kl_coef else zero,
            approx_kl=(ratio - 1 - log_ratio).mean(),
        )

    def _descend(self, gradient: Tensor) -> None:
        gradient *= (self.max_grad_norm / (gradient.norm() + 1e-6)).clamp(max=1)
        for weight, part in zip(self._weights, gradient.split([each.numel() for each in self._weights]), strict=True):
            weight.grad = part.view_as(weight)
        self.policy.optimizer.step()

    @contextmanager
    def _in_games(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.game_seconds += time.perf_counter() - start
