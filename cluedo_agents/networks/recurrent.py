"""The sequence network with a memory for each card, so that it knows more than the events in its observation.

After each round of message passing, every unit of every card keeps the larger of its new value and its decayed old
one. What is known of a card stays true, and a maximum is not changed by reading an event twice, as happens when the
windows of two decisions overlap. Each unit learns its own rate of decay.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cluedo_agents.networks.interface import NetworkSpec
from cluedo_agents.networks.sequence import EventScorer

_ROUNDS = 2
_FIRST_RETENTION = (-2.0, 6.0)  # as logits: some units begin by forgetting at once, and others hardly at all


def _running_maximum(inputs: Tensor, memory: Tensor, retention: Tensor, batch_sizes: Sequence[int]) -> Tensor:
    """Return the memory after each row. `inputs` is by [card, row, unit], and `memory` by [card, sequence, unit]."""
    states = []
    for step in inputs.split(list(batch_sizes), 1):
        remembered = retention * memory[:, : step.shape[1]]
        memory = step + (remembered - step).relu()  # their maximum, with a cheaper gradient than torch.maximum's
        states.append(memory)
    return torch.cat(states, 1)


class RecurrentScorer(EventScorer):
    # Only the running maximum has to go step by step, so training runs all other layers once for all the steps.
    takes_sequences = True
    added_layers = ("retention",)

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self._memory_shape = (_ROUNDS, len(spec.rules.cards), spec.width)
        self.memory_size = _ROUNDS * len(spec.rules.cards) * spec.width
        self.retention = nn.Parameter(torch.linspace(*_FIRST_RETENTION, spec.width).repeat(_ROUNDS, 1))

    def forward(
        self, observations: Tensor, memory: Tensor, batch_sizes: Sequence[int] | None = None
    ) -> tuple[Tensor | None, ...]:
        """Return the outputs and the new memory. With `batch_sizes`, the rows are sequences, as `unroll` has them."""
        old = memory.unflatten(1, self._memory_shape).permute(1, 2, 0, 3)  # [round, card, sequence, unit]
        new = []

        def remember(number: int, cards: Tensor) -> Tensor:
            retention = self.retention[number].sigmoid()
            new.append(_running_maximum(cards, old[number], retention, batch_sizes or [len(observations)]))
            return new[-1]

        outputs = self.read_events(observations, remember)
        by_row = torch.stack([each.transpose(0, 1) for each in new], 1)
        return *outputs, by_row.flatten(1)
