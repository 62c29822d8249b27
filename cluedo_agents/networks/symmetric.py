"""A small dense network for the smallest games, to which cards of a kind differ only in what is known of them.

Each kind's cards are sorted by their tallies, so positions that differ by a renaming of cards look the same: `small`
has 24 such renamings. Cards with equal tallies share their outputs. Otherwise the play would prefer one by its name,
which tells a rival about the hand.
"""

import math

import torch
from torch import Tensor, nn

from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import best_of_kind, log_softmax_by_kind
from cluedo_env import CluedoError

# Sections with a number for each card, in the order of sorting, and the factors that bring their steps to about 1.
_SORTED = {"face_up": 1, "known": 1, "recent": 4, "face_down": 1, "answered": 4, "shown": 1, "accused": 8}
_UNSORTED = {"named": 4, "question": 1, "envelope": 2}
_OVERALL = ("phase", "out", "active", "time_used", "entropy", "best_odds")
_ACCUSING_SHARPNESS = 12.0


class Symmetric(nn.Module):
    by_card: Tensor  # [card, feature]: columns of the observation
    overall: Tensor
    factors: Tensor  # [feature]
    key_weights: Tensor  # [feature]
    kind_keys: Tensor  # [card]
    strides: Tensor  # [card, action]: what the card's number adds to the action's
    starts: Tensor  # [action]: the rest of its number
    accused: Tensor  # [card, action]: flags

    def __init__(self, spec: NetworkSpec) -> None:
        if spec.rules.floor_plan or not (spec.encoding.tallies and spec.encoding.beliefs):
            raise CluedoError("the symmetric network needs tallies, beliefs and no board; use the cards network")
        super().__init__()
        self.kinds, self.envelope = spec.rules.card_set.shape, spec.slices["envelope"]
        cards, table, width = sum(self.kinds), spec.encoding.action_table(spec.rules), spec.context
        columns = {name: torch.arange(part.start, part.stop) for name, part in spec.slices.items()}
        planes = {name: columns[name].view(-1, cards)[: spec.rules.players] for name in _SORTED | _UNSORTED}
        factors = torch.tensor([float(factor) for name, factor in (_SORTED | _UNSORTED).items() for _ in planes[name]])
        digits = torch.arange(len(factors))  # of the sorting key, in base 4
        kind_of = torch.arange(len(self.kinds)).repeat_interleave(torch.tensor(self.kinds))
        strides = torch.zeros(cards, len(table))
        for number, action in enumerate(table):
            for place, card in enumerate(action.cards):
                strides[card, number] = math.prod(self.kinds[place + 1 : len(action.cards)])
        buffers = {
            "by_card": torch.cat(list(planes.values())).T,
            "overall": torch.cat([columns[name] for name in _OVERALL]),
            "factors": factors,
            "key_weights": factors * 0.25**digits * (digits < sum(len(planes[name]) for name in _SORTED)),
            "kind_keys": 4.0 * kind_of,
            "strides": strides,
            "starts": torch.arange(len(table)) - torch.arange(float(cards)) @ strides,
            "accused": strides.sign() * torch.tensor([action.kind == "accuse" for action in table]),
        }
        for name, values in buffers.items():
            self.register_buffer(name, values.contiguous(), persistent=False)

        inputs = self.by_card.numel() + len(self.overall)
        self.body = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.top, self.sureness = nn.Linear(width, width), nn.Linear(2, width, bias=False)
        self.guess, self.logits, self.value = (nn.Linear(width, outputs) for outputs in (cards, len(table), 1))
        with torch.no_grad():
            for layer, gain in ((self.guess, 0.0), (self.logits, 0.1), (self.value, 0.1)):
                layer.weight.mul_(gain)
                layer.bias.zero_()

    def forward(self, observations: Tensor) -> Outputs:
        with torch.autocast(observations.device.type, enabled=False):  # too small to gain, and keys must be exact
            games, cards = len(observations), len(self.by_card)
            features = observations.index_select(1, self.by_card.flatten()).view(games, cards, -1)
            keys = features @ self.key_weights + self.kind_keys
            in_order, order = keys.sort(1)
            ranks = torch.searchsorted(in_order, keys)  # equal keys get one rank
            rows = order + cards * torch.arange(games, device=order.device)[:, None]
            features = features.flatten(0, 1).index_select(0, rows.flatten()) * self.factors
            hidden = self.body(torch.cat([features.view(games, -1), 2 * observations.index_select(1, self.overall)], 1))

            # Accusations follow the guess, which learns from every game's envelope and so keeps up with the bluffs.
            # Learned from rewards, they lag behind those, and the two chase each other in circles.
            scores = self.guess(hidden).gather(1, ranks) + (observations[:, self.envelope] + 1e-9).log()
            guess = log_softmax_by_kind(scores.T.contiguous(), self.kinds)
            sure = best_of_kind(guess.detach(), self.kinds).sum(0)
            hidden = (self.top(hidden) + self.sureness(torch.stack([4 * sure.exp() - 2, 2 * sure + 1], 1))).relu()
            logits = self.logits(hidden).gather(1, (ranks.float() @ self.strides + self.starts).long())
            accusing = _ACCUSING_SHARPNESS * guess.detach().T @ self.accused
            return Outputs(logits * (1 - self.accused.amax(0)) + accusing, self.value(hidden), guess.T)
