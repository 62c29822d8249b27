"""The reader's guesswork: odds that lean toward the cards that rivals keep naming."""

from cluedo_env.beliefs.infostate import InfoState, weigh_envelopes
from cluedo_env.compiler import Record, kernel
from cluedo_env.variant.cards import ENVELOPE, KINDS, ROOM, split_triple

_TINY = 1e-12


@kernel
def lean(infostate: InfoState, style: Record, notes: Record) -> None:
    """Reweigh the noted odds, as if rivals seldom name a card that they hold or have been shown."""
    cards, table = infostate.variant.cards, infostate.table
    for kind in range(KINDS):
        total = 0.0
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            elsewhere, weight = 0.0, notes.odds[ENVELOPE, card]
            for seat in range(table.players):
                if seat != infostate.own.seat and table.named[seat, card]:
                    weight *= (1 + style.lean) ** min(table.named[seat, card] - 1, 4)
                    # A room is often named only because the pawn could get there.
                    notes.odds[seat, card] /= (1 + style.trust) ** (
                        0.3 if kind == ROOM and infostate.variant.has_board else 1.0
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
            notes.leaning[card] = notes.odds[ENVELOPE, card] / max(infostate.marginals[ENVELOPE, card], _TINY)


@kernel
def best_guess(infostate: InfoState, notes: Record) -> tuple[int, float]:
    """The likeliest envelope and its odds, when the exact odds of each are weighed by its cards' leaning."""
    weigh_envelopes(infostate, False)
    leaning, best, most, total = notes.leaning, 0, 0.0, 0.0
    for triple in range(infostate.variant.cards.triples):
        suspect, weapon, room = split_triple(infostate.variant.cards.triple_cards[triple])
        weight = infostate.scratch.envelopes[triple] * leaning[room] * (leaning[suspect] * leaning[weapon])
        total += weight
        if weight > most:
            best, most = triple, weight
    return best, most / total
