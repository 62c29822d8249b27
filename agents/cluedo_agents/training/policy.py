"""Our networks as a policy class for sb3-contrib's MaskablePPO."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from cluedo_agents.networks.design import Design
from cluedo_agents.networks.models import masked_log_probs, sample
from cluedo_env import CluedoError, Rules
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.variant.actions import SPACES
from cluedo_env.variant.board import BOARDS


def _infer_design(observation_space: spaces.Space, action_space: spaces.Space, board: Any, **sizes: Any) -> Design:
    for each in BOARDS if board is None else [board]:
        for encoding in (Encoding(actions, beliefs) for actions in SPACES for beliefs in (True, False)):
            fits_actions = action_space == spaces.Discrete(len(encoding.action_table(Rules(board=each))))
            if fits_actions and observation_space.shape == (encoding.observation_size(Rules(board=each)),):
                return Design(actions=encoding.actions, beliefs=encoding.beliefs, board=each, **sizes)
    raise CluedoError("CardPolicy needs Cluedo-v0's own spaces; for a board of your own, give policy_kwargs a board")


class CardPolicy(MaskableActorCriticPolicy):
    """`MaskablePPO(CardPolicy, env)`. It works out the action space and observation from the spaces."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        network: str = Design.network,
        width: int = Design.width,
        context: int = Design.context,
        board: Any = None,
        bfloat16: bool = False,
        **keywords: Any,
    ) -> None:
        self._autocast = bfloat16
        self.design = _infer_design(
            observation_space, action_space, board, network=network, width=width, context=context
        )
        super().__init__(observation_space, action_space, lr_schedule, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self.design.build()
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        design = {key: getattr(self.design, key) for key in ("network", "width", "context", "board")}
        return super()._get_constructor_parameters() | design

    def run_network(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor, Tensor]:
        """Log odds of the actions, the value, and the guess at the envelope.

        It skips torch's distribution objects, whose checks cost as much as the network.
        """
        with torch.autocast(observations.device.type, torch.bfloat16, self._autocast):
            logits, value, guess = self.network(observations.float())
        flags = None if masks is None else torch.as_tensor(masks, device=logits.device).bool().reshape(logits.shape)
        return masked_log_probs(logits, flags), value, guess

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, value, _ = self.run_network(obs, action_masks)
        actions = log_probs.argmax(1) if deterministic else sample(log_probs, torch.rand(len(obs), device=obs.device))
        return actions, value, log_probs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, value, _ = self.run_network(obs, action_masks)
        return value, log_probs.gather(1, actions[:, None])[:, 0], entropy_of(log_probs)

    def get_distribution(self, obs: Any, action_masks: np.ndarray | None = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.run_network(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        return self.run_network(obs, None)[1]


def entropy_of(log_probs: Tensor) -> Tensor:
    return -(log_probs.softmax(1) * log_probs).sum(1)
