"""The reader's guesswork: odds that lean toward the cards that rivals keep naming."""

import numpy as np

from cluedo_agents.players.heuristics.information import LEANING
from cluedo_env.beliefs.sight import Sight, weigh_envelopes
from cluedo_env.compiler import Record, kernel
from cluedo_env.variant.cards import ENVELOPE, FIRST_ROOM, FIRST_WEAPON, KIND_STARTS, ROOMS, TRIPLES, WEAPONS

_TINY = 1e-12


@kernel
def lean(sight: Sight, style: Record, notes: np.ndarray) -> None:
    """Reweigh the noted odds, as if rivals seldom name a card that they hold or have been shown."""
    table = sight.table
    for kind in range(3):
        total = 0.0
        for card in range(KIND_STARTS[kind], KIND_STARTS[kind + 1]):
            elsewhere, weight = 0.0, notes[ENVELOPE, card]
            for seat in range(table.players):
                if seat != sight.own.seat and table.named[seat, card]:
                    weight *= (1 + style.lean) ** min(table.named[seat, card] - 1, 4)
                    # A room is often named only because the pawn could get there.
                    notes[seat, card] /= (1 + style.trust) ** (0.3 if kind == 2 else 1.0)
            for holder in range(ENVELOPE):
                elsewhere += notes[holder, card]
            if elsewhere > 0 or weight > 0:
                notes[ENVELOPE, card] = weight / (weight + elsewhere)
            total += notes[ENVELOPE, card]
        for card in range(KIND_STARTS[kind], KIND_STARTS[kind + 1]):
            notes[ENVELOPE, card] /= total
            elsewhere = 0.0
            for holder in range(ENVELOPE):
                elsewhere += notes[holder, card]
            for holder in range(ENVELOPE):
                notes[holder, card] *= (1 - notes[ENVELOPE, card]) / max(elsewhere, _TINY)
            notes[LEANING, card] = notes[ENVELOPE, card] / max(sight.beliefs.odds[ENVELOPE, card], _TINY)


@kernel
def best_guess(sight: Sight, notes: np.ndarray) -> tuple[int, float]:
    """The likeliest envelope and its odds, when the exact odds of each are weighed by its cards' leaning."""
    weigh_envelopes(sight, False)
    leaning, best, most, total = notes[LEANING], 0, 0.0, 0.0
    for triple in range(TRIPLES):
        pair, room = divmod(triple, ROOMS)
        weight = sight.scratch.envelopes[triple] * leaning[FIRST_ROOM + room]
        weight *= leaning[pair // WEAPONS] * leaning[FIRST_WEAPON + pair % WEAPONS]
        total += weight
        if weight > most:
            best, most = triple, weight
    return best, most / total
