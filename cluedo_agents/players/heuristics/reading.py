"""A quick guess at what rivals' questions say, cheap enough for every decision. `posterior` is the careful one.

A rival is either straight, and seldom names a card that it holds or has been shown, or a bluffer, who often does.
"""

from cluedo_env.beliefs.infostate import InfoState, weigh_envelopes
from cluedo_env.compiler import Record, count_bits, kernel
from cluedo_env.rules.state import ENDING
from cluedo_env.variant.cards import ENVELOPE, KINDS, ROOM, split_triple, triple_in

_TINY = 1e-12
# How much likelier than by chance a card is to be named, if the rival holds it and if it does not.
_STRAIGHT_HELD, _STRAIGHT_OTHER = 0.3, 1.2
_BLUFFER_HELD, _BLUFFER_OTHER = 1.9, 0.7
_SITS = 0.05  # the chance that one who knows the envelope lets a chance to accuse go by
_REMEMBERED = 8  # the questions of each seat that `table.recent` holds


@kernel
def _chosen_cards(infostate: InfoState) -> int:
    """How many of the cards a suggester is free to choose. On a board, a room is named because the pawn is there."""
    cards = infostate.variant.cards
    return int(cards.first_room if infostate.variant.has_board else cards.count)


@kernel
def _chance_of_bluffer(infostate: InfoState, prior: float, seat: int) -> float:
    bluffer, straight = prior, 1 - prior
    for card in range(_chosen_cards(infostate)):
        times = min(infostate.table.named[seat, card], 3)
        if times:
            held = infostate.marginals[seat, card]
            bluffer *= held * _BLUFFER_HELD**times + (1 - held) * _BLUFFER_OTHER**times
            straight *= held * _STRAIGHT_HELD + (1 - held) * _STRAIGHT_OTHER
    return bluffer / (bluffer + straight)


@kernel
def lean(infostate: InfoState, style: Record, notes: Record) -> None:
    """Reweigh the noted marginals by the cards that each rival has named."""
    cards, table, marginals = infostate.variant.cards, infostate.table, notes.marginals
    for seat in range(table.players):
        notes.suspicion[seat] = _chance_of_bluffer(infostate, style.suspicion, seat) if style.suspicion else 0.0
    for kind in range(KINDS):
        total, freedom = 0.0, 0.3 if kind == ROOM and infostate.variant.has_board else 1.0
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            elsewhere, weight = 0.0, marginals[ENVELOPE, card]
            for seat in range(table.players):
                times = int(table.named[seat, card])
                if seat != infostate.own.seat and times:
                    bluffer = notes.suspicion[seat]
                    weight *= (1 + style.lean * (1 - bluffer)) ** min(times - 1, 4)
                    if_bluffer = (_BLUFFER_HELD / _BLUFFER_OTHER) ** min(times, 3)
                    marginals[seat, card] *= (if_bluffer**bluffer / (1 + style.trust) ** (1 - bluffer)) ** freedom
            for holder in range(ENVELOPE):
                elsewhere += marginals[holder, card]
            if elsewhere > 0 or weight > 0:
                marginals[ENVELOPE, card] = weight / (weight + elsewhere)
            total += marginals[ENVELOPE, card]
        for card in range(cards.kind_start[kind], cards.kind_start[kind + 1]):
            marginals[ENVELOPE, card] /= total
            elsewhere = 0.0
            for holder in range(ENVELOPE):
                elsewhere += marginals[holder, card]
            for holder in range(ENVELOPE):
                marginals[holder, card] *= (1 - marginals[ENVELOPE, card]) / max(elsewhere, _TINY)
            notes.leaning[card] = marginals[ENVELOPE, card] / max(infostate.marginals[ENVELOPE, card], _TINY)


@kernel
def _discount_unaccused(infostate: InfoState) -> None:
    """Had a rival named the whole envelope, nobody would have answered, and it would have accused by now."""
    variant, table = infostate.variant, infostate.table
    for seat in range(table.players):
        if seat == infostate.own.seat or not table.unanswered[seat]:
            continue
        # Its latest question counts only if it has had the chance since. On the way to the centre it asks one more.
        has_passed = variant.accuse_last and not (table.active == seat and table.phase == ENDING)
        for age in range(0 if has_passed else 1 if variant.accuse_anywhere else 2, _REMEMBERED):
            question = 0
            for card in range(variant.cards.count):
                question |= (table.recent[seat, card] >> _REMEMBERED - 1 - age & 1) << card
            if count_bits(question) == KINDS:
                infostate.scratch.envelopes[triple_in(variant.cards, question)] *= _SITS


@kernel
def best_guess(infostate: InfoState, style: Record, notes: Record) -> tuple[int, float]:
    """The likeliest envelope and its chance, when the exact count of each is weighed by its cards' leaning."""
    weigh_envelopes(infostate, False)
    if style.suspicion:
        _discount_unaccused(infostate)
    leaning, best, most, total = notes.leaning, 0, 0.0, 0.0
    for triple in range(infostate.variant.cards.triples):
        deals = infostate.scratch.envelopes[triple]
        if deals:
            suspect, weapon, room = split_triple(infostate.variant.cards.triple_cards[triple])
            weight = deals * leaning[room] * (leaning[suspect] * leaning[weapon])
            total += weight
            if weight > most:
                best, most = triple, weight
    return best, most / total
