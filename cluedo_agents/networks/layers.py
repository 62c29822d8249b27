"""Layers for tensors whose first axis is the features, and whose last is the games.

With axes as short as the cards and the seats, any other order leaves a CPU's vector units mostly idle.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Dense(nn.Linear):
    """A linear layer over the first axis, whose first weights are scaled by `gain`."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, bias)
        with torch.no_grad():
            for weights in self.parameters():
                weights.mul_(gain)

    def forward(self, values: Tensor) -> Tensor:
        if values.ndim > 2:
            return self.forward(values.flatten(1)).view(-1, *values.shape[1:])
        if self.bias is None:
            return torch.mm(self.weight, values)
        return torch.addmm(self.bias.unsqueeze(1), self.weight, values)

    def rectified(self, *pieces: Tensor, plus: Tensor | None = None) -> Tensor:
        """Return `(self(torch.cat(pieces)) + plus).relu()`, for a layer without a bias.

        It takes a third of the passes over memory, and works out no gradient for the pieces that need none.
        """
        shape = (self.out_features, *pieces[0].shape[1:])
        weights = self.weight.split_with_sizes([piece.shape[0] for piece in pieces], 1)
        products = list(zip(weights, pieces, strict=True))
        if plus is None:
            weight, piece = products.pop()
            total = torch.mm(weight, piece.flatten(1))
        else:
            total = plus.expand(shape).flatten(1)
            # Flattening has copied it, unless there was nothing to repeat.
            if total.data_ptr() == plus.data_ptr():
                total = total.clone()
        for weight, piece in products:
            total.addmm_(weight.to(total.dtype), piece.flatten(1).to(total.dtype))
        return total.relu_().view(shape)


def transposed(matrix: Tensor) -> Tensor:
    """Return `matrix.T.contiguous()`. On a CPU, only a shuffle of channels that lie last does so with vector units."""
    rows = matrix.shape[0]
    if not matrix.is_cpu or not rows:
        return matrix.T.contiguous()
    channels = matrix.reshape(1, 1, 1, -1).permute(0, 3, 1, 2)
    return torch.channel_shuffle(channels, rows).view(-1, rows)


def log_softmax_by_kind(scores: Tensor, kinds: Sequence[int]) -> Tensor:
    """Normalise scores by [card, game] over the suspects, the weapons and the rooms, of which there are `kinds`."""
    return torch.cat([kind.log_softmax(0) for kind in scores.split_with_sizes(list(kinds))])


def best_of_kind(values: Tensor, kinds: Sequence[int]) -> Tensor:
    """Return the highest of values by [card, game] for each kind of card, by [kind, game]."""
    return torch.stack([kind.amax(0) for kind in values.split_with_sizes(list(kinds))])
