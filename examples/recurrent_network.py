"""A plain GRU as a network of one's own. From this folder:

cluedo train --task memory --set policy.network=recurrent_network:GRU --set policy.context=128 --set env.events=16
"""

import torch
from torch import nn

from cluedo_env import EVENT_FIELDS, EVENT_KINDS, EVENT_SCALES


class GRU(nn.Module):
    def __init__(self, spec, embedding=8):
        super().__init__()
        self.memory_size = spec.context  # this makes the trainer and the arena keep a memory for each seat
        self.events = spec.slices["events"]
        # An event's fields are numbers of seats and cards, so each field gets a table with a vector for each value.
        self.values = max(len(spec.rules.cards), len(EVENT_KINDS)) + 1
        self.embed = nn.EmbeddingBag(len(EVENT_FIELDS) * self.values, embedding)
        self.register_buffer("scales", torch.tensor(EVENT_SCALES), persistent=False)
        self.register_buffer("tables", self.values * torch.arange(len(EVENT_FIELDS)), persistent=False)
        inputs = self.events.start + spec.encoding.events * embedding
        self.body = nn.Sequential(nn.Linear(inputs, spec.context), nn.ReLU())
        self.cell = nn.GRUCell(spec.context, self.memory_size)
        self.logits = nn.Linear(self.memory_size, spec.action_count)
        self.value = nn.Linear(self.memory_size, 1)

    def forward(self, observations, memory):  # the memory is zeros at a seat's first decision
        rows = observations[:, self.events].reshape(-1, len(EVENT_FIELDS))
        fields = (rows * self.scales).long().clamp(max=self.values - 1)
        events = self.embed(fields + self.tables).view(len(observations), -1)
        inputs = torch.cat([observations[:, : self.events.start], events], 1)
        memory = self.cell(self.body(inputs), memory)
        return self.logits(memory), self.value(memory), memory
