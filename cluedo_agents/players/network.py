"""A trained network as an agent."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.design import Design
from cluedo_agents.networks.distribution import masked_log_probs, probabilities, sample
from cluedo_agents.networks.interface import Outputs
from cluedo_env import ArrayAgent, CluedoError, Rules, View, checks

_MOST_ROWS = 1024  # more fall out of a CPU's cache


class NetworkAgent(ArrayAgent):
    stateless = True

    def __init__(self, network: nn.Module, design: Design, version: str = "network", greedy: bool = True) -> None:
        self.network, self.design, self.version, self.greedy = network, design, version, greedy
        self.actions, self.beliefs = design.actions, design.beliefs
        self.events, self.tallies = design.events, design.tallies
        self._encoding = design.spec.encoding
        # Arrays do not say which variant they are of, but their widths do.
        self._variants = {self._widths(design.rules): (design.rules, network)}

    def _widths(self, rules: Rules) -> tuple[int, int]:
        return self._encoding.observation_size(rules), len(self._encoding.action_table(rules))

    def _reads_alike(self, one: Rules, other: Rules) -> bool:
        """Whether the numbers in observations and actions mean the same. Only full actions name a board's squares."""
        same_squares = self.actions != "full" or one.floor_plan == other.floor_plan
        return self._widths(one) == self._widths(other) and one.card_set.shape == other.card_set.shape and same_squares

    def check_rules(self, rules: Rules) -> None:
        """Also get ready for the variant, with a network that has its sizes and the same weights."""
        own, widths = self.design.rules, self._widths(rules)
        if widths in self._variants and self._reads_alike(self._variants[widths][0], rules):
            return
        if not getattr(self.network, "plays_any_variant", False):
            raise CluedoError(
                f"{self.version} has weights for each input and action of {_sketch(own)}, so it cannot play "
                f"{_sketch(rules)}; play that variant, or train a cards or sequence network, which fit any"
            )
        if widths in self._variants:
            raise CluedoError(
                f"{self.version} has {self.actions} actions for {_sketch(self._variants[widths][0])}, which it "
                f"cannot tell from those for {_sketch(rules)}; play that one, or train with compact actions"
            )
        self._variants[widths] = rules, self.design.twin_for(rules, self.network).eval()

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def to(self, device: torch.device) -> None:
        for _, network in self._variants.values():
            network.to(device)

    @torch.inference_mode()
    def forward(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], envelopes: NDArray[Any] | None = None
    ) -> Outputs:
        """The network's outputs on its device, with the logits masked and normalised to log-probabilities.

        `envelopes` by [row, card] replace the guess of a network that scores cards, except in rows of zeros.
        """
        if (variant := self._variants.get((observations.shape[1], masks.shape[1]))) is None:
            raise CluedoError(f"these arrays are not of a variant that {self.version} knows; call check_rules first")
        given = [observations] if envelopes is None else [observations, envelopes.astype(np.float32)]
        inputs = [torch.as_tensor(each, device=self.device) for each in given]
        parts = map(variant[1], *(each.split(_MOST_ROWS if each.is_cpu else len(each)) for each in inputs))
        logits, *others = (torch.cat(each) for each in zip(*parts, strict=True) if each[0] is not None)
        return Outputs(masked_log_probs(logits, torch.as_tensor(masks, device=self.device)), *others)

    def action_odds(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> NDArray[np.float32]:
        """By [row, action], the probability that the agent plays it."""
        log_probs = self.forward(observations, masks).logits
        greediest = torch.zeros_like(log_probs).scatter_(1, log_probs.argmax(1, keepdim=True), 1)
        return (greediest if self.greedy else probabilities(log_probs)).numpy(force=True)

    def envelope_guess(self, view: View) -> NDArray[np.float32] | None:
        """By card, the chance that the network gives it of being in the envelope, if it makes such a guess."""
        self.check_rules(view.rules)
        observation = view.observation(self.beliefs, self.events, self.tallies)
        guess = self.forward(observation[None], np.ones((1, self._widths(view.rules)[1]), bool)).guess
        return None if guess is None else guess[0].exp().numpy(force=True)

    def act_arrays(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32]
    ) -> NDArray[np.integer]:
        log_probs = self.forward(observations, masks).logits
        chosen = log_probs.argmax(1) if self.greedy else sample(log_probs, torch.as_tensor(luck, device=self.device))
        return chosen.numpy(force=True)


def _sketch(rules: Rules) -> str:
    board = rules.floor_plan.name if rules.floor_plan else rules.board
    return f"{'x'.join(map(str, rules.card_set.shape))} cards with board {board} and leftovers {rules.leftovers}"


def load_agent(path: Path, version: str | None, greedy: object = None, trust: object = False) -> NetworkAgent:
    checkpoint = read_checkpoint(path)
    greedy = checkpoint.greedy if greedy is None else checks.flag(greedy, "greedy")
    network = checkpoint.network(trust=checks.flag(trust, "trust"))
    version = version or f"network-{checkpoint.digests['model'][:12]}"
    changed = f":greedy={str(greedy).lower()}" if greedy != checkpoint.greedy else ""
    return NetworkAgent(network, checkpoint.design, version + changed, greedy)
