"""A plain GRU as a network of one's own. It knows nothing of the symmetry between cards. From this folder:

cluedo train --task memory --set policy.network=recurrent_network:GRU --set env.events=16 --set ppo.learning_rate=0.01
"""

import torch
from torch import nn

from cluedo_env import EVENT_FIELDS, EVENT_SCALES


class GRU(nn.Module):
    def __init__(self, spec, units=128):
        super().__init__()
        self.memory_size = units  # this makes the trainer and the arena keep a memory for each seat
        self.events = spec.slices["events"]
        self.kinds = list(spec.rules.card_set.shape)  # how many suspects, weapons and rooms there are
        self.cards = sum(self.kinds)
        self.register_buffer("scales", torch.tensor(EVENT_SCALES), persistent=False)

        self.read_event = nn.Linear(3 * 16 + 2 * (1 + self.cards), units)
        self.read_rest = nn.Linear(self.events.start, units)
        self.cell = nn.GRUCell(units, units)
        self.logits = nn.Linear(units, spec.action_count)
        self.value = nn.Linear(units, 1)
        self.guess = nn.Linear(units, self.cards)

        # Wins are too rare to teach which of the hundreds of accusations is right, so those follow the guess.
        accused = torch.zeros(self.cards, spec.action_count)
        for number, action in enumerate(spec.encoding.action_table(spec.rules)):
            if action.kind == "accuse":
                accused[list(action.cards), number] = 1
        self.register_buffer("accused", accused, persistent=False)

    def one_hot_events(self, observations):
        """Return flags by [game, event, flag] for each event's kind, seats, named cards and shown card."""
        rows = observations[:, self.events].unflatten(1, (-1, len(EVENT_FIELDS)))
        field = dict(zip(EVENT_FIELDS, (rows * self.scales).long().split(1, -1), strict=True))  # 0 is none
        named = torch.cat([field["suspect"], field["weapon"], field["room"]], -1)
        groups = [(field[name], 16) for name in ("kind", "seat", "other")]
        groups += [(named, 1 + self.cards), (field["card"], 1 + self.cards)]
        return torch.cat([rows.new_zeros(*rows.shape[:2], size).scatter_(2, each, 1) for each, size in groups], 2)

    def forward(self, observations, memory):  # the memory is zeros at a seat's first decision
        events = self.read_event(self.one_hot_events(observations)).relu().mean(1)
        rest = self.read_rest(observations[:, : self.events.start])
        memory = self.cell(events + rest, memory)
        guess = torch.cat([kind.log_softmax(1) for kind in self.guess(memory).float().split(self.kinds, 1)], 1)
        logits = self.logits(memory) + 12 * guess.detach() @ self.accused
        return logits, self.value(memory), guess, memory
