"""A trained network as an agent."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cluedo_agents.networks.calls import call_network, joined_outputs, memory_size
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.design import Design
from cluedo_agents.networks.distribution import masked_log_probs, probabilities, sample
from cluedo_agents.networks.interface import Outputs
from cluedo_env import ArrayAgent, CluedoError, Context, Rules, View, checks

_MOST_ROWS = 1024  # more fall out of a CPU's cache


class TrainedAgent(ArrayAgent):
    """What the agents of networks with and without a memory have in common. `agent_for` makes the right one.

    Args:
        network: The network, which the agent does not copy.
        design: The design that it was built from.
        version: What results call the agent.
        greedy: Whether it plays its likeliest action, or else samples.
    """

    def __init__(self, network: nn.Module, design: Design, version: str = "network", greedy: bool = True) -> None:
        self.network = network
        self.design = design
        self.version = version
        self.greedy = greedy
        self.actions = design.actions
        self.beliefs = design.beliefs
        self.events = design.events
        self.tallies = design.tallies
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
        """Refuse a variant that the network cannot play, or get ready for it with a twin that has its sizes."""
        widths = self._widths(rules)
        if widths in self._variants and self._reads_alike(self._variants[widths][0], rules):
            return
        if not getattr(self.network, "plays_any_variant", False):
            raise CluedoError(
                f"{self.version} has weights for each input and action of {_sketch(self.design.rules)}, so it cannot "
                f"play {_sketch(rules)}; play that variant, or train a cards or sequence network, which fit any"
            )
        if widths in self._variants:
            raise CluedoError(
                f"{self.version} has {self.actions} actions for {_sketch(self._variants[widths][0])}, which it "
                f"cannot tell from those for {_sketch(rules)}; play that one, or train with compact actions"
            )
        self._variants[widths] = rules, self.design.twin_for(rules, self.network).eval()

    @property
    def device(self) -> torch.device:
        """Where the network runs."""
        return next(self.network.parameters()).device

    def to(self, device: torch.device) -> None:
        """Move the network to a device."""
        for _, network in self._variants.values():
            network.to(device)

    def _network_for(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> nn.Module:
        widths = observations.shape[1], masks.shape[1]
        if widths not in self._variants:
            raise CluedoError(f"these arrays are not of a variant that {self.version} knows; call check_rules first")
        return self._variants[widths][1]

    @torch.inference_mode()
    def _run(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], *inputs: NDArray[np.float32]
    ) -> tuple[Outputs, Tensor | None]:
        """Return the outputs, with log-probabilities in place of the logits, and any new memory."""
        network = self._network_for(observations, masks)
        device = self.device
        rows = _MOST_ROWS if device.type == "cpu" else len(observations)
        split = [torch.as_tensor(each, device=device).split(rows) for each in (observations, *inputs)]
        parts, memories = zip(*(call_network(network, *part) for part in zip(*split, strict=True)), strict=True)
        outputs = joined_outputs(parts)
        log_probs = masked_log_probs(outputs.logits, torch.as_tensor(masks, device=device))
        memory = torch.cat(memories) if memory_size(network) else None
        return outputs._replace(logits=log_probs), memory

    def _choose(self, log_probs: Tensor, uniforms: NDArray[np.float32]) -> NDArray[np.integer]:
        if self.greedy:
            return log_probs.numpy(force=True).argmax(1)
        return sample(log_probs, torch.as_tensor(uniforms, device=self.device)).numpy(force=True)


class NetworkAgent(TrainedAgent):
    """A network without a memory. Its play follows from one observation, so it is a `Policy`."""

    stateless = True

    def __init__(self, network: nn.Module, design: Design, version: str = "network", greedy: bool = True) -> None:
        if memory_size(network):
            raise CluedoError(f"the {design.network} network has a memory, so it is no Policy; use agent_for")
        super().__init__(network, design, version, greedy)

    def forward(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], envelopes: NDArray[Any] | None = None
    ) -> Outputs:
        """Return the network's outputs on its device, with the logits masked and normalised to log-probabilities.

        `envelopes` by [row, card] replace the guess of a network that scores cards, except in rows of zeros.
        """
        inputs = [] if envelopes is None else [envelopes.astype(np.float32)]
        return self._run(observations, masks, *inputs)[0]

    def action_odds(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Return the probability that the agent plays each action, by [row, action]."""
        log_probs = self.forward(observations, masks).logits
        if self.greedy:
            return torch.zeros_like(log_probs).scatter_(1, log_probs.argmax(1, keepdim=True), 1).numpy(force=True)
        return probabilities(log_probs).numpy(force=True)

    def envelope_guess(self, view: View) -> NDArray[np.float32] | None:
        """Return the chance that the network gives each card of being in the envelope, if it makes such a guess."""
        self.check_rules(view.rules)
        observation = view.observation(self.beliefs, self.events, self.tallies)
        mask = np.ones(self._widths(view.rules)[1], bool)
        guess = self.forward(observation[None], mask[None]).guess
        return None if guess is None else guess[0].exp().numpy(force=True)

    def act_arrays(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32]
    ) -> NDArray[np.integer]:
        return self._choose(self.forward(observations, masks).logits, luck)


class RecurrentAgent(TrainedAgent):
    """A network with a memory, which it keeps for each game and seat. It is no `Policy`."""

    def __init__(self, network: nn.Module, design: Design, version: str = "network", greedy: bool = True) -> None:
        super().__init__(network, design, version, greedy)
        self._memories: dict[tuple[int, int], NDArray[np.float32]] = {}  # by game and seat

    def act_arrays(  # type: ignore[override]
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32], context: Context
    ) -> NDArray[np.integer]:
        places = list(zip(context.games.tolist(), context.seats.tolist(), strict=True))
        before = np.zeros((len(places), memory_size(self._network_for(observations, masks))), np.float32)
        for row in np.flatnonzero(~context.new).tolist():
            before[row] = self._memories[places[row]]
        outputs, after = self._run(observations, masks, before)
        assert after is not None
        for place, memory in zip(places, after.numpy(force=True), strict=True):
            self._memories[place] = memory.copy()  # a view would keep the whole batch alive
        return self._choose(outputs.logits, luck)


def agent_for(network: nn.Module, design: Design, version: str = "network", greedy: bool = True) -> TrainedAgent:
    """Return an agent that plays with this network, whether or not it has a memory."""
    kind = RecurrentAgent if memory_size(network) else NetworkAgent
    return kind(network, design, version, greedy)


def _sketch(rules: Rules) -> str:
    board = rules.floor_plan.name if rules.floor_plan else rules.board
    return f"{'x'.join(map(str, rules.card_set.shape))} cards with board {board} and leftovers {rules.leftovers}"


def load_agent(path: Path, version: str | None, greedy: object = None, trust: object = False) -> TrainedAgent:
    """Open a run or a checkpoint as an agent. Only the policy is loaded, never a critic or another module."""
    checkpoint = read_checkpoint(path)
    greedy = checkpoint.greedy if greedy is None else checks.flag(greedy, "greedy")
    network = checkpoint.network(trust=checks.flag(trust, "trust"))
    version = version or f"network-{checkpoint.digests['model'][:12]}"
    if greedy != checkpoint.greedy:
        version += f":greedy={str(greedy).lower()}"
    return agent_for(network, checkpoint.design, version, greedy)
