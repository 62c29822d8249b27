"""Decisions that all the deducers make in the same way."""

from cluedo_agents.players.heuristics.random_play import any_legal
from cluedo_env.beliefs.infostate import InfoState
from cluedo_env.compiler import count_bits, kernel, lowest_bit
from cluedo_env.encodings.choices import send_far
from cluedo_env.rules.chance import fraction, random_bits
from cluedo_env.rules.legal import place_of, showable
from cluedo_env.rules.state import ASKING, REVEALING, SENDING, SHOWING


@kernel
def _least_telling_card(infostate: InfoState, rng_key: int) -> int:
    """Show what the asker knows already, else what others know; and keep rooms back, as they cost a walk."""
    table, own = infostate.table, infostate.own
    cards, best, most = showable(table, own), 0, -2.0
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        score = 10.0 * ((own.shown[table.active] | table.has[own.seat]) >> card & 1)
        score += 0.1 * fraction(random_bits(rng_key, 0, card)) - 1.5 * (card >= infostate.variant.cards.first_room)
        for seat in range(table.players):
            score += own.shown[seat] >> card & 1
        if score > most:
            best, most = card, score
    return best


@kernel
def _least_known_rival(infostate: InfoState) -> int:
    table, own = infostate.table, infostate.own
    best, fewest = 0, 99
    for seat in range(table.players):
        known = count_bits(own.seen[seat] | table.has[seat])
        if seat != own.seat and known < fewest:
            best, fewest = seat, known
    return best


@kernel
def _nearest_rival(infostate: InfoState) -> int:
    table = infostate.table
    best, least = 0, 1e9
    for seat in range(table.players):
        turns = infostate.variant.turns_to_accuse[place_of(table, seat)] + 100.0 * (table.out >> seat & 1)
        if seat != infostate.own.seat and turns < least:
            best, least = seat, turns
    return best


@kernel
def routine(infostate: InfoState, rng_key: int) -> int:
    """Showing a card, peeking, and the bonus cards that need no deduction."""
    table = infostate.table
    if table.phase in (SHOWING, REVEALING):
        return infostate.variant.first_action.show + _least_telling_card(infostate, rng_key)
    if table.phase == ASKING:
        return infostate.variant.first_action.ask + table.character[_least_known_rival(infostate)]
    if table.phase == SENDING:
        return send_far(infostate, table.character[_nearest_rival(infostate)])
    return any_legal(infostate, rng_key)
