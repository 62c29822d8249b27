"""A run's folder: its config, versions and checkpoints."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cluedo_agents.networks.checkpoint import checkpoints_in
from cluedo_agents.registry import is_built_in
from cluedo_agents.training.config import Config, earlier_recipes, load_config
from cluedo_agents.training.overrides import Override
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import contents
from cluedo_env.errors import CluedoError, brief
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
CONFIG = "config.toml"
_KEPT = 2
_MAY_CHANGE = {"steps", "threads", "device", "bfloat16", "checkpoint_seconds"}  # when a run is resumed


def settle_config(
    run: Path, source: str | None, overrides: Sequence[Override], resume: bool, trust: bool = False
) -> Config:
    """The config to run: the given one, or the stored one if the folder is being resumed."""
    if resume and (run / CONFIG).is_file():
        stored, wanted = load_config(run / CONFIG), load_config(source or run / CONFIG, overrides)
        if source is None and not trust:
            _refuse_strange_code(run, stored)
        named = {override.path[0] for override in overrides}
        keys = [key for key in Config.model_fields if key not in _MAY_CHANGE and (key != "seed" or key in named)]

        def changed(config: Config) -> list[str]:
            return [key for key in keys if getattr(stored, key) != getattr(config, key)]

        if changed(wanted) and all(changed(load_config(path, overrides)) for path in earlier_recipes(source)):
            raise CluedoError(
                f"the run in {run} has another {changed(wanted)[0]!r}; resume without changing it, or use a new --out"
            )
        return stored.model_copy(update={key: getattr(wanted, key) for key in named & _MAY_CHANGE})
    if contents(run):
        fix = (
            "it is not a run, so choose another --out"
            if resume
            else "pass --resume to continue it, or choose another --out"
        )
        raise CluedoError(f"{run} is not empty: {fix}")
    return load_config(source or "quick", overrides)


def _refuse_strange_code(run: Path, stored: Config) -> None:
    """A run may be somebody else's, and a name in it may import a module or call an address."""
    strange = [] if stored.design.is_built_in else [stored.policy.network]
    for name in (*stored.opponents, *stored.evaluation.against):
        if not is_built_in(name) and not os.path.exists(re.sub(r":greedy=\w+$", "", name)):  # noqa: PTH110 - never raises
            strange.append(name)
    if strange:
        raise CluedoError(
            f"the run in {run} names {brief(strange[0])}, which is neither built in nor a run here, so resuming may "
            "run its code; if you trust it, pass --trust or your own --config"
        )


def write_description(run: Path, config: Config) -> None:
    write_atomic(run / CONFIG, config.to_toml())
    if not (run / "run.json").exists():
        write_json(run / "run.json", {"format": FORMAT, "seed": config.seed, "versions": package_versions()})


def checkpoint_folder(run: Path, steps: int) -> Path:
    return run / "checkpoints" / f"step-{steps:012}"


def set_aside_after(sound: Path) -> None:
    """Rename the damaged checkpoints that are newer than this one, since the run will write their names again."""
    for damaged in checkpoints_in(sound.parents[1]):
        if damaged.name > sound.name:
            shutil.rmtree(aside := damaged.with_name(f"damaged-{damaged.name}"), ignore_errors=True)
            damaged.rename(aside)


def prune(run: Path) -> None:
    for old in checkpoints_in(run)[:-_KEPT]:
        # Renamed first, so that a kill cannot leave half a checkpoint under a real name.
        shutil.rmtree(run / "checkpoints" / ".old.tmp", ignore_errors=True)
        with suppress(PermissionError):  # Windows locks a folder that is in use; it goes the next time
            old.rename(run / "checkpoints" / ".old.tmp")
    for leftover in (run / "checkpoints").glob(".*.tmp"):
        shutil.rmtree(leftover, ignore_errors=True)
