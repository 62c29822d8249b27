"""A sweep's folder: which run goes where, so that resuming finds it again and a larger sweep adds to it."""

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.registry import checkpoint_path, make_agent, version_of
from cluedo_agents.sweep.runs import FORMAT, SCORES, Column, Run, TaskColumn
from cluedo_agents.sweep.settings import Setting
from cluedo_agents.training.config import Config, load_config
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import check_same
from cluedo_env import CluedoError, checks
from cluedo_env.files import blaming, read_json, write_atomic, write_json

MARKER = "sweep.json"
_CONFIG, _INPUTS = "config.toml", "inputs.json"


def lay_out(
    out: Path, settings: Sequence[Setting], seeds: int, columns: Sequence[Column | TaskColumn], deals: int
) -> list[list[Run]]:
    """The runs of each setting. A setting is known again by its whole config, not by how it was typed."""
    if (out / MARKER).exists():
        checks.version(read_json(out / MARKER), str(out / MARKER), FORMAT)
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
    inputs = {run.folder.parent: _checked_inputs(run) for run, *_ in runs}
    if not (out / MARKER).exists():
        write_json(out / MARKER, {"format": FORMAT, "versions": package_versions()})
    for setting, (run, *_) in zip(settings, runs, strict=True):
        if run.folder.parent not in stored:
            write_atomic(run.folder.parent / _CONFIG, setting.config.to_toml())
        write_json(run.folder.parent / _INPUTS, {"format": FORMAT, "inputs": inputs[run.folder.parent]})
    return runs


def _inputs(config: Config) -> dict[str, str]:
    """By name, the version of each thing that a config only names: its agents and its first weights."""
    versions = {name: version_of(make_agent(name)) for name in config.agent_names}
    if start := config.policy.start_from:
        with suppress(CluedoError):  # then its runs fail, and say why
            versions[f"policy.start_from {start}"] = read_checkpoint(checkpoint_path(start)).digests["model"]
    return versions


def _checked_inputs(run: Run) -> dict[str, str]:
    """Runs that were trained on other inputs cannot stand for the setting as it is now."""
    versions = _inputs(run.config)
    file = run.folder.parent / _INPUTS
    if file.exists() and any(file.parent.glob("seed-*/checkpoints/step-*")):
        content = read_json(file)
        with blaming(file):
            checks.version(content, "the file", FORMAT)
            earlier = checks.fields(content, "the file", ["format", "inputs"])["inputs"]
            if not isinstance(earlier, dict):
                raise CluedoError("it is damaged; delete it")
        # Earlier releases stored no version for a user's agent.
        known = [name for name in versions if isinstance(earlier.get(name), str)]
        check_same(file.parent, {name: earlier[name] for name in known}, {name: versions[name] for name in known})
    return versions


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
