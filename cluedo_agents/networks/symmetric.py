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
from cluedo_agents.networks.scoring import ACCUSING_SHARPNESS
from cluedo_env import CluedoError

# Sections with a number for each card, in the order of sorting, and the factors that bring their steps to about 1.
_SORTED = {"face_up": 1, "known": 1, "recent": 4, "face_down": 1, "answered": 4, "shown": 1, "accused": 8}
_UNSORTED = {"named": 4, "question": 1, "envelope": 2}
_OVERALL = ("phase", "out", "active", "time_used", "entropy", "best_odds")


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
        self.kinds = spec.rules.card_set.shape
        self.envelope = spec.slices["envelope"]
        for name, values in (_input_tables(spec) | _action_tables(spec)).items():
            self.register_buffer(name, values.contiguous(), persistent=False)

        width = spec.context
        inputs = self.by_card.numel() + len(self.overall)
        self.body = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.top = nn.Linear(width, width)
        self.sureness = nn.Linear(2, width, bias=False)
        self.guess = nn.Linear(width, sum(self.kinds))
        self.logits = nn.Linear(width, spec.action_count)
        self.value = nn.Linear(width, 1)
        with torch.no_grad():
            for layer, gain in ((self.guess, 0.0), (self.logits, 0.1), (self.value, 0.1)):
                layer.weight.mul_(gain)
                layer.bias.zero_()

    def _sorted_cards(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Return the cards' features in sorted order by [game, input], and each card's rank by [game, card]."""
        games = len(observations)
        cards = len(self.by_card)
        features = observations.index_select(1, self.by_card.flatten()).view(games, cards, -1)
        keys = features @ self.key_weights + self.kind_keys
        in_order, order = keys.sort(1)
        ranks = torch.searchsorted(in_order, keys)  # equal keys get one rank
        rows = order + cards * torch.arange(games, device=order.device)[:, None]
        features = features.flatten(0, 1).index_select(0, rows.flatten()) * self.factors
        return features.view(games, -1), ranks

    def forward(self, observations: Tensor) -> Outputs:
        with torch.autocast(observations.device.type, enabled=False):  # too small to gain, and keys must be exact
            features, ranks = self._sorted_cards(observations)
            hidden = self.body(torch.cat([features, 2 * observations.index_select(1, self.overall)], 1))

            # Accusations follow the guess, which learns from every game's envelope and so keeps up with the bluffs.
            # Learned from rewards, they would lag behind the bluffs, and the two would chase each other in circles.
            scores = self.guess(hidden).gather(1, ranks) + (observations[:, self.envelope] + 1e-9).log()
            guess = log_softmax_by_kind(scores.T.contiguous(), self.kinds)
            accusing = ACCUSING_SHARPNESS * guess.detach().T @ self.accused

            log_chance = best_of_kind(guess.detach(), self.kinds).sum(0)  # that the best accusation is right
            sureness = torch.stack([4 * log_chance.exp() - 2, 2 * log_chance + 1], 1)
            hidden = (self.top(hidden) + self.sureness(sureness)).relu()
            # The layer's outputs are for the sorted cards, so each action reads the one for its cards' ranks.
            sorted_actions = (ranks.float() @ self.strides + self.starts).long()
            logits = self.logits(hidden).gather(1, sorted_actions)
            is_accusation = self.accused.amax(0)
            return Outputs(logits * (1 - is_accusation) + accusing, self.value(hidden), guess.T)


def _input_tables(spec: NetworkSpec) -> dict[str, Tensor]:
    """Return the tables that pick the cards' features from an observation, and give each card a key for sorting."""
    kinds = spec.rules.card_set.shape
    sections = _SORTED | _UNSORTED
    columns = {name: torch.arange(part.start, part.stop) for name, part in spec.slices.items()}
    planes = {name: columns[name].view(-1, sum(kinds))[: spec.rules.players] for name in sections}
    factors = torch.tensor([float(factor) for name, factor in sections.items() for _ in planes[name]])
    # A card's key is a number in base 4, with a digit for each feature that is sorted by.
    key_weights = factors * 0.25 ** torch.arange(len(factors))
    key_weights[sum(len(planes[name]) for name in _SORTED) :] = 0
    return {
        "by_card": torch.cat(list(planes.values())).T,
        "overall": torch.cat([columns[name] for name in _OVERALL]),
        "factors": factors,
        "key_weights": key_weights,
        "kind_keys": 4.0 * torch.arange(len(kinds)).repeat_interleave(torch.tensor(kinds)),
    }


def _action_tables(spec: NetworkSpec) -> dict[str, Tensor]:
    """Return the tables that say how an action's number follows from its cards' numbers."""
    kinds = spec.rules.card_set.shape
    table = spec.encoding.action_table(spec.rules)
    strides = torch.zeros(sum(kinds), len(table))
    for number, action in enumerate(table):
        for place, card in enumerate(action.cards):
            strides[card, number] = math.prod(kinds[place + 1 : len(action.cards)])
    return {
        "strides": strides,
        "starts": torch.arange(len(table)) - torch.arange(float(sum(kinds))) @ strides,
        "accused": strides.sign() * torch.tensor([action.kind == "accuse" for action in table]),
    }
