"""A policy's distribution over the legal actions. torch's own classes spend as long on checks as the network runs.

It has two forms. Agents use a table by [row, action], in which illegal actions have a very low log-probability. The
trainer uses `LegalActions`, a flat list of the legal ones alone: only about one action in twenty is legal, and a loss
passes over them many times.
"""

import numpy as np
import torch
from torch import Tensor

_MASKED = -1e8  # the logit of an illegal action
_UNITS = 1 << 30  # that a probability of 1 is divided into


def to_device(tensor: Tensor, device: torch.device | str) -> Tensor:
    """Copy a tensor from the CPU to a device, without waiting for the copy where that is safe."""
    # On Apple's GPUs, a copy that does not block can read a temporary tensor after it has been freed.
    return tensor.to(device, non_blocking=torch.device(device).type == "cuda")


class LegalActions:
    """The legal actions of a batch as one flat list, row after row. An *entry* is a number for one of them.

    Args:
        masks: Flags by [row, action], with at least one in each row. They are on the CPU, so that the length of the
            list is known without waiting for a device.
        device: Where the network runs.
    """

    def __init__(self, masks: Tensor, device: torch.device | str = "cpu") -> None:
        self._masks = masks
        self._count, self._width = masks.shape
        places = np.flatnonzero(masks.numpy())
        table_starts = np.arange(self._count + 1) * self._width
        self._places = to_device(torch.from_numpy(places), device)  # of each entry, in the flattened table
        self._rows = to_device(torch.from_numpy(places // self._width), device)  # of each entry
        self._table_starts = to_device(torch.from_numpy(table_starts[:-1]), device)
        # Row i has the entries from bounds[i] up to bounds[i + 1].
        self._bounds = to_device(torch.from_numpy(np.searchsorted(places, table_starts)), device)

    def read(self, table: Tensor) -> Tensor:
        """Return the legal actions' entries from a table by [row, action]."""
        return table.flatten().index_select(0, self._places)

    def write(self, table: Tensor, entries: Tensor) -> None:
        """Put entries into a table by [row, action]. The cells of illegal actions stay as they are."""
        table.view(-1).index_copy_(0, self._places, entries)

    def log_probs(self, logits: Tensor) -> Tensor:
        """Return the log-probability of each legal action, from logits by [row, action]."""
        scores = self.read(logits)
        highest = self._highest(logits.detach(), scores.detach())
        scores = scores - highest.index_select(0, self._rows)
        totals = scores.new_zeros(self._count).index_add(0, self._rows, scores.exp())
        return scores - totals.log().index_select(0, self._rows)

    def _highest(self, logits: Tensor, scores: Tensor) -> Tensor:
        """Return each row's highest legal logit. `scatter_reduce` would do, but Apple's GPUs lack it in torch 2.4."""
        if scores.is_cpu:
            return torch.from_numpy(np.maximum.reduceat(scores.numpy(), self._bounds.numpy()[:-1]))
        return torch.where(to_device(self._masks, logits.device), logits, -torch.inf).amax(1)

    def of_actions(self, entries: Tensor, actions: Tensor) -> Tensor:
        """Return, for each row, the entry of the given legal action."""
        return entries.index_select(0, torch.searchsorted(self._places, self._table_starts + actions))

    def sample(self, log_probs: Tensor, uniforms: Tensor) -> Tensor:
        """Return, for each row, the action at which the running sum of probabilities passes a number in [0, 1)."""
        first = self._bounds[:-1]
        stop = self._bounds[1:]
        # One sum runs through all rows. Sum in int64: float32 loses precision, and Apple's GPUs have no float64.
        units = (log_probs.exp() * _UNITS).long()
        sums = torch.nn.functional.pad(units.cumsum(0), (1, 0))
        before = sums[first]
        totals = sums[stop] - before
        targets = before + torch.minimum((uniforms * totals).long(), totals - 1)
        chosen = torch.searchsorted(sums, targets, right=True) - 1
        return self._places[chosen.clamp(first, stop - 1)] % self._width


def masked_log_probs(logits: Tensor, masks: Tensor | None) -> Tensor:
    """Return log-probabilities by [row, action]. Without masks, every action is legal."""
    if masks is not None:
        logits = torch.where(masks, logits, _MASKED)
    return logits.log_softmax(1)


def probabilities(log_probs: Tensor) -> Tensor:
    return log_probs.softmax(1)  # `exp` is far slower on masked entries


def entropy_of(log_probs: Tensor) -> Tensor:
    return -(probabilities(log_probs) * log_probs).sum(1)


def sample(log_probs: Tensor, uniforms: Tensor) -> Tensor:
    """Draw a legal action in each row of a table from `masked_log_probs`, by uniform random numbers in [0, 1)."""
    log_probs = log_probs.detach()
    is_masked = log_probs < _MASKED / 10
    legal = LegalActions(~is_masked.cpu(), log_probs.device)
    return legal.sample(legal.read(log_probs), uniforms)
