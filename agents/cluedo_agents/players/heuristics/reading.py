"""The reader's guesswork: odds that lean toward the cards that rivals keep naming."""

from cluedo_env.inner.kernels import ROOM, Record, Sight, kernel, split_triple, weigh_envelopes
from cluedo_env.inner.variants import ENVELOPE, KINDS

_TINY = 1e-12


@kernel
def lean(sight: Sight, style: Record, notes: Record) -> None:
    """Reweigh the noted odds, as if rivals seldom name a card that they hold or have been shown."""
    cards, table = sight.setting.cards, sight.table
    for kind in range(KINDS):
        total = 0.0
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            elsewhere, weight = 0.0, notes.odds[ENVELOPE, card]
            for seat in range(table.players):
                if seat != sight.own.seat and table.named[seat, card]:
                    weight *= (1 + style.lean) ** min(table.named[seat, card] - 1, 4)
                    # A room is often named only because the pawn could get there.
                    notes.odds[seat, card] /= (1 + style.trust) ** (
                        0.3 if kind == ROOM and sight.setting.has_board else 1.0
                    )
            for holder in range(ENVELOPE):
                elsewhere += notes.odds[holder, card]
            if elsewhere > 0 or weight > 0:
                notes.odds[ENVELOPE, card] = weight / (weight + elsewhere)
            total += notes.odds[ENVELOPE, card]
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            notes.odds[ENVELOPE, card] /= total
            elsewhere = 0.0
            for holder in range(ENVELOPE):
                elsewhere += notes.odds[holder, card]
            for holder in range(ENVELOPE):
                notes.odds[holder, card] *= (1 - notes.odds[ENVELOPE, card]) / max(elsewhere, _TINY)
            notes.leaning[card] = notes.odds[ENVELOPE, card] / max(sight.odds[ENVELOPE, card], _TINY)


@kernel
def best_guess(sight: Sight, notes: Record) -> tuple[int, float]:
    """The likeliest envelope and its odds, when the exact odds of each are weighed by its cards' leaning."""
    weigh_envelopes(sight, False)
    leaning, best, most, total = notes.leaning, 0, 0.0, 0.0
    for triple in range(sight.setting.cards.triples):
        suspect, weapon, room = split_triple(sight.setting.cards.triple_cards[triple])
        weight = sight.scratch.envelopes[triple] * leaning[room] * (leaning[suspect] * leaning[weapon])
        total += weight
        if weight > most:
            best, most = triple, weight
    return best, most / total
