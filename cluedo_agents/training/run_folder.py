"""A run's folder: its config, versions and checkpoints."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluedo_agents.networks.stored import checkpoints_in
from cluedo_agents.registry import is_harmless
from cluedo_agents.training.config import DEFAULT, Config, load_config
from cluedo_agents.training.overrides import Override
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import check_same, contents
from cluedo_env.errors import CluedoError, brief
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
CONFIG = "config.toml"
_KEPT = 2  # checkpoints
# When a run is resumed. None of these changes what is learned from a step.
_MAY_CHANGE: dict[str, Any] = {
    **dict.fromkeys(["steps", "threads", "device", "bfloat16", "checkpoint_seconds"], True),
    "evaluation": {"every", "deals"},
}

Log = Callable[[Mapping[str, float], int], None]
"""Takes figures by name, and the step that they belong to."""


def settle_config(
    run: Path, source: str | None, overrides: Sequence[Override], resume: bool, trust: bool = False
) -> Config:
    """Return the config to run. If the folder is being resumed, each change from its own takes effect or is refused."""
    if resume and (run / CONFIG).is_file():
        return _resumed_config(run, source, overrides, trust)
    if contents(run):
        fix = "it is not a run, so" if resume else "pass --resume to continue it, or"
        raise CluedoError(f"{run} is not empty: {fix} choose another --out")
    return load_config(source or DEFAULT, overrides)


def _resumed_config(run: Path, source: str | None, overrides: Sequence[Override], trust: bool) -> Config:
    stored = load_config(run / CONFIG)
    wanted = load_config(source or run / CONFIG, overrides)
    strange = strange_code(stored)
    if strange and source is None and not trust:
        raise CluedoError(
            f"the run in {run} names {brief(strange[0])}, which is neither built in nor a run here, so resuming "
            "may run its code; if you trust it, pass --trust or your own --config"
        )
    check_same(run, stored.model_dump(exclude=_MAY_CHANGE), wanted.model_dump(exclude=_MAY_CHANGE))
    done = max((int(folder.name.removeprefix("step-")) for folder in checkpoints_in(run)), default=0)
    if wanted.steps < min(stored.steps, done):
        fix = "leave out --config" if source else "leave it as it is"
        raise CluedoError(f"the run in {run} is already past steps = {wanted.steps}; raise that, or {fix}")
    return wanted


def strange_code(config: Config) -> list[str]:
    """Return the names that may import a module, start a program or call an address. A run may be somebody else's."""
    return config.code_names + [name for name in config.agent_names if not is_harmless(name)]


def begin(run: Path | None, config: Config) -> Log:
    """Describe the run in its folder, and return a function that logs figures for TensorBoard."""
    if run is None:
        return lambda *_: None
    from cluedo_agents.training.tensorboard_log import TensorBoardLog  # a run that stores nothing needs none

    write_atomic(run / CONFIG, config.to_toml())
    if not (run / "run.json").exists():
        write_json(run / "run.json", {"format": FORMAT, "seed": config.seed, "versions": package_versions()})
    return TensorBoardLog(run / "tensorboard").write


def checkpoint_folder(run: Path, steps: int) -> Path:
    return run / "checkpoints" / f"step-{steps:012}"


def set_aside_after(sound: Path) -> None:
    """Rename the damaged checkpoints that are newer than this one, since the run will write their names again."""
    for damaged in checkpoints_in(sound.parents[1]):
        if damaged.name > sound.name:
            aside = damaged.with_name(f"damaged-{damaged.name}")
            shutil.rmtree(aside, ignore_errors=True)
            damaged.rename(aside)


def prune(run: Path) -> None:
    """Remove all but the newest checkpoints, and whatever a kill has left half written."""
    for old in checkpoints_in(run)[:-_KEPT]:
        # Renamed first, so that a kill cannot leave half a checkpoint under a real name.
        shutil.rmtree(run / "checkpoints" / ".old.tmp", ignore_errors=True)
        with suppress(PermissionError):  # Windows locks a folder that is in use; it goes the next time
            old.rename(run / "checkpoints" / ".old.tmp")
    for leftover in (run / "checkpoints").glob(".*.tmp"):
        shutil.rmtree(leftover, ignore_errors=True)
