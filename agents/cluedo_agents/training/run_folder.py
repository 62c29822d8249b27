"""A run's folder: its config, versions and checkpoints."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from cluedo_agents.networks.checkpoint import checkpoints_in
from cluedo_agents.training.config import Config, load_config
from cluedo_agents.training.overrides import Override
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import contents
from cluedo_env.errors import CluedoError
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
CONFIG = "config.toml"
_KEPT = 2
_MAY_CHANGE = {"steps", "threads", "device", "bfloat16", "checkpoint_seconds"}  # when a run is resumed


def settle_config(run: Path, source: str | None, overrides: Sequence[Override], resume: bool) -> Config:
    """The config to run: the given one, or the stored one if the folder is being resumed."""
    if resume and (run / CONFIG).is_file():
        stored, wanted = load_config(run / CONFIG), load_config(source or run / CONFIG, overrides)
        named = {override.path[0] for override in overrides}
        for key in Config.model_fields:
            may_differ = key in _MAY_CHANGE or (key == "seed" and key not in named)
            if not may_differ and getattr(stored, key) != getattr(wanted, key):
                raise CluedoError(
                    f"the run in {run} has another {key!r}; resume without changing it, or use a new --out"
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


def write_description(run: Path, config: Config) -> None:
    write_atomic(run / CONFIG, config.to_toml())
    if not (run / "run.json").exists():
        write_json(run / "run.json", {"format": FORMAT, "seed": config.seed, "versions": package_versions()})


def checkpoint_folder(run: Path, steps: int) -> Path:
    return run / "checkpoints" / f"step-{steps:012}"


def prune(run: Path) -> None:
    for old in checkpoints_in(run)[:-_KEPT]:
        # Renamed first, so that a kill cannot leave half a checkpoint under a real name.
        shutil.rmtree(run / "checkpoints" / ".old.tmp", ignore_errors=True)
        old.rename(run / "checkpoints" / ".old.tmp")
    for leftover in (run / "checkpoints").glob(".*.tmp"):
        shutil.rmtree(leftover, ignore_errors=True)
