"""Checkpoints: a folder of safetensors files and one JSON file. Nothing in them is pickled."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from cluedo_agents.networks.design import Design
from cluedo_env import checks
from cluedo_env.errors import CluedoError
from cluedo_env.files import blaming, read_json, write_atomic, write_json

FORMAT = 1
INDEX = "checkpoint.json"
MAX_BYTES = 1 << 30
MAX_INDEX_BYTES = 16 << 20
_FIX = "restore a copy or use an earlier checkpoint"

Tensors = Mapping[str, Tensor]


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    design: Design
    steps: int
    digests: dict[str, str]
    training: Any

    def tensors(self, name: str) -> dict[str, Tensor]:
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

    def load_into(self, network: nn.Module, name: str = "model") -> None:
        weights = self.tensors(name)
        shapes = {key: value.shape for key, value in network.state_dict().items()}
        if shapes != {key: value.shape for key, value in weights.items()}:
            raise CluedoError(f"the weights in {self.folder} are for another kind or size of network; match its design")
        if not all(torch.isfinite(value).all() for value in weights.values()):
            raise CluedoError(f"the weights in {self.folder} are not all finite numbers; {_FIX}")
        network.load_state_dict(weights)

    def network(self, name: str = "model") -> nn.Module:
        # Building draws first weights, which must not disturb the caller's random numbers.
        with blaming(self.folder), torch.random.fork_rng(devices=[]):
            network = self.design.build()
        self.load_into(network, name)
        return network.eval()


def checkpoints_in(run: Path) -> list[Path]:
    """A run's checkpoints, oldest first."""
    return sorted((run / "checkpoints").glob("step-" + "[0-9]" * 12))


def read_checkpoint(path: Path) -> Checkpoint:
    """Open a checkpoint by its folder or a file in it, or the newest one of a run folder."""
    if path.is_file() and path.suffix not in (".json", ".safetensors"):
        raise CluedoError(f"{path} is not a checkpoint (pickled files are never opened); give a run folder")
    folder = path.parent if path.is_file() else path
    if not (folder / INDEX).exists():
        if not (found := checkpoints_in(folder)):
            raise CluedoError(f"{path} has no {INDEX} and no checkpoints; give a run folder or a checkpoint in one")
        folder = found[-1]
    content = read_json(folder / INDEX, MAX_INDEX_BYTES)
    with blaming(folder / INDEX):
        checks.version(content, "the checkpoint", FORMAT)
        index = checks.fields(content, "the checkpoint", ["format", "design", "steps", "sha256"], ["training"])
        if not isinstance(index["sha256"], dict):
            raise CluedoError(f"the checksums are damaged; {_FIX}")
        steps = checks.whole(index["steps"], "steps", 0, 10**12)
        return Checkpoint(folder, Design.from_json(index["design"]), steps, index["sha256"], index.get("training"))


def write_checkpoint(
    folder: Path, design: Design, steps: int, files: Mapping[str, Tensors], training: Any = None
) -> None:
    """The folder appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.tmp")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        digests = {}
        for name, tensors in files.items():
            data = safetensors.torch.save({key: value.detach().cpu().contiguous() for key, value in tensors.items()})
            write_atomic(draft / f"{name}.safetensors", data)
            digests[name] = hashlib.sha256(data).hexdigest()
        index = {"format": FORMAT, "steps": steps, "sha256": digests, "design": design.to_json(), "training": training}
        write_json(draft / INDEX, index)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
