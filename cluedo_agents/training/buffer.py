"""The decisions of a rollout, with advantages by seat.

Seats take turns, so what follows a decision is the same seat's next one, any number of steps later. A decision
that has no sequel when the rollout ends is carried over to the next.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.training.legal import LegalActions
from cluedo_env import CluedoError

# In place of a row's number: there is no decision here, its sequel is still to come, or it was the seat's last.
_EMPTY, _WAITING, _LAST = -3, -2, -1


class Decisions(NamedTuple):
    """A row for each decision. All but the masks are on the network's device."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor  # of the action taken
    values: Tensor
    envelopes: Tensor  # flags by card: the label for the network's guess
    reference: Tensor  # by [action], an earlier policy's log-probabilities of the legal ones. Plain PPO stores none.

    def take(self, rows: Tensor) -> "Decisions":
        return Decisions(*(column.index_select(0, rows.to(column.device, non_blocking=True)) for column in self))

    def cut(self, part: slice) -> "Decisions":
        """A view: writing to it changes these rows."""
        return Decisions(*(column[part] for column in self))


class Minibatch(NamedTuple):
    """What a loss gets: some decisions of one variant, and what the network now makes of them."""

    decisions: Decisions
    advantages: Tensor  # normalised over the gradient step
    returns: Tensor
    outputs: Outputs
    legal: LegalActions
    log_probs: Tensor  # of all the legal actions, as `legal` lists them

    def expected(self, entries: Tensor) -> Tensor:
        """Of a number for each legal action, the expectation under the policy, as a mean over the decisions."""
        return self.log_probs.exp() @ entries / len(self.returns)


class SeatBuffer:
    """Rows come in blocks of one for each game: a block for each seat's carried decision, then one for each step."""

    def __init__(
        self, spec: NetworkSpec, steps: int, games: int, seats: int, device: torch.device, with_reference: bool = False
    ) -> None:
        self._games, self._seats = games, seats
        rows = (seats + steps) * games

        def column(*shape: int, dtype: torch.dtype = torch.float32, device: torch.device | str = device) -> Tensor:
            try:
                return torch.empty(rows, *shape, dtype=dtype, device=device)
            except RuntimeError:  # torch has no MemoryError
                raise CluedoError(
                    f"{rows:,} decisions do not fit in memory; lower env.games, ppo.rollout or env.events"
                ) from None

        self.decisions = Decisions(
            observations=column(spec.observation_size),
            masks=column(spec.action_count, dtype=torch.bool, device="cpu"),
            actions=column(dtype=torch.int64),
            log_probs=column(),
            values=column().zero_(),
            envelopes=column(len(spec.rules.cards)),
            reference=column(spec.action_count if with_reference else 0),
        )
        # The games report in NumPy, so the bookkeeping is in NumPy too.
        self._rewards = np.zeros(rows, np.float32)
        self._sequel = np.full(rows, _EMPTY)
        self._latest = np.full((games, seats), _EMPTY)  # the row of each seat's waiting decision
        self._filled = seats * games

    def reset(self) -> None:
        """Drop the finished decisions, and move the waiting ones to the front."""
        games, seats = np.nonzero(self._latest >= 0)
        old, new = self._latest[games, seats], seats * self._games + games
        for column, moved in zip(self.decisions, self.decisions.take(torch.from_numpy(old)), strict=True):
            column.index_copy_(0, torch.as_tensor(new, device=column.device), moved)
        rewards = self._rewards[old]
        self._rewards[:], self._sequel[:] = 0, _EMPTY
        self._rewards[new], self._sequel[new], self._latest[games, seats] = rewards, _WAITING, new
        self._filled = self._seats * self._games

    def add(self, seats: np.ndarray, counted: np.ndarray) -> Decisions:
        """Note that these seats decide, one in each game, and return their rows for the caller to fill.

        Only the games flagged in `counted` are learned from.
        """
        games = np.flatnonzero(counted)
        rows, before = self._filled + games, self._latest[games, seats[games]]
        self._sequel[before[before >= 0]] = rows[before >= 0]
        self._sequel[rows] = _WAITING
        self._latest[games, seats[games]] = rows
        self._filled += self._games
        return self.decisions.cut(slice(self._filled - self._games, self._filled))

    def pay(self, rewards: np.ndarray, ended: np.ndarray) -> None:
        """Credit each seat's latest decision, and close the episodes that ended. Both are by [game, seat]."""
        waiting = self._latest >= 0
        self._rewards[self._latest[waiting]] += rewards[waiting]
        self._sequel[self._latest[waiting & ended]] = _LAST
        self._latest[ended] = _EMPTY

    def estimate_advantages(self, gamma: float, gae_lambda: float) -> None:
        """Generalised advantage estimation along each seat's own decisions. It sets `finished` to their rows."""
        values = self.decisions.values.numpy(force=True)
        advantages = np.zeros_like(values)  # zero for a waiting decision, so that its value ends the sum
        finished = self._sequel >= _LAST
        for start in reversed(range(0, self._filled, self._games)):
            rows = start + np.flatnonzero(finished[start : start + self._games])
            sequel = self._sequel[rows]
            future = np.where(sequel == _LAST, 0, values[sequel] + gae_lambda * advantages[sequel])
            advantages[rows] = self._rewards[rows] + gamma * future - values[rows]
        self.advantages, self.returns = torch.from_numpy(advantages), torch.from_numpy(advantages + values)
        self.finished = torch.from_numpy(np.flatnonzero(finished))

    def shuffled(self, batches: int) -> list[Tensor]:
        """The finished rows, dealt into batches. Each is in the games' order, which keeps tables of a size together."""
        drawn = self.finished[torch.randperm(len(self.finished))].tensor_split(batches)
        return [rows[(rows % self._games).argsort()] for rows in drawn]
