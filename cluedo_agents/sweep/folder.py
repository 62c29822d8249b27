"""A sweep's folder: which run goes where, so that the same command continues and a larger one adds to it."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from cluedo_agents.sweep.runs import FORMAT, SCORES, Column, Run
from cluedo_agents.sweep.settings import Setting
from cluedo_agents.training.config import load_config
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import contents
from cluedo_env import CluedoError, checks
from cluedo_env.files import read_json, write_atomic, write_json

MARKER = "sweep.json"
_CONFIG = "config.toml"


def check_usable(out: Path) -> None:
    if (out / MARKER).is_file():
        checks.version(read_json(out / MARKER), str(out / MARKER), FORMAT)
    elif contents(out):
        raise CluedoError(f"{out} is not empty, and is not a sweep; choose another --out")


def lay_out(
    out: Path, settings: Sequence[Setting], seeds: int, columns: Sequence[Column], deals: int
) -> list[list[Run]]:
    """The runs of each setting. A setting is known again by its whole config, not by how it was typed."""
    stored = {file.parent: load_config(file) for file in sorted(out.glob(f"runs/*/{_CONFIG}"))}
    taken, runs = set(out.glob("runs/*")), []
    for setting in settings:
        known = (folder for folder, config in stored.items() if config == setting.config)
        folder = next(known, None) or _new_folder(out / "runs", setting.name, taken)
        taken.add(folder)
        first = setting.config.seed
        configs = [setting.config.model_copy(update={"seed": checks.seed(first + number)}) for number in range(seeds)]
        runs.append([Run(folder / f"seed-{config.seed}", config, columns, deals) for config in configs])
    _check_nothing_dropped(out, runs)
    if not (out / MARKER).exists():
        write_json(out / MARKER, {"format": FORMAT, "versions": package_versions()})
    for setting, (run, *_) in zip(settings, runs, strict=True):
        if run.folder.parent not in stored:
            write_atomic(run.folder.parent / _CONFIG, setting.config.to_toml())
    return runs


def _new_folder(parent: Path, name: str, taken: set[Path]) -> Path:
    """A name that any file system takes, and that still works as an agent's name."""
    stem = re.sub(r"[^a-z0-9_.]+", "-", name.lower())[:80].strip("-.") or "setting"
    names = itertools.chain([stem], (f"{stem}~{number}" for number in itertools.count(2)))
    return next(parent / each for each in names if parent / each not in taken)


def _check_nothing_dropped(out: Path, runs: Sequence[Sequence[Run]]) -> None:
    planned = {run.folder for row in runs for run in row}
    for file in sorted(out.glob(f"runs/*/seed-*/{SCORES}")):
        if file.parent not in planned:
            raise CluedoError(
                f"this command leaves out the finished run {file.parent}, by its config or its seed; "
                "repeat the first command, with more values or seeds if you wish, or use a new --out"
            )
