"""The config of a run that learns a best response to one frozen agent."""

from pathlib import Path
from typing import Any

from torch import nn

from cluedo_agents.networks.checkpoint import write_checkpoint
from cluedo_agents.networks.design import Design
from cluedo_agents.training.config import Config, load_config, validate

PROTOCOL = "exploit"
"""The shipped config that says how a response is trained."""


def freeze(network: nn.Module, design: Design, folder: Path) -> str:
    """Store a network as a checkpoint that samples its actions, and return its name as an agent."""
    write_checkpoint(folder, design, 0, {"model": network.state_dict()}, greedy=False)
    return str(folder) if design.is_built_in else f"{folder}:trust=true"


def response_config(target: str, start: Path | None, design: Design, env: dict[str, Any], **settings: Any) -> Config:
    """The protocol against `target`, from the weights at `start`. `env` has the keys that choose the variant."""
    content: dict[str, Any] = load_config(PROTOCOL).model_dump() | settings | {"opponents": {target: 1.0}}
    # A short run gets fewer games at a time, so that it still has some updates.
    content["env"]["games"] = max(
        min(content["env"]["games"], content["steps"] // (16 * content["ppo"]["rollout"])),
        16 * max(len(content["variants"]), 1),
    )
    content["env"] |= env | {key: getattr(design, key) for key in ("actions", "beliefs", "events", "tallies")}
    content["policy"] = {key: getattr(design, key) for key in ("network", "width", "context", "options")}
    content["policy"]["start_from"] = start and str(start)
    content["evaluation"] = content["evaluation"] | {"exact": False}
    return validate(content)
