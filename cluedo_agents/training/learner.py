"""The update: passes over the rollouts in minibatches, each a gradient step on the algorithm's loss."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from cluedo_agents.networks.calls import call_network, memory_size, unroll
from cluedo_agents.networks.distribution import LegalActions, to_device
from cluedo_agents.training import loss_checks
from cluedo_agents.training.buffer import Minibatch, Sequences
from cluedo_agents.training.config import ALGORITHMS, Config, function_named
from cluedo_agents.training.hardware import Hardware
from cluedo_agents.training.models import Models
from cluedo_agents.training.optimizers import Optimizer
from cluedo_agents.training.processes import Processes
from cluedo_agents.training.rollout import Rollout
from cluedo_agents.training.tables import PPO
from cluedo_env import CluedoError

Terms = dict[str, Tensor]


class Part(NamedTuple):
    """As much of a minibatch as goes through the network at once. It is of one variant."""

    rollout: Rollout
    sequences: Sequences
    advantages: Tensor


class Learner:
    def __init__(self, config: Config, models: Models, hardware: Hardware, processes: Processes) -> None:
        self.loss = function_named(ALGORITHMS.get(config.algorithm, config.algorithm))
        self.optimizer = Optimizer(config.ppo.optimizer, models.network.parameters())
        self.module_optimizers = {
            name: Optimizer(config.modules[name].optimizer, module.parameters())
            for name, module in models.modules.items()
        }
        self._optimizers = [self.optimizer, *self.module_optimizers.values()]
        # Each step size follows the policy's schedule.
        self._rate_factors = [1, *(each.learning_rate / config.ppo.learning_rate for each in config.modules.values())]
        self._weights = [weight for optimizer in self._optimizers for weight in optimizer.weights]
        self._is_users_loss = config.algorithm not in ALGORITHMS
        self._hardware = hardware
        self._processes = processes
        # The number of finished decisions varies, but all processes must take as many gradient steps.
        self._batches = math.ceil(config.rollout_size / config.ppo.batch)

    def update(self, rollouts: Sequence[Rollout], settings: PPO) -> dict[str, float]:
        """Train on the rollouts, and return the means of the loss's terms. A minibatch has its share of each."""
        for rollout in rollouts:
            rollout.models.set_training(True)
        totals: Terms = {}
        for _ in range(settings.epochs):
            shuffled = [rollout.buffer.shuffled(self._batches, rollout.uses_bfloat16) for rollout in rollouts]
            for drawn in zip(*shuffled, strict=True):
                parts = self._parts(rollouts, drawn)
                gradient = self._gradient(parts, settings, totals)
                self._descend(self._processes.mean(gradient), settings.learning_rate)

        # Only here does the CPU wait for the device.
        if not all(weight.isfinite().all() for weight in self._weights):
            raise CluedoError("training has diverged (a weight is not finite); lower the learning_rate")
        return {name: float(total) / (settings.epochs * self._batches) for name, total in totals.items()}

    def _parts(self, rollouts: Sequence[Rollout], drawn: Sequence[Tensor]) -> list[Part]:
        """Cut a minibatch into parts of whole sequences, and normalise its advantages over all of them."""
        parts = []
        for rollout, starts in zip(rollouts, drawn, strict=True):
            for some in self._hardware.parts(len(starts)):
                sequences = rollout.buffer.sequences(starts[some])
                parts.append(Part(rollout, sequences, rollout.buffer.advantages[sequences.rows]))
        if sum(len(part.advantages) for part in parts) < 2:
            return parts
        spread, mean = torch.std_mean(torch.cat([part.advantages for part in parts]))
        return [part._replace(advantages=(part.advantages - mean) / (spread + 1e-8)) for part in parts]

    def _gradient(self, parts: Sequence[Part], settings: PPO, totals: Terms) -> Tensor:
        """Return a minibatch's gradient for all the weights as one vector, and add its terms to `totals`."""
        gradient = torch.zeros(sum(each.size for each in self._optimizers), device=self._hardware.device)
        rows = sum(len(part.advantages) for part in parts)
        for part in parts:
            share = len(part.advantages) / rows
            terms = self._terms(part, settings)
            pieces = torch.autograd.grad(terms["loss"], self._weights, materialize_grads=True)
            gradient.add_(torch.cat([piece.flatten() for piece in pieces]), alpha=share)
            for name, term in terms.items():
                totals[name] = totals.get(name, 0) + share * term.detach()
        return gradient

    def _terms(self, part: Part, settings: PPO) -> Terms:
        """Return the algorithm's terms for a part, with the critic's loss added if there is a critic."""
        batch = self._minibatch(part)
        terms = self.loss(batch, settings)
        if self._is_users_loss:
            loss_checks.check_terms(terms)
            loss_checks.check_all_are_optimised(terms["loss"], self._weights)
        critic = part.rollout.models.critic
        if critic is None:
            return terms
        values = critic(batch.decisions.observations, batch.decisions.hidden)
        critic_loss = (values[:, 0] - batch.returns).square().mean()
        return terms | {"loss": terms["loss"] + critic_loss, "critic_loss": critic_loss}

    def _minibatch(self, part: Part) -> Minibatch:
        """Run the network, with its present weights, on a part's decisions."""
        device = self._hardware.device
        buffer = part.rollout.buffer
        models = part.rollout.models
        rows, batch_sizes = part.sequences
        decisions = buffer.decisions.take(rows)
        with part.rollout.low_precision():
            if memory_size(models.network):
                # Each sequence begins with the memory that the seat had in the rollout.
                first_memory = decisions.memories[: batch_sizes[0]]
                outputs, memory = unroll(models.network, decisions.observations, first_memory, batch_sizes)
            else:
                outputs, memory = call_network(models.network, decisions.observations)
        legal = LegalActions(decisions.masks, device)
        return Minibatch(
            decisions=decisions,
            advantages=to_device(part.advantages, device),
            returns=to_device(buffer.returns[rows], device),
            outputs=outputs,
            legal=legal,
            log_probs=legal.log_probs(outputs.logits),
            modules=models.modules,
            memory=memory,
        )

    def _descend(self, gradient: Tensor, rate: float) -> None:
        """Let each optimiser clip its own gradient, so that a module's loss cannot shrink the policy's step."""
        pieces = gradient.split([each.size for each in self._optimizers])
        for optimizer, piece, factor in zip(self._optimizers, pieces, self._rate_factors, strict=True):
            optimizer.step(piece, rate * factor)

    def check(self, rollout: Rollout, settings: PPO) -> None:
        """Work out the loss on a trial rollout, and refuse it unless it trains just the weights that it should."""
        rollout.models.set_training(True)
        part = self._parts([rollout], rollout.buffer.shuffled(1))[0]
        loss = self._terms(part, settings)["loss"]
        loss_checks.check_all_are_optimised(loss, self._weights)
        loss_checks.check_all_are_used(loss, {name: each.weights for name, each in self.module_optimizers.items()})
