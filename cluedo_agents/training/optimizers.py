"""Adam, and Muon for the hidden layers' matrices.

torch's own optimisers take seconds to import, and its Muon works in bfloat16, which most CPUs only emulate. Our weights
are small, so a step costs what its calls do. The state is therefore one flat vector, and matrices of like size are
orthogonalised together.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor

MAX_GRADIENT_NORM = 0.5
_MOMENTUM = 0.9
_SQUARES_MOMENTUM = 0.999
_EPSILON = 1e-5
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients
_NEWTON_SCHULZ_STEPS = 5
_NARROWEST = 8  # a matrix with a shorter side is an output layer, or too small to gain
_PADDING = 64  # the longer side of a matrix is padded with zeros to a multiple of this


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Bring the singular values near 1, in a stack of matrices that are no taller than wide."""
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = torch.bmm(matrices, matrices.mT)
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices


def _wide(matrix: Tensor) -> Tensor:
    """Return a view of a matrix that is no taller than wide."""
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def _flat_zeros(weights: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
    """Return a vector with a zero for each number in these weights, and views of it in the weights' shapes."""
    sizes = [weight.numel() for weight in weights]
    flat = torch.zeros(sum(sizes), device=weights[0].device)
    return flat, [piece.view_as(weight) for piece, weight in zip(flat.split(sizes), weights, strict=True)]


class _Adam:
    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.weights = weights
        self._mean, means = _flat_zeros(weights)
        self._squares, squares = _flat_zeros(weights)
        self._change, self._changes = _flat_zeros(weights)
        self.state = {"exp_avg": means, "exp_avg_sq": squares}

    def step(self, gradient: Tensor, rate: float, count: float) -> None:
        self._mean.lerp_(gradient, 1 - _MOMENTUM)
        self._squares.lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
        spread = (self._squares / (1 - _SQUARES_MOMENTUM**count)).sqrt_().add_(_EPSILON)
        torch.div(self._mean, spread, out=self._change)
        for weight, change in zip(self.weights, self._changes, strict=True):
            weight.sub_(change, alpha=rate / (1 - _MOMENTUM**count))


class _Muon:
    """Its steps are scaled to about the size of Adam's."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.weights = weights
        self._momentum, momenta = _flat_zeros(weights)
        self._direction, directions = _flat_zeros(weights)
        self.state = {"momentum": momenta}
        # Columns of zeros stay zero and change no other, so matrices of one height can be padded and stacked.
        self._stacks: dict[tuple[int, int], list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight, direction in zip(weights, directions, strict=True):
            height, width = sorted(weight.shape)
            self._stacks[height, _PADDING * math.ceil(width / _PADDING)].append((weight, _wide(direction)))

    def step(self, gradient: Tensor, rate: float, count: float) -> None:
        self._momentum.lerp_(gradient, 1 - _MOMENTUM)
        torch.lerp(gradient, self._momentum, _MOMENTUM, out=self._direction)
        for shape, members in self._stacks.items():
            stack = gradient.new_zeros(len(members), *shape)
            for padded, (_, direction) in zip(stack, members, strict=True):
                padded[:, : direction.shape[1]] = direction
            for padded, (weight, direction) in zip(_orthogonalised(stack), members, strict=True):
                width = direction.shape[1]
                _wide(weight).sub_(padded[:, :width], alpha=rate * 0.2 * width**0.5)


class Optimizer:
    """It trains one module.

    Args:
        name: `adam`, or `muon` for the matrices and Adam for the rest.
        weights: All the module's parameters. Those that need no gradient are left alone.
    """

    def __init__(self, name: str, weights: Iterable[Tensor]) -> None:
        by_method: dict[type[_Adam] | type[_Muon], dict[int, Tensor]] = defaultdict(dict)
        for place, weight in enumerate(weights):
            if weight.requires_grad:
                is_hidden_layer = weight.ndim == 2 and min(weight.shape) >= _NARROWEST
                by_method[_Muon if name == "muon" and is_hidden_layer else _Adam][place] = weight

        self._count = torch.zeros(())
        self._methods: list[_Adam | _Muon] = []
        self.weights: list[Tensor] = []
        """The weights that train, in the order that `step` takes their gradients."""
        self.tensors: dict[str, Tensor] = {}
        """The whole state as checkpoints store it: by each weight's place in the module, and torch's names."""
        for kind, by_place in by_method.items():
            method = kind(list(by_place.values()))
            self._methods.append(method)
            self.weights += method.weights
            for number, place in enumerate(by_place):
                self.tensors[f"{place}.step"] = self._count
                self.tensors |= {f"{place}.{key}": views[number] for key, views in method.state.items()}
        self._sizes = [sum(weight.numel() for weight in method.weights) for method in self._methods]
        self.size = sum(self._sizes)
        """The length of a gradient."""

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, value in tensors.items():
            self.tensors[name].copy_(value)

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: float) -> None:
        """Clip the gradient of all `weights`, which is one flat vector, and take a step against it."""
        if not self.weights:
            return
        gradient = gradient * (MAX_GRADIENT_NORM / (gradient.norm() + 1e-6)).clamp(max=1)
        count = float(self._count.add_(1))
        for method, part in zip(self._methods, gradient.split(self._sizes), strict=True):
            method.step(part, rate, count)
