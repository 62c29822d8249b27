"""The update: passes over the rollouts in minibatches, each a gradient step on the algorithm's loss."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from cluedo_agents.training import hardware
from cluedo_agents.training.buffer import Minibatch
from cluedo_agents.training.config import ALGORITHMS, PPO, Config, function_named
from cluedo_agents.training.legal import LegalActions
from cluedo_agents.training.optimizers import Optimizer
from cluedo_agents.training.processes import Processes
from cluedo_agents.training.rollout import Rollout
from cluedo_env import CluedoError

MAX_GRADIENT_NORM = 0.5

Terms = dict[str, Tensor]
Part = tuple[Rollout, Tensor, Tensor]
"""Some of a minibatch: rows of one rollout, and their advantages."""


class Learner:
    def __init__(self, config: Config, network: nn.Module, workers: hardware.Workers, processes: Processes) -> None:
        self.loss = function_named(ALGORITHMS.get(config.algorithm, config.algorithm))
        self.optimizer = Optimizer(config.ppo.optimizer, network.parameters())
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._workers, self._processes = workers, processes
        # The number of finished decisions varies, but all processes must take as many gradient steps.
        self._batches = -(-config.rollout_size // config.ppo.batch)

    def update(self, rollouts: Sequence[Rollout], settings: PPO) -> dict[str, float]:
        """Each minibatch has its share of every rollout. Returns the means of the loss's terms."""
        for rollout in rollouts:
            rollout.network.train()
        totals: Terms = {}
        for _ in range(settings.epochs):
            for drawn in zip(*(rollout.buffer.shuffled(self._batches) for rollout in rollouts), strict=True):
                gradient = torch.zeros(sum(weight.numel() for weight in self._weights), device=self._workers.device)
                task = partial(self._gradient, settings, sum(map(len, drawn)))
                for share, terms in self._workers.map(task, self._parts(rollouts, drawn)):
                    gradient += share
                    totals |= {name: totals.get(name, 0) + term for name, term in terms.items()}
                self._descend(self._processes.mean(gradient), settings.learning_rate)

        # Only here does the processor wait for the device.
        if not all(weight.isfinite().all() for weight in self._weights):
            raise CluedoError("training has diverged (a weight is not finite); lower ppo.learning_rate")
        return {name: float(total) / (settings.epochs * self._batches) for name, total in totals.items()}

    def _parts(self, rollouts: Sequence[Rollout], drawn: Sequence[Tensor]) -> list[Part]:
        """A minibatch, with its advantages normalised, in parts that threads can work on."""
        advantages = torch.cat([rollout.buffer.advantages[rows] for rollout, rows in zip(rollouts, drawn, strict=True)])
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        return [
            (rollout, rows[part], own[part])
            for rollout, rows, own in zip(rollouts, drawn, advantages.split(list(map(len, drawn))), strict=True)
            for part in self._workers.parts(len(rows))
        ]

    def _gradient(self, settings: PPO, size: int, part: Part) -> tuple[Tensor, Terms]:
        """The share that a part has in the gradient of a minibatch of this size, as one vector, and in its terms."""
        rollout, rows, advantages = part
        device, decisions = self._workers.device, rollout.buffer.decisions.take(rows)
        outputs, legal = rollout.run_network(decisions.observations), LegalActions(decisions.masks, device)
        advantages, returns = (
            each.to(device, non_blocking=True) for each in (advantages, rollout.buffer.returns[rows])
        )
        batch = Minibatch(decisions, advantages, returns, outputs, legal, legal.log_probs(outputs.logits))
        terms, share = self.loss(batch, settings), len(rows) / size
        if not isinstance(terms, dict) or "loss" not in terms:
            raise CluedoError('the algorithm must return a dict of scalar tensors; call the one to minimise "loss"')
        gradients = torch.autograd.grad(terms["loss"] * share, self._weights, materialize_grads=True)
        return torch.cat([each.flatten() for each in gradients]), {key: share * terms[key].detach() for key in terms}

    def _descend(self, gradient: Tensor, rate: float) -> None:
        gradient *= (MAX_GRADIENT_NORM / (gradient.norm() + 1e-6)).clamp(max=1)
        pieces = gradient.split([weight.numel() for weight in self._weights])
        self.optimizer.step(map(Tensor.view_as, pieces, self._weights), rate)
