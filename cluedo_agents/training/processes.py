"""One run spread over several processes. Each plays its share of the games, and their gradients are averaged.

`cluedo train` starts processes of its own to use the machine's cores, since a small network spends much of its time in
Python, where threads wait for each other. `torchrun` starts them on several machines. Only the first process reads and
writes the run's folder, so the machines need no common disk.
"""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor, distributed

from cluedo_env import CluedoError
from cluedo_env.batch.threads import MAX_THREADS, core_count

# The others wait while the first saves, for however long. One that dies closes its sockets, which they notice at once.
_PATIENCE = timedelta(days=30)


class ProcessStoppedError(CluedoError):
    """Another process of the run has gone."""


class Processes:
    """All the processes of a run, as one of them sees them. This base class is a run in one process.

    Every process must make the same calls of `gather`, `mean`, `any` and `from_first`, in the same order.
    """

    rank = 0
    count = 1

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def own_device(self, device: str) -> str:
        """Return the name of this process's device, given the config's."""
        return device

    def own_cores(self, wanted: int | None) -> int:
        """Return how many cores this process may use, given the config's `threads`."""
        return max(min(wanted or MAX_THREADS, core_count()) // self.count, 1)

    def gather(self, value: Any) -> list[Any]:
        """Return the value of every process, by rank."""
        return [value]

    def mean(self, values: Tensor) -> Tensor:
        """Return the mean of a tensor over the processes."""
        return values

    def any(self, flag: bool) -> bool:
        """Return whether the flag is set in any process."""
        return any(self.gather(flag))

    def from_first(self, value: Any) -> Any:
        """Return the first process's value."""
        return self.gather(value if self.is_first else None)[0]


class Piped(Processes):
    """Processes on one machine. The first has a pipe to each of the others, and they have one to it."""

    def __init__(self, rank: int, count: int, pipes: Sequence[Connection]) -> None:
        self.rank = rank
        self.count = count
        self._pipes = pipes

    def gather(self, value: Any) -> list[Any]:
        return self._combined(value, list)

    def mean(self, values: Tensor) -> Tensor:
        return torch.from_numpy(self._combined(values.numpy(), sum)) / self.count

    def report_failure(self, error: CluedoError) -> None:
        """Have the first process raise this error when it next waits for this one."""
        self._pipes[0].send_bytes(pickle.dumps(error))

    def _combined(self, value: Any, combine: Callable[[list[Any]], Any]) -> Any:
        """Send the values to the first process, which combines them and sends the result to all."""
        # `Connection.send` would put each tensor into shared memory, with a file descriptor of its own.
        try:
            if not self.is_first:
                self._pipes[0].send_bytes(pickle.dumps(value))
                return pickle.loads(self._pipes[0].recv_bytes())
            others = [pickle.loads(pipe.recv_bytes()) for pipe in self._pipes]
            for other in others:
                if isinstance(other, CluedoError):
                    raise other
            result = combine([value, *others])
            message = pickle.dumps(result)
            for pipe in self._pipes:
                pipe.send_bytes(message)
            return result
        except (EOFError, ConnectionError) as error:
            raise ProcessStoppedError("another process of this run has stopped; go on with --resume") from error


class Distributed(Processes):
    """The processes that `torchrun` started, on any number of machines."""

    def __init__(self, group: Any, local_rank: int, local_count: int) -> None:
        self.rank = group.rank()
        self.count = group.size()
        self._group = group
        self._local_rank = local_rank
        self._local_count = local_count

    def own_device(self, device: str) -> str:
        if device == "cuda" and torch.cuda.is_available():
            return f"cuda:{self._local_rank % torch.cuda.device_count()}"
        return device

    def own_cores(self, wanted: int | None) -> int:
        return max(min(wanted or MAX_THREADS, core_count() // self._local_count), 1)

    def gather(self, value: Any) -> list[Any]:
        values = [None] * self.count
        with _all_alive():
            distributed.all_gather_object(values, value, group=self._group)
        return values

    def mean(self, values: Tensor) -> Tensor:
        with _all_alive():
            distributed.all_reduce(values, group=self._group)
        return values / self.count

    def from_first(self, value: Any) -> Any:
        values = [value]
        with _all_alive():
            distributed.broadcast_object_list(values, group=self._group)
        return values[0]


@contextmanager
def _all_alive() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        message = "another process of this run has stopped; start them all again with --resume"
        raise ProcessStoppedError(message) from error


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
        local_rank = int(os.environ.get("LOCAL_RANK", 0))
        local_count = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        yield Distributed(distributed.new_group(timeout=_PATIENCE), local_rank, local_count)
    finally:
        distributed.destroy_process_group()
