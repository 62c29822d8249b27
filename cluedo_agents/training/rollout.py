"""Playing one variant's games with the policy, at any number of seats, into a buffer."""

import time
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from cluedo_agents.networks.calls import call_network, memory_size
from cluedo_agents.networks.distribution import LegalActions
from cluedo_agents.networks.interface import Outputs
from cluedo_agents.training.buffer import Decisions, SeatBuffer
from cluedo_agents.training.config import ALGORITHMS, Config, function_named
from cluedo_agents.training.episodes import Episodes, Totals
from cluedo_agents.training.hardware import Hardware, has_fast_bfloat16
from cluedo_agents.training.league import Seating
from cluedo_agents.training.models import Models
from cluedo_agents.training.tables import Variant
from cluedo_env import Games

Places = tuple[np.ndarray, ...]
"""The games and the seats of some rows."""


class Rollout:
    """`count` games of one variant. It plays with twins of the run's models, built for this variant's sizes."""

    def __init__(self, config: Config, variant: Variant, count: int, models: Models, hardware: Hardware) -> None:
        rules = variant.rules()
        self.variant = variant
        self.models = models.for_variant(config, rules)
        self._settings = config.ppo
        self._hardware = hardware
        # A recurrent network's minibatches have ever new sizes, which cost more in bfloat16 than it saves.
        is_recurrent = memory_size(self.models.network) > 0
        self.uses_bfloat16 = config.bfloat16 and has_fast_bfloat16(config.device) and not is_recurrent
        """If so, batches should have few sizes: torch takes 0.1 s and 30 MB to compile the layers for each."""
        self._turn_limit = config.ppo.turn_limit or _usual_turn_limit(config, variant)
        self.games = Games(
            rules,
            count,
            0,
            # Side by side, small tables spare the network the work on their empty seats.
            players=sorted(np.resize(variant.players, count).tolist()),
            **config.env.model_dump(include={"actions", "beliefs", "events", "tallies", "shaping"}),
            reward=function_named(config.env.reward) if config.env.reward else None,
            skip_forced=True,
            gamma=config.ppo.gamma,
            threads=hardware.cores,
        )
        seats = int(self.games.players.max())
        self.buffer = SeatBuffer(
            replace(config.design, rules=rules).spec,
            config.ppo.rollout,
            count,
            seats,
            hardware.device,
            with_reference=config.algorithm != "ppo",
            with_hidden=self.models.critic is not None or config.algorithm not in ALGORITHMS,
            memory_size=memory_size(self.models.network),
        )
        self._episodes = Episodes(count, seats)
        self._memory = _Memory(self.models.network, count, seats, hardware.device)
        self._reference_memory = _Memory(self.models.reference, count, seats, hardware.device)
        self.game_seconds = 0.0
        """Time spent in the games, the rivals' decisions included."""

    def collect(self, seating: Seating) -> Totals:
        """Play `ppo.rollout` steps of every game into the buffer, and return the totals of the episodes that ended."""
        games = self.games
        self.models.set_training(False)
        self.buffer.reset()
        for _ in range(self._settings.rollout):
            seats = games.to_move
            # A seat that is out still shows cards, but has nothing at stake.
            counted = ~games.out
            decisions = self.buffer.add(seats, counted)
            self._observe(decisions)
            for part in self._hardware.parts(len(games)):
                self._decide(decisions.cut(part), (np.arange(part.start, part.stop), seats[part]))
            actions = decisions.actions.numpy(force=True)

            began = time.perf_counter()
            seating.seat_rivals(games)
            games.step(actions)
            self.game_seconds += time.perf_counter() - began

            ended = games.ended
            self.buffer.pay(games.rewards + self._worth_at_turn_limit(ended), ended)
            self._episodes.note_step(games, seats, counted, ended)
            self._memory.forget(games.done)
            self._reference_memory.forget(games.done)
        return self._episodes.take_totals(seating.agents)

    def low_precision(self) -> torch.autocast:
        """Return a context in which the network's layers run in bfloat16, if the run uses it."""
        return torch.autocast("cpu", torch.bfloat16, enabled=self.uses_bfloat16)

    def _observe(self, decisions: Decisions) -> None:
        """Store what the seats to move see, and the labels of what they do not."""
        began = time.perf_counter()
        observations = self.games.observations
        self.game_seconds += time.perf_counter() - began
        decisions.observations.copy_(torch.from_numpy(observations))
        decisions.masks.copy_(torch.from_numpy(self.games.masks))
        decisions.envelopes.copy_(torch.from_numpy(self.games.envelopes()))
        if decisions.hidden.numel():
            decisions.hidden.copy_(torch.from_numpy(self.games.hidden()))

    @torch.inference_mode()
    def _decide(self, decisions: Decisions, places: Places) -> None:
        """Choose the actions of some of the games, and fill in the rest of their rows."""
        device = self._hardware.device
        if decisions.memories.numel():
            decisions.memories.copy_(self._memory.at(places))
        with self.low_precision():
            outputs = self._memory.call(decisions.observations, places)

        legal = LegalActions(decisions.masks, device)
        log_probs = legal.log_probs(outputs.logits)
        uniforms = torch.rand(len(decisions.actions), device=device)
        decisions.actions.copy_(legal.sample(log_probs, uniforms))
        decisions.log_probs.copy_(legal.of_actions(log_probs, decisions.actions))

        critic = self.models.critic
        values = outputs.value if critic is None else critic(decisions.observations, decisions.hidden)
        decisions.values.copy_(values[:, 0])

        if self.models.reference is not None:
            earlier = self._reference_memory.call(decisions.observations, places)
            legal.write(decisions.reference, legal.log_probs(earlier.logits))
        elif decisions.reference.numel():
            legal.write(decisions.reference, log_probs)

    def _worth_at_turn_limit(self, ended: np.ndarray) -> np.ndarray:
        """Return, by [game, seat], what the seats of the games that were just cut off get in place of a result."""
        games = self.games
        worth = np.zeros_like(games.rewards)
        cut_off = ended & games.truncated[:, None]
        if self._turn_limit == "draw":
            worth += cut_off / games.players[:, None]
        elif self._turn_limit == "bootstrap" and cut_off.any():
            worth[cut_off] = self._settings.gamma * self._final_values(cut_off)[:, 0].numpy(force=True)
        return worth

    @torch.inference_mode()
    def _final_values(self, cut_off: np.ndarray) -> Tensor:
        """Estimate the value of the last position for each seat that is flagged by [game, seat]."""
        games = self.games
        device = self._hardware.device
        among_done = cut_off[games.done]
        observations = torch.as_tensor(games.final_observations[among_done], device=device)
        if self.models.critic is not None:
            hidden = torch.as_tensor(games.final_hidden[among_done], dtype=torch.float32, device=device)
            return self.models.critic(observations, hidden)
        return self._memory.call(observations, np.nonzero(cut_off)).value


def _usual_turn_limit(config: Config, variant: Variant) -> str:
    if not variant.rules().last_player_wins:
        return "bootstrap"
    # Here the limit is a rule of the game. A user's reward says itself what a draw is worth.
    return "loss" if config.env.reward else "draw"


class _Memory:
    """A network together with what it remembers for each game and seat, which is nothing unless it is recurrent."""

    def __init__(self, network: nn.Module | None, games: int, seats: int, device: torch.device) -> None:
        self._network = network
        self._size = 0 if network is None else memory_size(network)
        self._states = torch.zeros(games, seats, self._size, device=device)

    def at(self, places: Places) -> Tensor:
        return self._states[places]

    def call(self, observations: Tensor, places: Places) -> Outputs:
        """Run the network for these seats, and keep their new memories."""
        assert self._network is not None
        if not self._size:
            return call_network(self._network, observations)[0]
        outputs, memory = call_network(self._network, observations, self.at(places))
        assert memory is not None
        self._states[places] = memory
        return outputs

    def forget(self, done: np.ndarray) -> None:
        """Clear the memories of the games that are flagged."""
        if self._size:
            self._states[np.flatnonzero(done)] = 0
