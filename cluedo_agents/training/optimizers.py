"""The optimisers that a config can name."""

from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients
_NARROWEST = 8  # a matrix with a shorter side is an output layer, or too small to gain


def adam(weights: Iterable[Tensor], lr: float) -> torch.optim.Optimizer:
    return torch.optim.Adam(weights, lr, eps=1e-5, fused=True)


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


class Muon(torch.optim.Adam):
    """Muon for the hidden layers' matrices, and Adam for the other weights, with steps of about Adam's size.

    torch's own Muon works in bfloat16, which most processors only emulate.
    """

    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        super().__init__(weights, lr, eps=1e-5, fused=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for weight in group["params"]:
            if weight.grad is not None and weight.ndim == 2 and min(weight.shape) >= _NARROWEST:
                state = self.state[weight]
                if not state:
                    # Adam's `load_state_dict` expects a step in every weight's state.
                    state.update(step=weight.new_zeros(()), momentum=torch.zeros_like(weight))
                state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                direction = _orthogonalised(weight.grad.lerp(state["momentum"], _MOMENTUM))
                weight.sub_(direction, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)
                weight.grad = None  # so that Adam passes it over
        super().step()


OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {"adam": adam, "muon": Muon}


def optimizer_tensors(optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    """The optimiser's state, flat, as safetensors needs it."""
    states = optimizer.state_dict()["state"]
    return {f"{index}.{key}": value for index, state in states.items() for key, value in state.items()}


def restore_optimizer(optimizer: torch.optim.Optimizer, tensors: Mapping[str, Tensor]) -> None:
    states: dict[int, dict[str, Tensor]] = {}
    for name, value in tensors.items():
        index, _, key = name.partition(".")
        states.setdefault(int(index), {})[key] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
