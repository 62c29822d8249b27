"""Checkpoints: a folder of safetensors files and one JSON file. Nothing in them is pickled."""

import hashlib
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from cluedo_agents.networks.design import Design
from cluedo_agents.networks.stored import INDEX, MAX_INDEX_BYTES, checkpoints_in
from cluedo_env import checks
from cluedo_env.errors import CluedoError
from cluedo_env.files import blaming, read_json, user_path, write_atomic, write_json

FORMAT = 2
MAX_BYTES = 1 << 30
_FIX = "restore a copy or use an earlier checkpoint"

Tensors = Mapping[str, Tensor]


class _TooNewError(CluedoError):
    """Such a checkpoint is not damaged, so an earlier one must not stand in for it."""


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint's index. Its tensors are read when they are asked for."""

    folder: Path
    design: Design
    steps: int
    digests: dict[str, str]
    """The SHA-256 of each file of tensors, by its name."""
    training: Any
    """What resuming needs besides tensors: the time, the league and the curves."""
    greedy: bool
    """Whether the network is meant to play its likeliest action, or else to sample."""

    def tensors(self, name: str) -> dict[str, Tensor]:
        """Read one of the files, such as `model`, and check it against its checksum."""
        path = self.folder / f"{name}.safetensors"
        try:
            if path.stat().st_size > MAX_BYTES:
                raise CluedoError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
            data = path.read_bytes()
            if hashlib.sha256(data).hexdigest() != self.digests.get(name):
                raise CluedoError(f"{path} is damaged (its checksum differs); {_FIX}")
            return safetensors.torch.load(data)
        except (OSError, SafetensorError) as error:
            raise CluedoError(f"cannot read {path}: {getattr(error, 'strerror', error)}; {_FIX}") from None

    def network(self, name: str = "model", trust: bool = False) -> nn.Module:
        """Build the network with these weights. A class of the user's own is imported only with `trust`."""
        with blaming(self.folder):
            if not (trust or self.design.is_built_in):
                raise CluedoError(
                    f"its network is the class {self.design.network}, and importing that runs its code; "
                    "if you trust it, add :trust=true to an agent's name, or give export --trust"
                )
            # Building draws first weights, which must not disturb the caller's random numbers.
            with torch.random.fork_rng(devices=[]):
                network = self.design.build()
        load_weights(network, self.tensors(name), self.folder)
        return network.eval()


def load_weights(network: nn.Module, weights: Tensors, source: object) -> None:
    """Load weights that fit the network and are finite. Errors say that they came from `source`."""
    shapes = {key: value.shape for key, value in network.state_dict().items()}
    if shapes != {key: value.shape for key, value in weights.items()}:
        raise CluedoError(f"the weights in {source} are for another kind or size of network; match its design")
    if not all(torch.isfinite(value).all() for value in weights.values()):
        raise CluedoError(f"the weights in {source} are not all finite numbers; {_FIX}")
    network.load_state_dict(weights)


def read_checkpoint(path: Path, whole: bool = False) -> Checkpoint:
    """Open a checkpoint by its folder or a file in it, or the newest sound one of a run folder.

    To be sound it needs its model, or with `whole` all that resuming needs.
    """
    path = user_path(path)
    if path.is_file() and path.suffix not in (".json", ".safetensors"):
        raise CluedoError(f"{path} is not a checkpoint (pickled files are never opened); give a run folder")
    folder = path.parent if path.is_file() else path
    if (folder / INDEX).exists():
        return _read_index(folder)
    faults: list[CluedoError] = []
    for candidate in reversed(checkpoints_in(folder)):
        try:
            checkpoint = _read_index(candidate)
            for name in checkpoint.digests if whole else ["model"]:
                checkpoint.tensors(name)
        except _TooNewError:
            raise
        except CluedoError as fault:
            faults.append(fault)
            continue
        if faults:
            print(f"warning: the newest checkpoint is damaged, so {candidate} is used instead", file=sys.stderr)
        return checkpoint
    if faults:
        raise faults[0]
    raise CluedoError(f"{path} has no {INDEX} and no checkpoints; give a run folder or a checkpoint in one")


def _read_index(folder: Path) -> Checkpoint:
    content = read_json(folder / INDEX, MAX_INDEX_BYTES)
    with blaming(folder / INDEX):
        try:
            checks.version(content, "the checkpoint", FORMAT)
        except CluedoError as error:
            raise _TooNewError(error) from None
        required = ["format", "design", "steps", "sha256"]
        index = checks.fields(content, "the checkpoint", required, ["training", "greedy"])
        if not isinstance(index["sha256"], dict):
            raise CluedoError(f"the checksums are damaged; {_FIX}")
        return Checkpoint(
            folder,
            Design.from_json(index["design"]),
            checks.whole(index["steps"], "steps", 0, 10**12),
            index["sha256"],
            index.get("training"),
            checks.flag(index.get("greedy", True), "greedy"),
        )


def write_checkpoint(
    folder: Path, design: Design, steps: int, files: Mapping[str, Tensors], training: Any = None, greedy: bool = True
) -> None:
    """Write a file for each set of tensors, and the index. The folder appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.tmp")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        digests = {}
        for name, tensors in files.items():
            # Copied, since safetensors refuses tied weights.
            data = safetensors.torch.save({key: value.cpu().contiguous().clone() for key, value in tensors.items()})
            write_atomic(draft / f"{name}.safetensors", data)
            digests[name] = hashlib.sha256(data).hexdigest()
        index = {"format": FORMAT, "steps": steps, "sha256": digests, "greedy": greedy}
        write_json(draft / INDEX, index | {"design": design.to_json(), "training": training})
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
