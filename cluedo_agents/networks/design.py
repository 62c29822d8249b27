"""`Design`: all that is needed to build a network that stored weights fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import torch
from torch import nn

from cluedo_agents.importing import QUALIFIED_NAME
from cluedo_agents.networks.cards import CardScorer
from cluedo_agents.networks.interface import NetworkSpec
from cluedo_agents.networks.own import build_network
from cluedo_agents.networks.plain import Plain
from cluedo_agents.networks.questions import QuestionScorer
from cluedo_agents.networks.recurrent import RecurrentScorer
from cluedo_agents.networks.sequence import SequenceScorer
from cluedo_agents.networks.stored import rules_in
from cluedo_agents.networks.styles import StyleScorer
from cluedo_agents.networks.symmetric import Symmetric
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import unknown

MAX_WIDTH = 2048
NETWORKS: dict[str, Callable[[NetworkSpec], nn.Module]] = {
    "cards": CardScorer,
    "mlp": Plain,
    "questions": QuestionScorer,
    "recurrent": RecurrentScorer,
    "sequence": SequenceScorer,
    "styles": StyleScorer,
    "symmetric": Symmetric,
}


def network_name(given: object) -> str:
    """Return a built-in network's name in its usual spelling, or a `module:Class` as it was given."""
    if isinstance(given, str) and re.fullmatch(QUALIFIED_NAME, given.strip()):
        return given.strip()
    if checks.word(given) not in NETWORKS:
        raise unknown("network", given, [*NETWORKS, "module:Class"])
    return checks.word(given)


def share_weights(original: nn.Module, build: Callable[[], nn.Module], misfit: str) -> nn.Module:
    """Build a second module, such as one for another variant, that holds the very same weight tensors.

    Raises:
        CluedoError: With the message `misfit`, if the two have weights of different shapes.
    """
    # Building draws first weights, which must not disturb the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        twin = build()
    shared = original.state_dict(keep_vars=True)
    if [each.shape for each in shared.values()] != [each.shape for each in twin.state_dict().values()]:
        raise CluedoError(misfit)
    if shared:
        twin.to(next(iter(shared.values())).device)
    twin.load_state_dict(shared, assign=True)
    return twin


@dataclass(frozen=True)
class Design:
    """A network's kind and size, and the variant, observation and actions that it is for."""

    network: str = "cards"
    width: int = 48
    context: int = 128
    actions: str = "compact"
    beliefs: bool = True
    events: int = 0
    tallies: bool = True
    rules: Rules = field(default_factory=Rules)
    options: dict[str, Any] = field(default_factory=dict)  # keywords for a class of the user's own

    @property
    def is_built_in(self) -> bool:
        return network_name(self.network) in NETWORKS

    @property
    def spec(self) -> NetworkSpec:
        return NetworkSpec(
            self.rules,
            Encoding(self.actions, self.beliefs, self.events, self.tallies),
            checks.whole(self.width, "width", 1, MAX_WIDTH),
            checks.whole(self.context, "context", 2, MAX_WIDTH),
        )

    def build(self) -> nn.Module:
        """Make a new network. One that is not built in is imported, so its design must be trusted."""
        if not self.is_built_in:
            return build_network(network_name(self.network), self.spec, self.options)
        if self.options:
            raise CluedoError(f"the {self.network} network takes no options; they are for a class of your own")
        return NETWORKS[network_name(self.network)](self.spec)

    def twin_for(self, rules: Rules, network: nn.Module) -> nn.Module:
        """Return a network for the sizes of another variant, which shares its weights with `network`."""
        if rules == self.rules:
            return network
        misfit = (
            f"the {self.network} network has weights for each input or action, so it cannot learn variants of "
            "different sizes together; use one that plays any variant, such as cards"
        )
        return share_weights(network, replace(self, rules=rules).build, misfit)

    def to_json(self) -> dict[str, Any]:
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        return content | {"rules": self.rules.to_json()}

    @classmethod
    def from_json(cls, content: object) -> "Design":
        required = ["network", "width", "context", "actions", "beliefs"]
        optional = ["events", "tallies", "rules", "options", "board"]
        found = checks.fields(content, "the network's design", required, optional)
        found["rules"] = rules_in(found)
        found.pop("board", None)
        return cls(**found)
