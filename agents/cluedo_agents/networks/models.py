"""The card-scoring network, and a plain one to compare it with."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import KINDS, best_of_kind, extract
from cluedo_agents.networks.logits import WORDS, score_matrix
from cluedo_env import Rules
from cluedo_env.knowledge.encoding import Encoding
from cluedo_env.rules.cards import CARDS, FIRST_ROOM, FIRST_WEAPON

_ACCUSING_SHARPNESS = 12.0


class Outputs(NamedTuple):
    logits: Tensor
    value: Tensor
    guess: Tensor  # log odds of each card being in the envelope, given how the rivals have played


def _log_softmax_by_kind(scores: Tensor) -> Tensor:
    return torch.cat([kind.log_softmax(1) for kind in scores.tensor_split([FIRST_WEAPON, FIRST_ROOM], dim=1)], 1)


def _shrunk(layer: nn.Linear, factor: float) -> nn.Linear:
    with torch.no_grad():
        layer.weight *= factor
        layer.bias.zero_()
    return layer


class CardScorer(nn.Module):
    """Weights are shared across cards, rooms and seats, so one network plays any table on any board."""

    matrix: Tensor
    kinds: Tensor

    def __init__(self, rules: Rules, encoding: Encoding, width: int, context: int) -> None:
        super().__init__()
        self.beliefs = encoding.beliefs
        self.register_buffer("matrix", torch.from_numpy(score_matrix(rules, encoding.actions)), persistent=False)
        self.register_buffer("kinds", KINDS.clone(), persistent=False)
        blank = extract(torch.zeros(1, encoding.observation_size), self.beliefs)
        pair, rival = max(width // 3, 1), blank.rivals.shape[-1]
        self.pair = nn.Linear(blank.pairs.shape[-1], pair, bias=False)
        self.pair_rival = nn.Linear(rival, pair)
        self.card = nn.Linear(blank.cards.shape[-1], width)
        self.card_pairs = nn.Linear(pair, width, bias=False)
        self.correction = _shrunk(nn.Linear(width, 1), 0.0)
        self.rival = nn.Linear(rival + 2 * pair, width)
        self.context = nn.Sequential(
            nn.Linear(6 * width + blank.overall.shape[-1] + 8, context),
            nn.ReLU(),
            nn.Linear(context, context),
            nn.ReLU(),
        )
        self.score_card = nn.Linear(width, width, bias=False)
        self.score_guess = nn.Linear(3, width, bias=False)
        self.score_context = nn.Linear(context, width)
        self.card_scores = _shrunk(nn.Linear(width, 2), 0.1)
        self.word_scores = _shrunk(nn.Linear(context, len(WORDS)), 0.1)
        self.value = nn.Sequential(nn.Linear(context, context // 2), nn.ReLU(), nn.Linear(context // 2, 1))

    def forward(self, observations: Tensor) -> Outputs:
        seen = extract(observations, self.beliefs)
        # The large negative bias silences the seats that are not in the game.
        rival_bias = self.pair_rival(seen.rivals) + (seen.present - 1) * 1e4
        pairs = self.pair(seen.pairs).add_(rival_bias[:, :, None]).relu_()
        cards = (self.card(seen.cards) + self.card_pairs(pairs.sum(1))).relu_()

        # Exact odds ignore why rivals ask what they ask. A learned correction reads that.
        guess = _log_softmax_by_kind((seen.odds + 1e-9).log() + 4 * self.correction(cards)[..., 0])
        log_odds = guess.detach()
        odds = log_odds.exp()
        best = best_of_kind(odds)
        chance = best.prod(1, keepdim=True)
        entropy = -(odds * log_odds) @ self.kinds.T

        weights = torch.stack([torch.full_like(odds, 1 / 7), odds], 1)
        rivals = self.rival(torch.cat([seen.rivals, (weights[:, None] @ pairs).flatten(2)], 2)).relu_()
        pools = torch.cat([self.kinds.expand(len(odds), -1, -1) / 4, odds[:, None] / 2, seen.here[:, None]], 1)
        summary = [(pools @ cards).flatten(1), (rivals * seen.present).sum(1) / 2, seen.overall]
        context = self.context(torch.cat([*summary, 2 * best, entropy, 4 * chance, chance.log() / 2], 1))

        guesses = torch.stack([odds, odds / (best @ self.kinds), odds * (1 - odds) * 4], 2)
        hidden = (self.score_card(cards) + self.score_guess(guesses)).add_(self.score_context(context)[:, None])
        ask, pick = (2 * self.card_scores(hidden.relu_())).unbind(2)
        words = 2 * self.word_scores(context)
        stay = words[:, -1:] + (ask * seen.here).sum(1, keepdim=True)
        scores = torch.cat([ask, pick, _ACCUSING_SHARPNESS * log_odds, words[:, :-1], stay], 1)
        return Outputs(scores @ self.matrix, self.value(context), guess)


class Plain(nn.Module):
    """Two dense layers on the flat observation."""

    def __init__(self, rules: Rules, encoding: Encoding, width: int, context: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(encoding.observation_size, context), nn.ReLU(), nn.Linear(context, context), nn.ReLU()
        )
        self.logits = _shrunk(nn.Linear(context, len(encoding.texts(rules))), 0.1)
        self.value = nn.Linear(context, 1)
        self.guess = nn.Linear(context, CARDS)

    def forward(self, observations: Tensor) -> Outputs:
        hidden = self.body(observations)
        return Outputs(self.logits(hidden), self.value(hidden), _log_softmax_by_kind(self.guess(hidden)))


NETWORKS = {"cards": CardScorer, "mlp": Plain}


def masked_log_odds(logits: Tensor, masks: Tensor | None) -> Tensor:
    return (logits if masks is None else torch.where(masks, logits, -1e8)).log_softmax(1)


def sample(log_odds: Tensor, luck: Tensor) -> Tensor:
    """The action at which the running sum of the odds passes `luck`. It never has odds of zero."""
    sums = log_odds.exp().cumsum(1)
    return torch.searchsorted(sums, luck[:, None] * sums[:, -1:] * (1 - 1e-6), right=True)[:, 0]
