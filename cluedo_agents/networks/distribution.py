"""A policy's distribution over the legal actions. torch's own classes check as long as the network computes."""

import torch
from torch import Tensor


def masked_log_probs(logits: Tensor, masks: Tensor | None) -> Tensor:
    return (logits if masks is None else torch.where(masks, logits, -1e8)).log_softmax(1)


def probabilities(log_probs: Tensor) -> Tensor:
    return log_probs.softmax(1)  # `exp` is far slower on masked entries


def entropy_of(log_probs: Tensor) -> Tensor:
    return -(probabilities(log_probs) * log_probs).sum(1)


def sample(log_probs: Tensor, uniforms: Tensor) -> Tensor:
    """The action at which the running sum of the probabilities passes a number in [0, 1). It is never a masked one."""
    sums = probabilities(log_probs).cumsum(1)
    chosen = torch.searchsorted(sums, uniforms[:, None] * sums[:, -1:] * (1 - 1e-6), right=True)[:, 0]
    if log_probs.is_cpu:
        return chosen
    # A GPU adds in parallel, so rounding can make the sum rise at a masked action.
    chosen = chosen.clamp(max=sums.shape[1] - 1)
    return torch.where(log_probs.gather(1, chosen[:, None])[:, 0] > -1e7, chosen, log_probs.argmax(1))
