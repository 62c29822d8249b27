"""How much a player's choices give away."""

from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.inference.posterior import posterior
from cluedo_agents.inference.rivals import UNREADABLE
from cluedo_env import Game

ROUNDS = 3
_DEALS = 3000


class Bits(NamedTuple):
    envelope: float
    hand: float


def after_rounds(game: Game, rounds: int = ROUNDS) -> Game:
    """The same game when so many rounds had been played, or just before the first accusation if that came sooner."""
    record = game.record()
    earlier = Game(
        game.rules,
        0,
        deal=game.deal,
        first=game.first,
        characters=game.characters,
        dice=record["dice"],
        draws=record["draws"],
    )
    for event in game.history():
        if earlier.turn >= rounds * game.rules.players or event.text.startswith("accuse"):
            break
        earlier.apply(event.text)
    return earlier


def bits_given_away(game: Game, seat: int, policy: Any = None) -> Bits:
    """What the next seat gains over the exact count by reading this seat alone, in the first three rounds.

    The reader knows the seat's `policy`, or else takes it for a stranger. The gain is in the log-probability of the
    truth: of the whole envelope, and summed over the cards of whether the seat holds each. It varies much from game to
    game and can be negative. Its mean over games is what the reader learns.
    """
    players, deal = game.rules.players, game.deal
    view = after_rounds(game).view((seat + 1) % players)
    belief = posterior(view, [*[UNREADABLE] * (players - 2), policy], deals=_DEALS)
    envelope = tuple(kind.index(card) for kind, card in zip(game.rules.card_set.kinds, deal.envelope, strict=True))
    holds = np.isin(game.rules.cards, deal.hands[seat])
    read, counted = (
        np.where(holds, each, 1 - each) for each in (belief.probabilities()[seat], view.probabilities()[seat])
    )
    return Bits(
        float(np.log2(belief.envelopes()[envelope] / view.envelopes()[envelope])), float(np.log2(read / counted).sum())
    )
