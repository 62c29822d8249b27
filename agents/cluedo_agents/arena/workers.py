"""Where chunks are played: on this machine's cores, or on a Ray cluster."""

import logging
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import BrokenProcessPool

from cluedo_agents.arena.chunk import play_chunk
from cluedo_agents.arena.plan import Plan
from cluedo_env.errors import CluedoError, require_extra

Results = Iterator[dict[str, Any]]
_RETRIES = 10
_DIED = "a worker process died, perhaps in an agent's own code; run the same command again to continue"


def on_cores(plan: Plan, chunks: Sequence[range], workers: int) -> Results:
    folder = str(Path.cwd())
    if chunks:
        # One chunk first, so that the kernels are compiled once and not by every worker.
        yield play_chunk(plan, chunks[0], folder)
    try:
        pool = Parallel(workers if len(chunks) > 2 else 1, return_as="generator_unordered", batch_size=1)
        yield from pool(delayed(play_chunk)(plan, deals, folder) for deals in chunks[1:])
    except BrokenProcessPool:
        raise CluedoError(_DIED) from None


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    host, colon, port = address.rpartition("//")[2].rpartition(":")
    if address != "auto":
        try:
            socket.create_connection((host.strip("[]"), int(port if colon else "")), timeout=10).close()
        except (OSError, ValueError, OverflowError):
            raise CluedoError(
                f"no Ray cluster answers at {address!r}; give the head node's HOST:PORT, or auto"
            ) from None


def on_ray(plan: Plan, chunks: Sequence[range], address: str) -> Results:
    require_extra("ray", "--ray")
    import ray

    _check_reachable(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise CluedoError(f"cannot join the Ray cluster at {address!r}: {error}") from None
    try:
        task = ray.remote(max_retries=_RETRIES, scheduling_strategy="SPREAD")(play_chunk)
        shared = ray.put(plan)
        waiting = list(reversed(chunks))
        running: list[Any] = []
        while waiting or running:
            while waiting and len(running) <= 2 * ray.cluster_resources().get("CPU", 1):
                running.append(task.remote(shared, waiting.pop(), str(Path.cwd())))
            done, running = ray.wait(running)
            yield ray.get(done[0])
    except ray.exceptions.RayTaskError as error:
        raise CluedoError(
            f"a Ray worker failed: {error.cause}; install the project and the agents on every node"
        ) from None
    except ray.exceptions.RayError:
        raise CluedoError(_DIED) from None
    finally:
        ray.shutdown()
