"""Where chunks are played: on this machine's cores, or on a Ray cluster."""

import logging
import os
import socket
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from joblib.externals import loky

from cluedo_agents.arena.chunks import Chunk, play_chunk
from cluedo_agents.arena.entrants import Entrant, enter
from cluedo_agents.arena.host import follow_parent
from cluedo_agents.arena.plan import Block, Plan
from cluedo_agents.arena.schedule import Schedule
from cluedo_agents.workspace import RUN_VARIABLES
from cluedo_env.errors import CluedoError, StopRun, require_extra

Chunks = Generator[Chunk, None, None]
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_RETRIES = 10
_WORKER_START_SECONDS = 2.0
_DIED = "a worker process died, perhaps in an agent's own code; go on with --resume, or begin anew with --isolate"


@cache
def _workers_entrants(plan: Plan, folder: str) -> list[Entrant]:
    """They last as long as the worker, which serves one tournament."""
    with suppress(OSError):
        os.chdir(folder)  # run folders and users' modules are named from there
    entrants = [enter(name, plan.rules, plan.isolate, plan.time_limit) for name in plan.agents]
    for name, entrant, version in zip(plan.labels, entrants, plan.versions, strict=True):
        if entrant.profile.version != version:
            raise StopRun(f"{name} is not as it was at the start; give every machine the same, unchanging agent")
    return entrants


def environment_for(agents: Iterable[Any]) -> dict[str, str]:
    """The variables that a Ray worker needs of ours: this run's, and the keys that these agents or profiles declare.

    Give them to Ray as a task's argument, which it never logs.
    """
    names = [name for agent in agents for name in getattr(agent, "environment_variables", ())]
    return {name: os.environ[name] for name in [*RUN_VARIABLES, *names] if name in os.environ}


def _play_in_worker(plan: Plan, block: Block, folder: str, environment: dict[str, str]) -> Chunk:
    os.environ.update(environment)
    return play_chunk(plan, _workers_entrants(plan, folder), block)


def _hand_out(schedule: Schedule, submit: Callable[[Block], Future[Chunk]], slots: Callable[[], int]) -> Chunks:
    running: set[Future[Chunk]] = set()
    finished: set[Future[Chunk]] = set()
    while schedule.games_left or running or finished:
        chunks = [future.result() for future in finished if future.exception() is None]
        for chunk in chunks:
            schedule.note(chunk.block, chunk.seconds, chunk.longest_game)
        while len(chunks) == len(finished) and schedule.games_left and len(running) < slots():
            running.add(submit(schedule.take(slots())))
        yield from chunks
        for future in finished:
            future.result()  # a failure is raised only now, when the others' work is saved
        finished, running = wait(running, return_when=FIRST_COMPLETED)


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Processes that end with the block, or with this process if it is killed."""
    pool = loky.ProcessPoolExecutor(workers, initializer=follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def on_cores(plan: Plan, entrants: Sequence[Entrant], schedule: Schedule, workers: int) -> Chunks:
    """Begin in this process, and start workers only once it is plain that they will pay."""
    began = time.monotonic()
    worth_workers = False
    while schedule.games_left and not worth_workers:
        chunk = play_chunk(plan, entrants, schedule.take(workers))
        schedule.note(chunk.block, chunk.seconds, chunk.longest_game)
        yield chunk
        seconds_left = schedule.games_left * chunk.seconds / chunk.block.games
        worth_workers = workers > 1 and min(2 * (time.monotonic() - began), seconds_left) > _WORKER_START_SECONDS
    if not (workers := min(workers, schedule.games_left)):
        return
    for entrant in entrants:
        entrant.keep_tables(())
    try:
        with process_pool(workers) as pool:
            folder = str(Path.cwd())
            yield from _hand_out(
                schedule, lambda block: pool.submit(_play_in_worker, plan, block, folder, {}), lambda: workers
            )
    except BrokenExecutor:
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


@contextmanager
def ray_cluster(address: str) -> Iterator[Any]:
    """The `ray` module, joined to a cluster. Ray's errors come out as CluedoErrors."""
    require_extra("ray", "--ray")
    import ray

    _check_reachable(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise CluedoError(f"cannot join the Ray cluster at {address!r}: {error}") from None
    try:
        yield ray
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, StopRun):
            raise error.cause from None
        raise CluedoError(
            f"a Ray worker failed: {error.cause}; install the project and the agents on every node"
        ) from None
    except ray.exceptions.RayError:
        raise CluedoError(_DIED) from None
    finally:
        ray.shutdown()


def on_ray(plan: Plan, entrants: Sequence[Entrant], schedule: Schedule, address: str) -> Chunks:
    with ray_cluster(address) as ray:
        task = ray.remote(max_retries=_RETRIES, scheduling_strategy="SPREAD")(_play_in_worker)
        shared = ray.put(plan)
        folder = str(Path.cwd())
        environment = environment_for(each.profile for each in entrants)
        yield from _hand_out(
            schedule,
            lambda block: task.remote(shared, block, folder, environment).future(),
            lambda: 2 * int(ray.cluster_resources().get("CPU", 0)) or 1,
        )
