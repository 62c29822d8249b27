"""From an embedding of each card to the logits, the value and the guess at the envelope."""

import numpy as np
import torch
from torch import Tensor, nn

from cluedo_agents.networks.features import Position, Reader
from cluedo_agents.networks.interface import NetworkSpec, Outputs
from cluedo_agents.networks.layers import Dense, best_of_kind, log_softmax_by_kind

ACCUSING_SHARPNESS = 12.0
"""An accusation's logit is this many times the log-probability that the guess gives its cards."""
_POOLS = 6  # each kind of card, the likely cards, the room here, and the rivals
_GUESS_FIGURES = 8
CARD_SCORES = ("ask", "pick", "accuse")
"""Each card has a score for asking about it or going there, one for picking it, and one for accusing it."""
WORDS = ("centre", "bonus", "roll", "pass", "peek", "corridor", "stay")
"""The scores that belong to no card. They follow the cards'. Declaring an accusation counts as going to the centre."""


def score_matrix(spec: NetworkSpec) -> np.ndarray:
    """Return the weights by [score, action] that make each logit of any action space a fixed sum of scores."""
    rules = spec.rules
    table = spec.encoding.action_table(rules)
    cards = len(rules.cards)
    centre = len(rules.card_set.rooms)  # its number among the places, after the rooms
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
            near = goals[:-1] if rules.floor_plan.accuse_anywhere else goals  # type: ignore[union-attr]
            nearness = np.exp(-4 * rules.compiled["turns"][0, action.place, : len(near)])
            scores[near] = nearness / nearness.sum()
            scores[word["corridor"]] = 1
    return matrix


class Scoring(nn.Module):
    """The base of the networks that score cards. No weight belongs to one card, room or seat."""

    plays_any_variant = True
    # Most actions are accusations. They are one run in the table, and need no gradient, so they are summed apart.
    to_accusations: Tensor  # [card, accusation]
    to_other_actions: Tensor  # [score, action]

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.reader = Reader(spec)
        self.has_board = spec.rules.floor_plan is not None
        matrix = torch.from_numpy(score_matrix(spec))
        cards = len(spec.rules.cards)
        ask_and_pick, accuse, words = matrix.split([2 * cards, cards, len(WORDS)])
        is_accusation = accuse.any(0)
        self._first_accusation = int(is_accusation.long().argmax())
        self.register_buffer("to_accusations", ACCUSING_SHARPNESS * accuse[:, is_accusation], persistent=False)
        self.register_buffer("to_other_actions", torch.cat([ask_and_pick, words])[:, ~is_accusation], persistent=False)

    def add_scoring_layers(self, spec: NetworkSpec, blank: Position) -> None:
        """Subclasses call this after they have added their own, since stored optimisers go by the weights' order."""
        width = spec.width
        context = spec.context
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
        """Guess the envelope, pool the cards into a context, and score each card in that context.

        Under autocast, only the layers run in low precision. Odds and logits stay exact.

        Args:
            position: The observation's features.
            cards: The cards' embeddings, by [unit, card, game].
            table: The rivals' embedding, by [unit, game].
            correction: What to add to the logarithm of the envelope's odds, by [card, game].
            envelope: Probabilities by [game, card] that replace the network's own guess, except in rows of zeros.
        """
        kinds = self.reader.kinds
        guess = log_softmax_by_kind((position.odds + 1e-9).log() + 4 * correction, kinds)
        if envelope is not None:
            guess = log_softmax_by_kind((envelope.T + 1e-9).log(), kinds).where(envelope.any(1), guess)
        # The guess learns from the true envelope alone, and not from the policy's use of it.
        log_odds = guess.detach()
        odds = log_odds.exp()
        best = best_of_kind(odds, kinds)

        context = self.context(self._pooled(position, cards, table, odds, log_odds, best))
        guesses = torch.stack([odds, odds / self.reader.for_each_card(best), 4 * odds * (1 - odds)])
        hidden = self.score_card.rectified(cards, guesses, plus=self.score_context(context)[:, None])
        card_scores = 2 * self.card_scores(hidden).float()
        word_scores = 2 * self.word_scores(context).float()
        value = self.value(context).float()
        with torch.autocast(cards.device.type, enabled=False):
            logits = self._logits(position, card_scores, word_scores, log_odds)
        return Outputs(logits, value.T, guess.T)

    def _pooled(
        self, position: Position, cards: Tensor, table: Tensor, odds: Tensor, log_odds: Tensor, best: Tensor
    ) -> Tensor:
        """Return the input of the context: sums of the cards, the rivals, the whole game, and how sure the guess is."""
        kinds = self.reader.kinds
        low = cards.dtype
        suspects, weapons, rooms = cards.split_with_sizes(kinds, 1)
        by_kind = torch.cat([suspects.sum(1), weapons.sum(1), rooms.sum(1)]) / 4
        likely_cards = (cards * (odds / 2).to(low)).sum(1)
        room_here = (rooms * position.here.to(low)).sum(1)

        entropy = torch.stack([kind.sum(0) for kind in (-odds * log_odds).split_with_sizes(kinds)])
        chance = best.prod(0, keepdim=True)  # that the best accusation is right
        figures = torch.cat([position.overall, 2 * best, entropy, 4 * chance, chance.log() / 2])
        return torch.cat([by_kind, likely_cards, room_here, table.to(low), figures.to(low)])

    def _logits(self, position: Position, card_scores: Tensor, word_scores: Tensor, log_odds: Tensor) -> Tensor:
        """Sum the scores into logits by [game, action]."""
        kinds = self.reader.kinds
        rooms = kinds[-1]
        ask, pick = card_scores.unbind()
        if not self.has_board:
            # Hundreds of suggestions compete with one `accuse`. As on a board, a room's score weighs all of its own.
            ask = torch.cat([log_softmax_by_kind(ask[:-rooms], kinds[:-1]), ask[-rooms:]])
        words, stay = word_scores.split_with_sizes([len(WORDS) - 1, 1])
        stay = stay + (ask[-rooms:] * position.here).sum(0)
        others = torch.mm(torch.cat([ask, pick, words, stay]).T, self.to_other_actions)
        accusations = torch.mm(log_odds.T, self.to_accusations)
        before, after = others.tensor_split([self._first_accusation], 1)
        return torch.cat([before, accusations, after], 1)
