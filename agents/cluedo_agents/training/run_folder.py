"""A run's folder: its config, versions and checkpoints."""

import shutil
from pathlib import Path
from typing import Any

from cluedo_agents.networks.checkpoint import checkpoints_in
from cluedo_agents.training.config import Config, load_config, validate
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import contents
from cluedo_env.errors import CluedoError
from cluedo_env.files import write_atomic, write_json

FORMAT = 1
CONFIG = "config.toml"
_KEPT = 2


def settle_config(run: Path, source: str | None, overrides: dict[str, Any], resume: bool) -> Config:
    """The config to run: the given one, or the stored one if the folder is being resumed."""
    if resume and (run / CONFIG).is_file():
        stored = load_config(run / CONFIG)
        wanted = validate((stored if source is None else load_config(source)).model_dump() | overrides)
        ours, theirs = stored.model_dump(), wanted.model_dump()
        for key in ours.keys() - {"steps"} - ({"seed"} - overrides.keys()):
            if ours[key] != theirs[key]:
                raise CluedoError(
                    f"the run in {run} has another {key!r}; resume without changing it, or use a new --out"
                )
        return validate(ours | overrides)
    if contents(run):
        fix = (
            "it is not a run, so choose another --out"
            if resume
            else "pass --resume to continue it, or choose another --out"
        )
        raise CluedoError(f"{run} is not empty: {fix}")
    return validate(load_config(source or "quick").model_dump() | overrides)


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
