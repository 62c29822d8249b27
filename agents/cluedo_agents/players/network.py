"""A trained network as an agent."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.design import Design
from cluedo_agents.networks.models import masked_log_probs, sample
from cluedo_env import ArrayAgent, CluedoError, Rules, checks


class NetworkAgent(ArrayAgent):
    def __init__(self, network: nn.Module, design: Design, version: str = "network", greedy: bool = True) -> None:
        self.network, self.version, self.greedy = network, version, greedy
        self.actions, self.beliefs = design.actions, design.beliefs
        self._floor_plan = Rules(board=design.board).floor_plan if design.actions == "full" else None

    def check_rules(self, rules: Rules) -> None:
        if self._floor_plan is not None and self._floor_plan != rules.floor_plan:
            raise CluedoError(
                f"{self.version} learned the full actions of the board {self._floor_plan.name}; "
                "play on that board, or train with compact actions, which fit any"
            )

    def act_arrays(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32]
    ) -> NDArray[np.integer]:
        device = next(self.network.parameters()).device
        with torch.inference_mode():
            logits = self.network(torch.from_numpy(observations).to(device)).logits.cpu()
            log_probs = masked_log_probs(logits, torch.from_numpy(masks))
            return (log_probs.argmax(1) if self.greedy else sample(log_probs, torch.from_numpy(luck))).numpy()


def load_agent(path: Path, version: str | None, settings: dict[str, Any]) -> NetworkAgent:
    given = checks.fields(settings, "the settings of a network", [], ["greedy"])
    greedy = checks.flag(given.get("greedy", True), "greedy")
    checkpoint = read_checkpoint(path)
    network = checkpoint.network()
    version = version or f"network-{checkpoint.digests['model'][:12]}"
    return NetworkAgent(network, checkpoint.design, version + ("" if greedy else ":greedy=false"), greedy)
