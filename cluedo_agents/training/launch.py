"""Starting the further processes by which one run uses all the cores of this machine."""

import multiprocessing
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from cluedo_agents.registry import is_harmless
from cluedo_agents.training.config import Config
from cluedo_agents.training.processes import Piped, Processes, ProcessStoppedError
from cluedo_agents.training.trainer import Trainer
from cluedo_env import CluedoError

_FEWEST_ROWS = 200  # for a process: fewer cost more in Python than in arithmetic


def process_count(config: Config) -> int:
    """Return how many processes are worth starting for a run."""
    # A user's agent, program or language model may not expect to be started several times.
    if config.device != "cpu" or not all(map(is_harmless, config.agent_names)):
        return 1
    cores = Processes().own_cores(config.threads)
    rows = min(config.ppo.batch, config.env.games)
    return max(min(cores, rows // _FEWEST_ROWS), 1)


@contextmanager
def on_all_cores(config: Config) -> Iterator[Processes]:
    """Start the run's other processes, and yield the `processes` for this one's `Trainer`.

    Call it before any of the user's code is imported. A fork spares each process the second that torch takes to
    import, but would not carry over threads that such code had started.
    """
    count = process_count(config)
    if count == 1:
        yield Processes()
        return
    forks = sys.platform == "linux"
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    pipes: list[Connection] = []
    workers = []
    try:
        for rank in range(1, count):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            inherited = pipes if forks else []
            worker = context.Process(target=_work, args=(config, Piped(rank, count, [theirs]), inherited))
            worker.start()
            workers.append(worker)
            theirs.close()
        yield Piped(0, count, pipes)
    finally:
        for worker in workers:
            worker.kill()  # it stores nothing
            worker.join()
        for pipe in pipes:
            pipe.close()


def _work(config: Config, processes: Piped, inherited: Sequence[Connection]) -> None:
    """Train as one of the further processes, until the run ends or the first process has gone."""
    # Ctrl-C and a scheduler's SIGTERM reach every process. The first one decides when to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # While this process holds the other end of its pipe, it cannot notice that the first has been killed.
    for pipe in inherited:
        pipe.close()
    with suppress(ProcessStoppedError, ConnectionError):
        try:
            Trainer(config, None, processes).train()
        except ProcessStoppedError:
            raise
        except CluedoError as error:
            processes.report_failure(CluedoError(str(error)))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
            processes.report_failure(CluedoError(f"a process of this run failed with {cause}; threads = 1 shows more"))
