"""A policy's distribution over the legal actions alone, as one flat list for a whole batch.

Only about one action in twenty is legal, and the loss passes over the list many times, forward and back.
"""

import numpy as np
import torch
from torch import Tensor

_UNITS = 1 << 30  # of probability


class LegalActions:
    """The flagged entries of masks by [row, action], row after row. Every row must have one.

    The masks are on the processor, so that the length of the list is known without waiting for a device.
    """

    def __init__(self, masks: Tensor, device: torch.device | str = "cpu") -> None:
        self._count, self._width = masks.shape
        places = np.flatnonzero(masks.numpy())
        self._places = torch.from_numpy(places).to(device, non_blocking=True)
        self._rows = self._places // self._width
        self._row_starts = torch.arange(self._count + 1, device=device) * self._width

    def read(self, table: Tensor) -> Tensor:
        """The list's entries from a table by [row, action]."""
        return table.flatten().index_select(0, self._places)

    def write(self, table: Tensor, entries: Tensor) -> None:
        table.view(-1).index_copy_(0, self._places, entries)

    def log_probs(self, logits: Tensor) -> Tensor:
        scores, rows = self.read(logits), self._rows
        zeros = scores.new_zeros(self._count)
        highest = zeros.scatter_reduce(0, rows, scores.detach(), "amax", include_self=False)
        scores = scores - highest.index_select(0, rows)
        return scores - zeros.index_add(0, rows, scores.exp()).log().index_select(0, rows)

    def of_actions(self, entries: Tensor, actions: Tensor) -> Tensor:
        """In each row, the entry of one legal action."""
        return entries.index_select(0, torch.searchsorted(self._places, self._row_starts[:-1] + actions))

    def sample(self, log_probs: Tensor, uniforms: Tensor) -> Tensor:
        """In each row, the action at which the running sum of the probabilities passes a number in [0, 1)."""
        bounds = torch.searchsorted(self._places, self._row_starts)
        first, stop = bounds[:-1], bounds[1:]
        # One sum runs through all rows. float32 is too coarse for that and Apple's GPUs lack float64, so it is whole.
        sums = torch.nn.functional.pad((log_probs.exp() * _UNITS).long().cumsum(0), (1, 0))
        targets = sums[first] + (uniforms * (sums[stop] - sums[first])).long()
        chosen = torch.searchsorted(sums, targets, right=True) - 1
        return self._places[chosen.clamp(first, stop - 1)] % self._width
