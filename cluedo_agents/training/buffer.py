"""The decisions of a rollout, with advantages by seat.

Seats take turns, so what follows a decision is the same seat's next one, any number of steps later. A decision
that has no sequel when the rollout ends is carried over to the next.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cluedo_agents.networks.distribution import LegalActions, to_device
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_env import CluedoError

# These stand in place of a row's number.
_EMPTY = -3  # there is no decision here
_WAITING = -2  # its sequel is still to come
_LAST = -1  # it was the seat's last in its game

_SIZES = 50  # the round sizes from nothing up to a full minibatch


class Decisions(NamedTuple):
    """What was stored as the policy played, with a row for each decision.

    All but the masks are on the network's device.
    """

    observations: Tensor
    """What the seat saw, by [row, input]."""
    masks: Tensor
    """Flags for its legal actions, by [row, action]."""
    actions: Tensor
    """The action that it took."""
    log_probs: Tensor
    """The log-probability that this action had."""
    values: Tensor
    """The estimated return, which is the critic's if the run has one, and else the network's own."""
    envelopes: Tensor
    """Flags for the envelope's cards, by [row, card]. They are the label for the network's guess."""
    reference: Tensor
    """An earlier policy's log-probabilities of the legal actions, by [row, action]. Plain PPO stores none."""
    hidden: Tensor
    """What the seat did not see, as float32 flags by [row, label] in the order of `Games.hidden`.

    They are stored if the run has a critic or an algorithm of your own.
    """
    memories: Tensor
    """A recurrent network's memory before the decision, by [row, unit]."""

    def take(self, rows: Tensor) -> "Decisions":
        """Return a copy of these rows."""
        return Decisions(*(column.index_select(0, to_device(rows, column.device)) for column in self))

    def cut(self, part: slice) -> "Decisions":
        """Return a view of these rows: writing to it changes them."""
        return Decisions(*(column[part] for column in self))


class Minibatch(NamedTuple):
    """What a loss gets: some decisions of one variant, and what the network now makes of them."""

    decisions: Decisions
    """What was stored as the policy played."""
    advantages: Tensor
    """By row, normalised over the gradient step."""
    returns: Tensor
    """By row, the targets for the values."""
    outputs: Outputs
    """The network's logits, values and guess with its present weights."""
    legal: LegalActions
    """The legal actions of all rows as one flat list."""
    log_probs: Tensor
    """The present log-probability of each action in that list."""
    modules: Mapping[str, nn.Module]
    """The run's further modules, by their names in `[modules]`."""
    memory: Tensor | None
    """A recurrent network's memory after each decision, by [row, unit]. Gradients flow back through it."""

    def expected(self, entries: Tensor) -> Tensor:
        """Return the policy's expectation of a number for each legal action, as a mean over the decisions."""
        return self.log_probs.exp() @ entries / len(self.returns)


class Sequences(NamedTuple):
    """Rows of a buffer, in the order that `unroll` takes. Without a memory, each row is a sequence of its own."""

    rows: Tensor
    batch_sizes: list[int]


class SeatBuffer:
    """Rows come in blocks of one for each game: a block for each seat's carried decision, then one for each step."""

    def __init__(
        self,
        spec: NetworkSpec,
        steps: int,
        games: int,
        seats: int,
        device: torch.device,
        *,
        with_reference: bool = False,
        with_hidden: bool = False,
        memory_size: int = 0,
    ) -> None:
        self._steps = steps
        self._games = games
        self._seats = seats
        self._is_recurrent = memory_size > 0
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
            hidden=column(spec.hidden_size if with_hidden else 0),
            memories=column(memory_size),
        )
        # The games report in NumPy, so the bookkeeping is in NumPy too.
        self._rewards = np.zeros(rows, np.float32)
        self._sequel = np.full(rows, _EMPTY)
        self._latest = np.full((games, seats), _EMPTY)  # the row of each seat's waiting decision
        self._filled = seats * games

    def reset(self) -> None:
        """Drop the finished decisions, and move the waiting ones to the front."""
        games, seats = np.nonzero(self._latest >= 0)
        old = self._latest[games, seats]
        new = seats * self._games + games
        for column, moved in zip(self.decisions, self.decisions.take(torch.from_numpy(old)), strict=True):
            column.index_copy_(0, torch.as_tensor(new, device=column.device), moved)
        rewards = self._rewards[old]
        self._rewards[:] = 0
        self._rewards[new] = rewards
        self._sequel[:] = _EMPTY
        self._sequel[new] = _WAITING
        self._latest[games, seats] = new
        self._filled = self._seats * self._games

    def add(self, seats: np.ndarray, counted: np.ndarray) -> Decisions:
        """Note that these seats decide, one in each game, and return their rows for the caller to fill.

        Only the games flagged in `counted` are learned from.
        """
        games = np.flatnonzero(counted)
        rows = self._filled + games
        before = self._latest[games, seats[games]]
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
        self.advantages = torch.from_numpy(advantages)
        self.returns = torch.from_numpy(advantages + values)
        self.finished = torch.from_numpy(np.flatnonzero(finished))

    def shuffled(self, batches: int, few_sizes: bool = False) -> list[Tensor]:
        """Deal the sequences of finished decisions into minibatches, and return the first row of each sequence.

        With a memory, a sequence is all of one seat's decisions in one game of this rollout. Without, it is one row.
        With `few_sizes`, up to 1% of a minibatch is left out or repeated, so that its size is a round number.
        """
        starts = self.finished
        if self._is_recurrent:
            starts = torch.from_numpy(np.setdiff1d(starts, self._sequel))  # those that follow no other
        drawn = list(starts[torch.randperm(len(starts))].tensor_split(batches))
        if few_sizes:
            unit = max(self._steps * self._games // (_SIZES * batches), 1)
            drawn = [torch.from_numpy(np.resize(rows.numpy(), unit * round(len(rows) / unit))) for rows in drawn]
        # The games' order keeps tables of one size together.
        return [rows[(rows % self._games).argsort()] for rows in drawn]

    def sequences(self, starts: Tensor) -> Sequences:
        """Return the sequences that begin at these rows."""
        if not self._is_recurrent:
            return Sequences(starts, [len(starts)])
        steps = []  # each has a row of every sequence, or a negative number where the sequence is over
        rows = starts.numpy()
        while (rows >= 0).any():
            steps.append(rows)
            sequels = np.where(rows >= 0, self._sequel[rows], _EMPTY)
            is_finished = (sequels >= 0) & (self._sequel[sequels] != _WAITING)
            rows = np.where(is_finished, sequels, _EMPTY)
        table = np.stack(steps)
        lengths = (table >= 0).sum(0)
        table = table[:, np.argsort(-lengths, kind="stable")]
        return Sequences(torch.from_numpy(table[table >= 0]), (table >= 0).sum(1).tolist())
