"""The card-scoring network, and a plain one to compare it with."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import CARDS, FIRST_ROOM, KINDS, best_of_kind, by_kind, extract
from cluedo_agents.networks.logits import WORDS, score_matrix
from cluedo_env import Rules
from cluedo_env.encodings.encoding import Encoding

_ACCUSING_SHARPNESS = 12.0


class Outputs(NamedTuple):
    logits: Tensor
    value: Tensor
    guess: Tensor  # log odds of each card being in the envelope, given how the rivals have played


def _log_softmax_by_kind(scores: Tensor) -> Tensor:
    return torch.cat([kind.log_softmax(0) for kind in by_kind(scores)])


class Dense(nn.Linear):
    """A linear layer over the first axis, whose first weights are scaled by `gain`."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, bias)
        with torch.no_grad():
            for weights in self.parameters():
                weights.mul_(gain)

    def forward(self, values: Tensor) -> Tensor:
        flat = values.flatten(1)
        result = self.weight @ flat if self.bias is None else torch.addmm(self.bias[:, None], self.weight, flat)
        return result.view(-1, *values.shape[1:])


class CardScorer(nn.Module):
    """Weights are shared across cards, rooms and seats, so one network plays any table on any board."""

    matrix: Tensor
    kinds: Tensor

    def __init__(self, rules: Rules, encoding: Encoding, width: int, context: int) -> None:
        super().__init__()
        self.beliefs = encoding.beliefs
        self.register_buffer("matrix", torch.from_numpy(score_matrix(rules, encoding.actions)), persistent=False)
        self.register_buffer("kinds", KINDS.clone(), persistent=False)
        blank = extract(torch.zeros(1, encoding.observation_size(rules)), self.beliefs)
        pair = max(width // 3, 1)
        self.pair = Dense(len(blank.pairs), pair, bias=False)
        self.pair_rival = Dense(width, pair)
        self.pair_table = Dense(width, pair, bias=False)
        self.card = Dense(len(blank.cards) + pair, width, bias=False)
        self.correction = Dense(width, 1, bias=False, gain=0.0)
        self.rival = Dense(len(blank.rivals), width)
        self.context = nn.Sequential(
            Dense(6 * width + len(blank.overall) + 8, context), nn.ReLU(), Dense(context, context), nn.ReLU()
        )
        self.score_card = Dense(width + 3, width, bias=False)
        self.score_context = Dense(context, width)
        self.card_scores = Dense(width, 2, bias=False, gain=0.1)
        self.word_scores = Dense(context, len(WORDS), gain=0.1)
        self.value = nn.Sequential(Dense(context, context), nn.ReLU(), Dense(context, 1, gain=0.1))

    def forward(self, observations: Tensor) -> Outputs:
        # Under autocast, only the layers run in low precision. Odds and logits stay exact.
        device = observations.device.type
        low = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else observations.dtype
        with torch.autocast(device, enabled=False):
            seen = extract(observations, self.beliefs)
        rivals = self.rival(seen.rivals).relu()
        table = (rivals * seen.present).sum(1) / 2
        # What a question means depends on who asks it. The large negative bias silences empty seats.
        rival_bias = (self.pair_rival(rivals) + self.pair_table(table)[:, None] + (seen.present - 1) * 1e4).to(low)
        pairs = (self.pair(seen.pairs) + rival_bias[:, :, None]).relu_()
        cards = self.card(torch.cat([seen.cards.to(low), pairs.sum(1)])).relu()

        # Exact odds ignore why rivals ask what they ask. A learned correction reads that.
        guess = _log_softmax_by_kind((seen.odds + 1e-9).log() + 4 * self.correction(cards)[0])
        log_probs = guess.detach()
        odds = log_probs.exp()
        best = best_of_kind(odds)
        chance = best.prod(0, keepdim=True)
        entropy = torch.stack([kind.sum(0) for kind in by_kind(-odds * log_probs)])

        kinds = by_kind(cards, 1)
        pools = [kind.sum(1) / 4 for kind in kinds]
        pools += [(cards * odds.to(low)).sum(1) / 2, (kinds[2] * seen.here.to(low)).sum(1)]
        figures = [table, seen.overall, 2 * best, entropy, 4 * chance, chance.log() / 2]
        context = self.context(torch.cat([*pools, torch.cat(figures).to(low)]))

        guesses = torch.stack([odds, odds / (self.kinds.T @ best), 4 * odds * (1 - odds)]).to(low)
        hidden = (self.score_card(torch.cat([cards, guesses])) + self.score_context(context)[:, None]).relu_()
        ask, pick = 2 * self.card_scores(hidden).float()
        words, value = 2 * self.word_scores(context).float(), self.value(context).float()
        stay = words[-1:] + (ask[FIRST_ROOM:] * seen.here).sum(0)
        scores = torch.cat([ask, pick, _ACCUSING_SHARPNESS * log_probs, words[:-1], stay])
        with torch.autocast(device, enabled=False):
            return Outputs(scores.T @ self.matrix, value.T, guess.T)


class Plain(nn.Module):
    """Two dense layers on the flat observation."""

    def __init__(self, rules: Rules, encoding: Encoding, width: int, context: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Dense(encoding.observation_size(rules), context), nn.ReLU(), Dense(context, context), nn.ReLU()
        )
        self.logits = Dense(context, len(encoding.action_table(rules)), gain=0.1)
        self.value = Dense(context, 1, gain=0.1)
        self.guess = Dense(context, CARDS)

    def forward(self, observations: Tensor) -> Outputs:
        hidden = self.body(observations.T)
        logits, value, guess = (head(hidden).float() for head in (self.logits, self.value, self.guess))
        return Outputs(logits.T.contiguous(), value.T, _log_softmax_by_kind(guess).T)


NETWORKS = {"cards": CardScorer, "mlp": Plain}


def masked_log_probs(logits: Tensor, masks: Tensor | None) -> Tensor:
    return (logits if masks is None else torch.where(masks, logits, -1e8)).log_softmax(1)


def sample(log_probs: Tensor, luck: Tensor) -> Tensor:
    """The action at which the running sum of the odds passes `luck`. It never has odds of zero."""
    sums = log_probs.softmax(1).cumsum(1)  # `exp` is far slower on masked entries
    return torch.searchsorted(sums, luck[:, None] * sums[:, -1:] * (1 - 1e-6), right=True)[:, 0]
