"""From an embedding of each card to the logits, the value and the guess at the envelope."""

import numpy as np
import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import Position, Reader
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense, best_of_kind, log_softmax_by_kind

_ACCUSING_SHARPNESS = 12.0
_POOLS = 6  # each kind of card, the likely cards, the room here, and the rivals
_GUESS_FIGURES = 8
CARD_SCORES = ("ask", "pick", "accuse")
"""Each card has a score for asking about it or going there, one for picking it, and one for accusing it."""
WORDS = ("centre", "bonus", "roll", "pass", "peek", "corridor", "stay")
"""The scores that belong to no card. They follow the cards'. Declaring an accusation counts as going to the centre."""


def score_matrix(spec: NetworkSpec) -> np.ndarray:
    """How a few scores make the logits of any action space: each is a fixed sum of scores. By [score, action]."""
    rules, table = spec.rules, spec.encoding.action_table(spec.rules)
    cards, centre = len(rules.cards), len(rules.card_set.rooms)
    first = {name: number * cards for number, name in enumerate(CARD_SCORES)}
    word = {name: len(first) * cards + number for number, name in enumerate(WORDS)}
    goals = [*range(first["ask"] + cards - centre, first["ask"] + cards), word["centre"]]
    matrix = np.zeros((len(first) * cards + len(word), len(table)), np.float32)
    for scores, action in zip(matrix.T, table, strict=True):
        if action.cards:
            start = first[{"suggest": "ask", "accuse": "accuse"}.get(action.kind, "pick")]
            scores[[start + card for card in action.cards]] = 1
        elif action.kind not in ("go", "move"):
            scores[word["centre" if action.kind == "declare" else action.kind]] = 1
        elif action.place <= centre:  # type: ignore[operator]
            scores[goals[action.place]] = 1  # type: ignore[index]
        else:
            # A corridor square is worth what the goals near it are.
            near = goals[: len(goals) - rules.floor_plan.accuse_anywhere]  # type: ignore[union-attr]
            nearness = np.exp(-4 * rules.compiled["turns"][0, action.place, : len(near)])
            scores[near], scores[word["corridor"]] = nearness / nearness.sum(), 1
    return matrix


class Scoring(nn.Module):
    """The base of the networks that score cards. No weight belongs to one card, room or seat."""

    plays_any_variant = True
    matrix: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.reader = Reader(spec)
        self.has_board = spec.rules.floor_plan is not None
        self.register_buffer("matrix", torch.from_numpy(score_matrix(spec)), persistent=False)

    def add_scoring_layers(self, spec: NetworkSpec, blank: Position) -> None:
        """Subclasses call it after they have added their own, since stored optimisers go by the weights' order."""
        width, context = spec.width, spec.context
        inputs = _POOLS * width + len(blank.overall) + _GUESS_FIGURES
        self.context = nn.Sequential(Dense(inputs, context), nn.ReLU(), Dense(context, context), nn.ReLU())
        self.score_card = Dense(width + 3, width, bias=False)
        self.score_context = Dense(context, width)
        self.card_scores = Dense(width, 2, bias=False, gain=0.1)
        self.word_scores = Dense(context, len(WORDS), gain=0.1)
        self.value = nn.Sequential(Dense(context, context), nn.ReLU(), Dense(context, 1, gain=0.1))

    def score(
        self, position: Position, cards: Tensor, table: Tensor, correction: Tensor, envelope: Tensor | None = None
    ) -> Outputs:
        """`cards` is by [unit, card, game], `table` (the rivals) by [unit, game], `correction` by [card, game].

        `envelope` has probabilities by [game, card] that replace the network's own guess, except in rows of zeros.
        Under autocast, only the layers run in low precision. Odds and logits stay exact.
        """
        kinds, low = self.reader.kinds, cards.dtype
        guess = log_softmax_by_kind((position.odds + 1e-9).log() + 4 * correction, kinds)
        if envelope is not None:
            guess = log_softmax_by_kind((envelope.T + 1e-9).log(), kinds).where(envelope.any(1), guess)
        log_probs = guess.detach()
        odds = log_probs.exp()
        best = best_of_kind(odds, kinds)
        chance = best.prod(0, keepdim=True)
        entropy = torch.stack([kind.sum(0) for kind in (-odds * log_probs).split(kinds)])

        suspects, weapons, rooms = cards.split(kinds, 1)
        pools = [kind.sum(1) / 4 for kind in (suspects, weapons, rooms)]
        pools += [(cards * odds.to(low)).sum(1) / 2, (rooms * position.here.to(low)).sum(1)]
        figures = [table, position.overall, 2 * best, entropy, 4 * chance, chance.log() / 2]
        context = self.context(torch.cat([*pools, torch.cat(figures).to(low)]))

        guesses = torch.stack([odds, odds / (self.reader.kind_flags.T @ best), 4 * odds * (1 - odds)])
        hidden = self.score_card.rectified(cards, guesses, plus=self.score_context(context)[:, None])
        ask, pick = 2 * self.card_scores(hidden).float()
        if not self.has_board:
            # Hundreds of suggestions compete with one `accuse`. As on a board, a room's score weighs all of its own.
            ask = torch.cat([log_softmax_by_kind(ask[: -kinds[-1]], kinds[:-1]), ask[-kinds[-1] :]])
        words, stay = (2 * self.word_scores(context).float()).split([len(WORDS) - 1, 1])
        stay = stay + (ask[-kinds[-1] :] * position.here).sum(0)
        scores = torch.cat([ask, pick, _ACCUSING_SHARPNESS * log_probs, words, stay])
        value = self.value(context).float()
        with torch.autocast(cards.device.type, enabled=False):
            return Outputs(scores.T.contiguous() @ self.matrix, value.T, guess.T)
