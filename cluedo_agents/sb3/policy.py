"""Our networks as a policy class for sb3-contrib's MaskablePPO."""

import warnings
from contextlib import nullcontext
from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from cluedo_agents.networks.calls import call_network, memory_size
from cluedo_agents.networks.design import Design
from cluedo_agents.networks.distribution import entropy_of, masked_log_probs, sample
from cluedo_agents.networks.interface import Outputs
from cluedo_env import TASKS, CluedoError, Rules
from cluedo_env.variant.actions import SPACES
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.rules import PRESETS

_SB3_NET_ARCH = {"pi": [64, 64], "vf": [64, 64]}  # what SB3 fills in, and stores with a saved policy


def spaces_of(design: Design) -> tuple[spaces.Box, spaces.Discrete]:
    return spaces.Box(-1.0, 1.0, (design.spec.observation_size,), np.float32), spaces.Discrete(design.spec.action_count)


def policy_keywords(design: Design) -> dict[str, Any]:
    """The `policy_kwargs` that give a CardPolicy of this design."""
    return design.to_json()


def _infer_design(observations: spaces.Space, actions: spaces.Space, rules: Any, given: dict[str, Any]) -> Design:
    """The first design that has the given fields and these spaces."""
    shipped = [*({"board": board} for board in BOARDS), *({"preset": preset} for preset in PRESETS)]
    encodings = [{"actions": space, "beliefs": beliefs} for space, beliefs in product(SPACES, (True, False))]
    for variant in shipped if rules is None else [rules]:
        played = variant if isinstance(variant, Rules) else Rules(**variant)
        of_tasks = [asdict(task.encoding) for task in TASKS.values() if task.rules == played]
        for encoding in [*encodings, *of_tasks]:
            design = replace(Design(rules=played), **(encoding | given))
            if (design.spec.observation_size,) == observations.shape and spaces_of(design)[1] == actions:
                return design
    raise CluedoError(
        "CardPolicy needs a Cluedo environment's own spaces; give policy_kwargs the environment's rules (or board), "
        "events and tallies, where they are not the default's, a preset's or a task's"
    )


class CardPolicy(MaskableActorCriticPolicy):
    """Use one of our networks as the policy of sb3-contrib's MaskablePPO, as in `MaskablePPO(CardPolicy, env)`.

    The variant, the action space and whether there are beliefs follow from the spaces, for the built-in boards,
    presets and tasks. Give any other argument in MaskablePPO's `policy_kwargs`. The network reads observations as they
    are, so use `VecNormalize` only with `norm_obs=False`.

    Args:
        observation_space: The environment's, which MaskablePPO passes.
        action_space: The environment's, which MaskablePPO passes.
        lr_schedule: The learning rate, which MaskablePPO passes.
        network: A built-in network that is not recurrent, or `module:Class`, as `policy.network` in a training config.
        width: The number of features for each card.
        context: The number of features for the whole position.
        board: A board's name or file, as a short way to give `rules`.
        bfloat16: Whether to run the network in bfloat16, which is faster on some hardware.
        rules: The environment's `Rules`, or their keywords, if they are not a preset's.
        **keywords: The environment's `actions`, `beliefs`, `events` and `tallies`, the `options` of a network class of
            your own, and the keywords of `MaskableActorCriticPolicy`.

    Raises:
        CluedoError: If no variant and observation have these spaces, or if the network is recurrent.
    """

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
        *,
        rules: Rules | dict[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        if keywords.get("net_arch") not in (None, _SB3_NET_ARCH):
            warnings.warn("CardPolicy has no use for net_arch; size it with width and context", stacklevel=2)
        given = {key: keywords.pop(key) for key in {"actions", "beliefs", "events", "tallies", "options"} & {*keywords}}
        given |= {"network": network, "width": width, "context": context}
        variant = {"board": board} if rules is None and board is not None else rules
        self.design = _infer_design(observation_space, action_space, variant, given)
        self._autocast = bfloat16
        super().__init__(observation_space, action_space, lr_schedule, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self.design.build()
        if memory_size(self.network):
            raise CluedoError(
                f"the {self.design.network} network has a memory, which MaskablePPO cannot keep; train and play it "
                "with cluedo train and cluedo evaluate"
            )
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | policy_keywords(self.design)

    def run_network(self, observations: Any) -> Outputs:
        """Return the network's logits, value and guess at the envelope, in float32."""
        with torch.autocast(observations.device.type, torch.bfloat16) if self._autocast else nullcontext():
            return call_network(self.network, observations.float())[0]

    def _checked(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        """The actions' log-probabilities, and the value."""
        logits, value, _ = self.run_network(observations)
        flags = None if masks is None else torch.as_tensor(masks, device=logits.device).bool().reshape(logits.shape)
        log_probs = masked_log_probs(logits, flags)
        if log_probs[:, 0].isnan().any():
            raise CluedoError(
                "CardPolicy's outputs are not numbers: either the observations were normalised (it reads them as they "
                "are, so give VecNormalize norm_obs=False) or training has diverged (lower the learning rate)"
            )
        return log_probs, value

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return an action, the value and the action's log-probability, for each row."""
        log_probs, value = self._checked(obs, action_masks)
        actions = log_probs.argmax(1) if deterministic else sample(log_probs, torch.rand(len(obs), device=obs.device))
        return actions, value, log_probs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the value, the log-probability of the given action and the entropy, for each row."""
        log_probs, value = self._checked(obs, action_masks)
        return value, log_probs.gather(1, actions[:, None])[:, 0], entropy_of(log_probs)

    def get_distribution(self, obs: Any, action_masks: np.ndarray | None = None) -> MaskableDistribution:
        """Return the distribution over the legal actions, for each row."""
        return self.action_dist.proba_distribution(self._checked(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        """Return the value of each row."""
        return self.run_network(obs).value
