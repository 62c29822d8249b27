"""Building a user's network or module, and trying it before any training. This runs the user's code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from cluedo_agents.importing import imported
from cluedo_agents.networks.calls import memory_size
from cluedo_agents.networks.interface import NetworkSpec
from cluedo_env.errors import CluedoError, brief, cause_of

_ROWS = 2  # of the trial input


@contextmanager
def _reported(problem: str, fix: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise CluedoError(f"{problem}: {cause_of(error)}; {fix}") from error


def _shape(value: object) -> object:
    if isinstance(value, Tensor):
        return tuple(value.shape)
    return None if value is None else type(value).__name__


def build_module(name: str, spec: NetworkSpec, options: Mapping[str, Any], role: str = "module") -> nn.Module:
    """Import the class `module:Class`, and return `Class(spec, **options)` in evaluation mode."""
    fix = "give module:Class for a module in this folder or installed, whose class takes a spec"
    with _reported(f"cannot make the {role} {name}", fix):
        kind = imported(name)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise TypeError("it is not a subclass of torch.nn.Module")
        return kind(spec, **options).eval()


def build_network(name: str, spec: NetworkSpec, options: Mapping[str, Any]) -> nn.Module:
    """Build a user's policy network, and check what it returns."""
    network = build_module(name, spec, options, "network")
    size = memory_size(network)
    if type(size) is not int or size < 0:
        raise CluedoError(f"the network {name} has memory_size = {brief(size)}; give the length of its memory")

    inputs = [torch.zeros(_ROWS, spec.observation_size)]
    if size:
        inputs.append(torch.zeros(_ROWS, size))
        fix = "it declares memory_size, so it must take forward(observations, memory)"
    else:
        fix = "it must take forward(observations), or else declare memory_size"
    with _reported(f"cannot run the network {name}", fix), torch.no_grad():
        outputs = network(*inputs)
    _check_outputs(name, spec, size, outputs)

    if not any(weight.requires_grad for weight in network.parameters()):
        raise CluedoError(f"the network {name} has no weights to train; assign its layers to self")
    return network


def _check_outputs(name: str, spec: NetworkSpec, size: int, outputs: object) -> None:
    logits = (_ROWS, spec.action_count)
    values = (_ROWS, 1)
    guess = (_ROWS, len(spec.rules.cards))
    allowed: list[list[object]] = [[logits, values], [logits, values, None], [logits, values, guess]]
    wanted = f"logits {logits}, values {values} and optionally a guess {guess}"
    if size:
        memory = (_ROWS, size)
        allowed = [[*shapes, memory] for shapes in allowed]
        wanted += f", and last the new memory {memory}"
    found = [_shape(part) for part in outputs] if isinstance(outputs, tuple) else _shape(outputs)
    if found not in allowed:
        raise CluedoError(f"for two observations the network {name} returned {found}; return a tuple of {wanted}")


def check_critic(name: str, critic: nn.Module, spec: NetworkSpec) -> None:
    """Refuse a critic that does not give one value for each row."""
    fix = "it must take forward(observations, hidden)"
    with _reported(f"cannot run the critic {name}", fix), torch.no_grad():
        values = critic(torch.zeros(_ROWS, spec.observation_size), torch.zeros(_ROWS, spec.hidden_size))
    if _shape(values) != (_ROWS, 1):
        raise CluedoError(
            f"for two observations the critic {name} returned {_shape(values)}; return one tensor of values (2, 1)"
        )


def check_sizes_are_known(name: str, module: nn.Module) -> None:
    """Refuse a lazy layer that has not run yet, since an optimiser needs the shapes of its weights."""
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise CluedoError(
            f"the module {name} has a lazy layer, whose weights have no shape yet; give the layer its input size, "
            "such as spec.observation_size"
        )
