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
        flat = values.flatten(1)
        result = self.weight @ flat if self.bias is None else torch.addmm(self.bias[:, None], self.weight, flat)
        return result.view(-1, *values.shape[1:])

    def rectified(self, *pieces: Tensor, plus: Tensor | None = None) -> Tensor:
        """`(self(torch.cat(pieces)) + plus).relu()` for a layer without a bias, in a third of the passes over memory.

        Nor is a gradient worked out for the pieces that need none.
        """
        shape = (self.out_features, *pieces[0].shape[1:])
        products = list(zip(self.weight.split([len(piece) for piece in pieces], 1), pieces, strict=True))
        if plus is None:
            weight, piece = products.pop()
            total = weight @ piece.flatten(1)
        else:
            total = plus.expand(shape).flatten(1)
            # Flattening has copied it, unless there was nothing to repeat.
            total = total.clone() if total.data_ptr() == plus.data_ptr() else total
        for weight, piece in products:
            total.addmm_(weight.to(total.dtype), piece.flatten(1).to(total.dtype))
        return total.relu_().view(shape)


def transposed(matrix: Tensor) -> Tensor:
    """`matrix.T.contiguous()`. On a CPU, only the shuffle of channels that lie last does that with vector units."""
    if not matrix.is_cpu or not len(matrix):
        return matrix.T.contiguous()
    channels = matrix.reshape(1, 1, 1, -1).permute(0, 3, 1, 2)
    return torch.channel_shuffle(channels, len(matrix)).view(-1, len(matrix))


def log_softmax_by_kind(scores: Tensor, kinds: Sequence[int]) -> Tensor:
    """Over the suspects, the weapons and the rooms in turn. `kinds` is how many there are of each."""
    return torch.cat([kind.log_softmax(0) for kind in scores.split(list(kinds))])


def best_of_kind(values: Tensor, kinds: Sequence[int]) -> Tensor:
    return torch.stack([kind.amax(0) for kind in values.split(list(kinds))])
