"""`Design`: all that is needed to build a network that stored weights fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import torch
from torch import Tensor, nn

from cluedo_agents.importing import QUALIFIED_NAME, imported
from cluedo_agents.networks.cards import CardScorer
from cluedo_agents.networks.interface import NetworkSpec
from cluedo_agents.networks.plain import Plain
from cluedo_agents.networks.questions import QuestionScorer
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
    "sequence": SequenceScorer,
    "styles": StyleScorer,
    "symmetric": Symmetric,
}


def network_name(given: object) -> str:
    """One of ours in its usual spelling, or `module:Class`."""
    if isinstance(given, str) and re.fullmatch(QUALIFIED_NAME, given.strip()):
        return given.strip()
    if checks.word(given) not in NETWORKS:
        raise unknown("network", given, [*NETWORKS, "module:Class"])
    return checks.word(given)


def _build_own(name: str, spec: NetworkSpec, options: dict[str, Any]) -> nn.Module:
    """Import the class, build it and try it once. This runs the module's code, so the name must be trusted."""
    try:
        kind = imported(name)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise TypeError("it is not a subclass of torch.nn.Module")
        network = kind(spec, **options).eval()
        with torch.no_grad():
            outputs = network(torch.zeros(2, spec.observation_size))
    except (Exception, SystemExit) as error:
        raise CluedoError(
            f"cannot make the network {name}: {type(error).__name__}: {' '.join(str(error).split())}; "
            "give module:Class for a module in this folder or installed, whose class takes a spec"
        ) from error
    logits, value, guess = (2, spec.action_count), (2, 1), (2, len(spec.rules.cards))
    parts = outputs if isinstance(outputs, tuple) else [outputs]
    shapes = [tuple(part.shape) if isinstance(part, Tensor) else part for part in parts]
    if not isinstance(outputs, tuple) or shapes not in ([logits, value], [logits, value, None], [logits, value, guess]):
        raise CluedoError(
            f"for two observations the network {name} returned the shapes {shapes}; "
            f"return a tuple of logits {logits}, values {value} and optionally a guess {guess}"
        )
    if not any(weight.requires_grad for weight in network.parameters()):
        raise CluedoError(f"the network {name} has no weights to train; assign its layers to self")
    return network


@dataclass(frozen=True)
class Design:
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
        """A network that is not built in is imported: never call this on a stranger's design without their trust."""
        if not self.is_built_in:
            return _build_own(network_name(self.network), self.spec, self.options)
        if self.options:
            raise CluedoError(f"the {self.network} network takes no options; they are for a class of your own")
        return NETWORKS[network_name(self.network)](self.spec)

    def twin_for(self, rules: Rules, network: nn.Module) -> nn.Module:
        """A network of this design as one for the variant's sizes. The two share the very same weights."""
        if rules == self.rules:
            return network
        with torch.random.fork_rng(devices=[]):
            twin = replace(self, rules=rules).build().to(next(network.parameters()).device)
        shapes = [[weights.shape for weights in each.state_dict().values()] for each in (network, twin)]
        if shapes[0] != shapes[1]:
            raise CluedoError(
                f"the {self.network} network has weights for each input or action, so it cannot learn variants of "
                "different sizes together; use one that plays any variant, such as cards"
            )
        twin.load_state_dict(network.state_dict(keep_vars=True), assign=True)
        return twin

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"rules": self.rules.to_json()}

    @classmethod
    def from_json(cls, content: object) -> "Design":
        required = ["network", "width", "context", "actions", "beliefs"]
        found = checks.fields(
            content, "the network's design", required, ["events", "tallies", "rules", "options", "board"]
        )
        found["rules"] = rules_in(found)
        found.pop("board", None)
        return cls(**found)
