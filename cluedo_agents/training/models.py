"""The torch modules of a run: the policy's network, an earlier copy of it, and the further modules of its config."""

import copy
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import nn

from cluedo_agents.networks.design import share_weights
from cluedo_agents.networks.own import build_module, check_critic, check_sizes_are_known
from cluedo_agents.training.config import Config
from cluedo_env import Rules

CRITIC = "critic"


@dataclass(frozen=True)
class Models:
    network: nn.Module
    reference: nn.Module | None
    """The earlier policy that a loss may pull toward. Without one, that is the policy that played the rollout."""
    modules: dict[str, nn.Module]
    """By their names in `[modules]`. They may see hidden cards, so no agent ever gets them."""

    @classmethod
    def build(cls, config: Config, network: nn.Module, device: torch.device) -> "Models":
        """Make the modules that go with this network."""
        reference = None
        if config.algorithm != "ppo" and config.ppo.kl_every:
            reference = copy.deepcopy(network).requires_grad_(False).eval()
        spec = config.design.spec
        modules = {name: build_module(each.class_, spec, each.options) for name, each in config.modules.items()}
        if CRITIC in modules:
            check_critic(config.modules[CRITIC].class_, modules[CRITIC], spec)
        for name, module in modules.items():
            check_sizes_are_known(config.modules[name].class_, module)
        return cls(network, reference, {name: module.to(device) for name, module in modules.items()})

    @property
    def critic(self) -> nn.Module | None:
        return self.modules.get(CRITIC)

    def for_variant(self, config: Config, rules: Rules) -> "Models":
        """Return twins that are built for a variant's sizes, and share their weights with these."""
        design = config.design
        if rules == design.rules:
            return self
        spec = replace(design, rules=rules).spec
        modules = {}
        for name, each in config.modules.items():
            misfit = f"modules.{name} has weights that depend on the variant's sizes; train variants of one size"
            modules[name] = share_weights(
                self.modules[name], partial(build_module, each.class_, spec, each.options), misfit
            )
        reference = None if self.reference is None else design.twin_for(rules, self.reference).eval()
        return Models(design.twin_for(rules, self.network), reference, modules)

    def set_training(self, training: bool) -> None:
        """Switch layers such as dropout on for the update, and off for playing."""
        for module in (self.network, *self.modules.values()):
            module.train(training)
