"""One run spread over several processes by `torchrun`. Each plays its share of the games, and gradients are averaged.

Only the first process reads and writes the run's folder, so the machines need no common disk.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from cluedo_env import CluedoError
from cluedo_env.batch.threads import MAX_THREADS, core_count

# The others wait while the first validates or trains an exploiter, for however long. One that dies closes its sockets,
# which they notice at once.
_PATIENCE = timedelta(days=30)


class Processes:
    """All the processes of a run, as one of them sees them. Without `torchrun` there is one."""

    def __init__(self, group: Any = None, local_rank: int = 0, local_count: int = 1) -> None:
        self.rank: int = 0 if group is None else group.rank()
        self._count: int = 1 if group is None else group.size()
        self.is_first, self._group = self.rank == 0, group
        self._local_rank, self._local_count = local_rank, local_count

    def __len__(self) -> int:
        return self._count

    def own_device(self, device: str) -> str:
        return f"cuda:{self._local_rank % torch.cuda.device_count()}" if device == "cuda" else device

    def own_threads(self, wanted: int | None) -> int:
        return max(min(wanted or MAX_THREADS, core_count() // self._local_count), 1)

    def mean(self, values: Tensor) -> Tensor:
        if self._count > 1:
            with _all_alive():
                distributed.all_reduce(values, group=self._group)
            values /= self._count
        return values

    def any(self, flag: bool) -> bool:
        return bool(self.mean(torch.tensor([float(flag)])))

    def from_first(self, value: Any) -> Any:
        """The first process's value, in all of them."""
        values = [value]
        if self._count > 1:
            with _all_alive():
                distributed.broadcast_object_list(values, group=self._group)
        return values[0]


@contextmanager
def _all_alive() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise CluedoError("another process of this run has stopped; start them all again with --resume") from error


@contextmanager
def joined() -> Iterator[Processes]:
    """Join the processes that `torchrun` describes in the environment, if it does."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        yield Processes()
        return
    try:
        # The gradients are too small to gain from NCCL, and Gloo takes tensors from GPUs as well.
        distributed.init_process_group("gloo")
    except (RuntimeError, ValueError) as error:
        raise CluedoError(f"cannot join the run's other processes: {error}; start them all with torchrun") from None
    try:
        local = int(os.environ.get("LOCAL_RANK", 0)), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        yield Processes(distributed.new_group(timeout=_PATIENCE), *local)
    finally:
        distributed.destroy_process_group()
