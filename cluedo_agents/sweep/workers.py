"""Where runs are trained: on this machine's cores, or on a Ray cluster."""

import os
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluedo_agents.arena.workers import environment_for, process_pool, ray_cluster
from cluedo_agents.registry import make_agent
from cluedo_agents.sweep.runs import SCORES, Column, Run, finish
from cluedo_agents.workspace import contents, temporary_folder
from cluedo_env import CluedoError
from cluedo_env.files import write_atomic

Outcomes = Generator[tuple[Run, str | None], None, None]
"""Each run as it ends, with the reason if it failed."""

_RETRIES = 10


def on_cores(runs: Sequence[Run], workers: int) -> Outcomes:
    if min(workers, len(runs)) < 2:
        yield from ((run, finish(run)) for run in runs)
        return
    with process_pool(min(workers, len(runs))) as pool:
        started = {pool.submit(finish, run): run for run in runs}
        try:
            for future in as_completed(started):
                yield started[future], future.result()
        except BrokenExecutor:
            raise CluedoError(
                "a worker process died, perhaps for lack of memory; go on with --resume and fewer --workers"
            ) from None


def on_ray(runs: Sequence[Run], address: str) -> Outcomes:
    with ray_cluster(address) as ray:
        task = ray.remote(max_retries=_RETRIES, scheduling_strategy="SPREAD")(finish_on_node)
        needs = [_needs(run, [node["Resources"] for node in ray.nodes() if node["Alive"]]) for run in runs]
        keys = _keys(runs)
        running = {
            task.options(**need).remote(run, Path.cwd(), keys): run for run, need in zip(runs, needs, strict=True)
        }
        while running:
            (done,), _ = ray.wait(list(running))
            run, (error, files) = running.pop(done), ray.get(done)
            if files and not error:
                keep_files(run, files)
            yield run, error


def _keys(runs: Sequence[Run]) -> dict[str, str]:
    """What the agents read from the environment. It travels as an argument, which Ray never logs."""
    names = {name for run in runs for name in run.config.agent_names}
    names |= {column.agent for run in runs for column in run.columns if isinstance(column, Column)}
    return environment_for(map(make_agent, names))


def _needs(run: Run, nodes: Sequence[dict[str, float]]) -> dict[str, Any]:
    """Ray would wait for ever for a node that is large enough."""
    gpus = int(run.config.device.startswith("cuda"))
    if not (cores := [node["CPU"] for node in nodes if node.get("CPU") and node.get("GPU", 0) >= gpus]):
        raise CluedoError(f"no node of the Ray cluster has a {'GPU' if gpus else 'CPU'}; start one that has")
    return {"num_cpus": min(run.config.threads or max(cores), max(cores)), "num_gpus": gpus}


def finish_on_node(run: Run, working_folder: Path, keys: dict[str, str]) -> tuple[str | None, dict[str, bytes]]:
    """Work in the sweep's folder if this node has it. Otherwise start the run afresh, and send its files back."""
    os.environ.update(keys)
    with suppress(OSError):
        os.chdir(working_folder)
    if run.folder.parent.is_dir():
        return finish(run), {}
    with temporary_folder("cluedo-sweep-") as scratch:
        error = finish(run._replace(folder=scratch))
        files = [file for file in scratch.rglob("*") if file.is_file()]
        return error, {file.relative_to(scratch).as_posix(): file.read_bytes() for file in files}


def keep_files(run: Run, files: dict[str, bytes]) -> None:
    if contents(run.folder):  # checkpoints from this machine, which the node could not see
        aside = tempfile.mkdtemp(prefix="unfinished-", dir=run.folder.parent)
        run.folder.rename(Path(aside, run.folder.name))
    for name in sorted(files, key=lambda name: name == SCORES):  # last, since it marks the run as trained
        write_atomic(run.folder / name, files[name])
