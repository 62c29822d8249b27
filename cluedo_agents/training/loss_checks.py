"""Checks that a user's loss trains what they mean it to. Each of these mistakes would otherwise pass in silence."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from torch import Tensor
from torch.nn import Parameter

from cluedo_env import CluedoError


def check_terms(terms: object) -> None:
    """Refuse anything but a dict of scalar tensors, whose `loss` has a gradient."""
    if not isinstance(terms, dict) or "loss" not in terms:
        raise CluedoError('the algorithm must return a dict of scalar tensors; call the one to minimise "loss"')
    for name, term in terms.items():
        if not isinstance(term, Tensor) or term.numel() != 1:
            raise CluedoError(f"the algorithm's term {name!r} is no scalar tensor; return its mean over the batch")
    if not terms["loss"].requires_grad:
        raise CluedoError("the algorithm's loss depends on no weight that trains; work it out from batch.outputs")


def _leaves(loss: Tensor) -> list[Tensor]:
    """Return the trainable tensors that a loss depends on, by walking autograd's graph."""
    leaves = []
    waiting: list[Any] = [loss.grad_fn]
    seen = set()
    while waiting:
        node = waiting.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        if hasattr(node, "variable"):
            leaves.append(node.variable)
        waiting += [following for following, _ in node.next_functions]
    return leaves


def check_all_are_optimised(loss: Tensor, weights: Iterable[Tensor]) -> None:
    """Refuse a loss that depends on a parameter which is not among the weights that train."""
    known = set(map(id, weights))
    # A plain tensor may need a gradient for other reasons, as the input of a gradient penalty does.
    strays = [leaf for leaf in _leaves(loss) if isinstance(leaf, Parameter) and id(leaf) not in known]
    if strays:
        raise CluedoError(
            f"the loss uses a trainable parameter of shape {tuple(strays[0].shape)} that no optimiser has, so it would "
            "never be trained; declare its module as [modules.NAME] and use batch.modules[NAME], keep a network's "
            "layers in a ModuleList, or freeze it with requires_grad_(False)"
        )


def check_all_are_used(loss: Tensor, weights_by_module: Mapping[str, Sequence[Tensor]]) -> None:
    """Refuse a module that has weights to train, none of which the loss depends on."""
    used = set(map(id, _leaves(loss)))
    for name, weights in weights_by_module.items():
        if weights and used.isdisjoint(map(id, weights)):
            raise CluedoError(
                f"the loss does not depend on modules.{name}, so it would never be trained; use "
                f"batch.modules[{name!r}] in the term 'loss' of an algorithm of your own, or freeze it with "
                "requires_grad_(False)"
            )
