"""How a network is called, with or without a memory. Every caller goes through these functions.

A network returns a tuple of logits, values and optionally a guess. A recurrent one declares `memory_size`, is called
as `forward(observations, memory)`, and returns its new memory as the last item of that tuple.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from cluedo_agents.networks.interface import Outputs


def memory_size(network: nn.Module) -> int:
    """Return how many numbers a network keeps for each seat between decisions. It is 0 if it is not recurrent."""
    return getattr(network, "memory_size", 0)


def call_network(network: nn.Module, observations: Tensor, *inputs: object) -> tuple[Outputs, Tensor | None]:
    """Run a network on one decision in each row.

    Args:
        network: Any network, built in or a user's.
        observations: By [row, input].
        inputs: Further arguments of `forward`. For a recurrent network, the first is its memory by [row, unit].

    Returns:
        The outputs in float32, and the new memory if the network is recurrent.
    """
    returned: list[Any] = [part if part is None else part.float() for part in network(observations, *inputs)]
    memory = returned.pop() if memory_size(network) else None
    return Outputs(*returned), memory


def unroll(
    network: nn.Module, observations: Tensor, memory: Tensor, batch_sizes: Sequence[int]
) -> tuple[Outputs, Tensor | None]:
    """Run a recurrent network along sequences of decisions, so that gradients flow back through its memory.

    The rows are ordered as in torch's `PackedSequence`: the first decision of every sequence, then the second of every
    sequence that has one, and so on, with the longest sequences first.

    Args:
        network: A recurrent network. One that declares `takes_sequences` gets all the steps in a single call.
        observations: By [row, input].
        memory: The memory before each sequence, by [sequence, unit].
        batch_sizes: How many rows each step has.

    Returns:
        The outputs for every row, and the memory after it.
    """
    if getattr(network, "takes_sequences", False):
        return call_network(network, observations, memory, batch_sizes)
    steps = []
    memories = []
    for step in observations.split(list(batch_sizes)):
        outputs, new_memory = call_network(network, step, memory[: len(step)])
        assert new_memory is not None
        memory = new_memory
        steps.append(outputs)
        memories.append(memory)
    return joined_outputs(steps), torch.cat(memories)


def joined_outputs(parts: Sequence[Outputs]) -> Outputs:
    """Concatenate the outputs for several batches of rows."""
    if len(parts) == 1:
        return parts[0]
    return Outputs(*(torch.cat(column) for column in zip(*parts, strict=True) if column[0] is not None))
