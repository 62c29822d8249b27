"""A run's folder: its config, versions and checkpoints."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from cluedo_agents.networks.stored import checkpoints_in
from cluedo_agents.registry import is_harmless
from cluedo_agents.training.config import Config, load_config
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
    """The config to run. If the folder is being resumed, each change from its own takes effect or is refused."""
    if resume and (run / CONFIG).is_file():
        stored, wanted = load_config(run / CONFIG), load_config(source or run / CONFIG, overrides)
        if source is None and not trust and (strange := strange_code(stored)):
            raise CluedoError(
                f"the run in {run} names {brief(strange[0])}, which is neither built in nor a run here, so resuming "
                "may run its code; if you trust it, pass --trust or your own --config"
            )
        fix = "leave out --config" if source else "leave it as it is"
        for key, old, new in _changes(stored.model_dump(exclude=_MAY_CHANGE), wanted.model_dump(exclude=_MAY_CHANGE)):
            raise CluedoError(
                f"the run in {run} has {key} = {brief(old)}, which cannot change to {brief(new)}; "
                f"{fix} to resume the run, or begin another with a new --out"
            )
        done = max((int(folder.name[-12:]) for folder in checkpoints_in(run)), default=0)
        if wanted.steps < min(stored.steps, done):
            raise CluedoError(f"the run in {run} is already past steps = {wanted.steps}; raise that, or {fix}")
        return wanted
    if contents(run):
        fix = "it is not a run, so" if resume else "pass --resume to continue it, or"
        raise CluedoError(f"{run} is not empty: {fix} choose another --out")
    return load_config(source or "quick", overrides)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], table: str = "") -> Iterator[tuple[str, Any, Any]]:
    for key in {**old, **new}:
        pair = [each.get(key) for each in (old, new)]
        if key == "variants":
            pair = [{str(number): variant for number, variant in enumerate(each)} for each in pair]  # type: ignore[arg-type]
        if isinstance(pair[0], dict) and isinstance(pair[1], dict):
            yield from _changes(pair[0], pair[1], f"{table}{key}.")
        elif pair[0] != pair[1]:
            yield table + key, pair[0], pair[1]


def strange_code(config: Config) -> list[str]:
    """The names that may import a module, start a program or call an address. A run may be somebody else's."""
    return config.code_names + [name for name in config.agent_names if not is_harmless(name)]


@contextmanager
def opened(run: Path | None, config: Config) -> Iterator[Callable[[Mapping[str, float], int], None]]:
    """Describe the run in its folder, and give a function that logs figures at a step for TensorBoard."""
    if run is None:
        yield lambda *_: None
        return
    from tensorboard.summary import Writer

    write_atomic(run / CONFIG, config.to_toml())
    if not (run / "run.json").exists():
        write_json(run / "run.json", {"format": FORMAT, "seed": config.seed, "versions": package_versions()})
    with closing(Writer(str(run / "tensorboard"))) as writer:

        def log(figures: Mapping[str, float], steps: int) -> None:
            for name, figure in figures.items():
                writer.add_scalar(name, figure, steps)
            writer.flush()

        yield log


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
