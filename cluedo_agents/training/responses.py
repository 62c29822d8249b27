"""The config of a run that learns a best response to one frozen agent."""

from pathlib import Path
from typing import Any

from torch import nn

from cluedo_agents.networks.checkpoint import write_checkpoint
from cluedo_agents.networks.design import Design
from cluedo_agents.training.config import Config, load_config, validate

PROTOCOL = "exploit"
"""The shipped config that says how a response is trained."""
_FEWEST_UPDATES = 16
_FEWEST_GAMES = 16  # of each variant


def freeze(network: nn.Module, design: Design, folder: Path) -> str:
    """Store a network as a checkpoint that samples its actions, and return its name as an agent."""
    write_checkpoint(folder, design, 0, {"model": network.state_dict()}, greedy=False)
    return str(folder) if design.is_built_in else f"{folder}:trust=true"


def response_config(target: str, start: Path | None, design: Design, env: dict[str, Any], **settings: Any) -> Config:
    """Return the protocol's config against the agent `target`.

    Args:
        target: The name of the frozen agent.
        start: A checkpoint with the first weights, if any.
        design: The design of the response's network.
        env: Keys of `[env]`, such as those that choose the variant.
        settings: Keys at the top of the config, which replace the protocol's.
    """
    content: dict[str, Any] = load_config(PROTOCOL).model_dump() | settings
    content["opponents"] = {target: 1.0}
    # A short run gets fewer games at a time, so that it still has some updates.
    most_games = content["steps"] // (_FEWEST_UPDATES * content["ppo"]["rollout"])
    fewest_games = _FEWEST_GAMES * max(len(content["variants"]), 1)
    content["env"]["games"] = max(min(content["env"]["games"], most_games), fewest_games)
    content["env"] |= env
    content["env"] |= {key: getattr(design, key) for key in ("actions", "beliefs", "events", "tallies")}
    content["policy"] = {key: getattr(design, key) for key in ("network", "width", "context", "options")}
    content["policy"]["start_from"] = str(start) if start else None
    content["evaluation"] = content["evaluation"] | {"exact": False}
    return validate(content)


def exploiter_config(config: Config, target: str, seed: int, processes: int = 1) -> Config:
    """Return the config of a league's exploiter: a response to `target`, on the variants and hardware of its run."""
    response = response_config(
        target,
        None,
        config.design,
        config.env.model_dump(include={"shaping", "reward"}),
        steps=config.league.exploit_steps,
        seed=seed,
        variants=[each.model_dump(exclude={"opponents", "against"}) for each in config.played],
        **config.model_dump(include={"threads", "device", "bfloat16"}),
    )
    # Each process needs a game of each variant.
    games = max(response.env.games, processes * len(config.played))
    return response.model_copy(update={"env": response.env.model_copy(update={"games": games})})
