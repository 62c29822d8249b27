"""Adam, and Muon for the hidden layers' matrices.

torch's own optimisers take seconds to import, and its Muon works in bfloat16, which most processors only emulate.
"""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-5
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients
_NARROWEST = 8  # a matrix with a shorter side is an output layer, or too small to gain


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Optimizer:
    def __init__(self, name: str, weights: Iterable[Tensor]) -> None:
        self._states: list[tuple[Tensor, dict[str, Tensor]]] = []
        self.tensors: dict[str, Tensor] = {}
        """The whole state as checkpoints store it: by each weight's place in the network, and torch's names."""
        for place, weight in enumerate(weights):
            if weight.requires_grad:
                by_muon = name == "muon" and weight.ndim == 2 and min(weight.shape) >= _NARROWEST
                state = {
                    key: torch.zeros_like(weight) for key in (["momentum"] if by_muon else ["exp_avg", "exp_avg_sq"])
                }
                state["step"] = torch.zeros(())
                self._states.append((weight, state))
                self.tensors |= {f"{place}.{key}": value for key, value in state.items()}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, value in tensors.items():
            self.tensors[name].copy_(value)

    @torch.no_grad()
    def step(self, gradients: Iterable[Tensor], rate: float) -> None:
        """Take a gradient for each weight that trains. Muon's steps are scaled to about the size of Adam's."""
        for (weight, state), gradient in zip(self._states, gradients, strict=True):
            step = float(state["step"].add_(1))
            if "momentum" in state:
                direction = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
                weight.sub_(_orthogonalised(direction), alpha=rate * 0.2 * max(weight.shape) ** 0.5)
            else:
                mean = state["exp_avg"].lerp_(gradient, 1 - _MOMENTUM)
                squares = state["exp_avg_sq"].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
                spread = (squares / (1 - _SQUARES_MOMENTUM**step)).sqrt_().add_(_EPSILON)
                weight.addcdiv_(mean, spread, value=-rate / (1 - _MOMENTUM**step))
