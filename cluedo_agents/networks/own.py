"""A network of the user's own, named as `module:Class`."""

from typing import Any

import torch
from torch import Tensor, nn

from cluedo_agents.importing import imported
from cluedo_agents.networks.interface import NetworkSpec
from cluedo_env import CluedoError


def build_own(name: str, spec: NetworkSpec, options: dict[str, Any]) -> nn.Module:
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
