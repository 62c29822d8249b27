"""MaskablePPO with one more loss: the network's guess at the envelope is trained on the truth.

The truth is only ever a label. The policy's input is the observation alone.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from cluedo_agents.networks.features import CARDS
from cluedo_agents.training.policy import CardPolicy, entropy_of
from cluedo_agents.training.vec_env import CluedoVecEnv


class LabelledBuffer(MaskableRolloutBuffer):
    """Keeps each observation's envelope, and reuses its arrays: fresh pages cost more than filling them."""

    def __init__(self, *arguments: Any, read_envelopes: Callable[[], np.ndarray], **keywords: Any) -> None:
        self._read_envelopes = read_envelopes
        super().__init__(*arguments, **keywords)
        self.action_masks = self.action_masks.astype(bool)
        self.envelopes = np.zeros((self.buffer_size + 1, self.n_envs, CARDS), np.float32)

    def reset(self) -> None:
        if not hasattr(self, "envelopes"):
            return super().reset()
        self.pos, self.full = 0, False
        self._label()

    def add(self, *arguments: Any, **keywords: Any) -> None:
        super().add(*arguments, **keywords)
        self._label()  # the environment has already stepped, so this is for the next observation

    def _label(self) -> None:
        self.envelopes[self.pos] = self._read_envelopes()

    def flat(self, name: str) -> torch.Tensor:
        array = getattr(self, name)[: self.buffer_size]
        return torch.from_numpy(array).flatten(0, 1).to(self.device)


class GuessingPPO(MaskablePPO):
    policy: CardPolicy
    rollout_buffer: LabelledBuffer

    def __init__(self, env: CluedoVecEnv, guess_coef: float, **keywords: Any) -> None:
        self.guess_coef = guess_coef
        buffer = {"rollout_buffer_class": LabelledBuffer, "rollout_buffer_kwargs": {"read_envelopes": env.envelopes}}
        super().__init__(CardPolicy, env, **buffer, **keywords)  # type: ignore[arg-type]

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        # Only a finished game has anything to add.
        super()._update_info_buffer(infos if dones is None else [infos[row] for row in np.flatnonzero(dones)])

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        clip = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        names = "observations", "action_masks", "actions", "log_probs", "advantages", "returns", "envelopes"
        columns = [self.rollout_buffer.flat(name) for name in names]
        figures = defaultdict(list)
        for _ in range(self.n_epochs):
            for rows in torch.randperm(len(columns[0]), device=self.device).split(self.batch_size):
                observations, masks, actions, old, advantages, returns, envelopes = (
                    column.index_select(0, rows) for column in columns
                )
                log_probs, values, guess = self.policy.run_network(observations, masks)
                ratio = (log_probs.gather(1, actions.long())[:, 0] - old).exp()
                advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
                terms = {
                    "policy_gradient_loss": -torch.min(
                        advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)
                    ).mean(),
                    "entropy_loss": -entropy_of(log_probs).mean(),
                    "value_loss": (values[:, 0] - returns).square().mean(),
                    "guess_loss": -(guess * envelopes).sum(1).mean(),
                }
                weights = 1.0, self.ent_coef, self.vf_coef, self.guess_coef
                self.policy.optimizer.zero_grad()
                torch.stack(
                    [weight * term for weight, term in zip(weights, terms.values(), strict=True)]
                ).sum().backward()
                torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm, foreach=True)
                self.policy.optimizer.step()
                terms["approx_kl"] = (ratio - 1 - ratio.log().clamp(min=-20)).mean()
                for name, term in terms.items():
                    figures[name].append(term.item())
            self._n_updates += 1
        for name, history in figures.items():
            self.logger.record(f"train/{name}", float(np.mean(history)))
