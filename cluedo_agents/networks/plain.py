"""A plain network: a baseline at full size, and a good fit for the smallest games."""

import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import EventReader
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense, log_softmax_by_kind
from cluedo_env import EVENT_KINDS
from cluedo_env.variant.cards import MAX_SEATS


class Plain(nn.Module):
    """Two dense layers on the flat observation, in which events are one-hot."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        context = spec.context
        self.kinds = spec.rules.card_set.shape
        self.events = EventReader(spec) if spec.encoding.events else None
        self._before_events = spec.slices["events"].start if self.events else spec.observation_size
        inputs = self._inputs(torch.zeros(1, spec.observation_size)).shape[1]
        self.body = nn.Sequential(Dense(inputs, context), nn.ReLU(), Dense(context, context), nn.ReLU())
        self.logits = Dense(context, spec.action_count, gain=0.1)
        self.value = Dense(context, 1, gain=0.1)
        self.guess = Dense(context, sum(self.kinds))

    def _inputs(self, observations: Tensor) -> Tensor:
        if self.events is None:
            return observations
        events = self.events.decode(self.events.rows(observations))

        def flags(numbers: Tensor, count: int) -> Tensor:
            """One-hot. The number 0 means none, and sets no flag."""
            return observations.new_zeros(*numbers.shape[:2], 1 + count).scatter_(2, numbers, 1)[..., 1:]

        columns = [flags(events.kind[..., None], len(EVENT_KINDS)), flags(events.cards, sum(self.kinds))]
        columns += [flags(seat[..., None], MAX_SEATS) for seat in (events.seat, events.other)]
        return torch.cat([observations[:, : self._before_events], torch.cat(columns, 2).flatten(1)], 1)

    def forward(self, observations: Tensor) -> Outputs:
        hidden = self.body(self._inputs(observations).T)
        logits = self.logits(hidden).float()
        value = self.value(hidden).float()
        guess = log_softmax_by_kind(self.guess(hidden).float(), self.kinds)
        return Outputs(logits.T.contiguous(), value.T, guess.T)
