"""Decisions that all the deducers make in the same way."""

from cluedo_agents.players.heuristics.random_play import any_legal
from cluedo_env.inner.kernels import (
    ASKING,
    REVEALING,
    SENDING,
    SHOWING,
    Sight,
    count_bits,
    fraction,
    kernel,
    lowest_bit,
    place_of,
    random_bits,
    send_far,
    showable,
)


@kernel
def _least_telling_card(sight: Sight, rng_key: int) -> int:
    """Show what the asker knows already, else what others know; and keep rooms back, as they cost a walk."""
    table, own = sight.table, sight.own
    cards, best, most = showable(table, own), 0, -2.0
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        score = 10.0 * ((own.shown[table.active] | table.has[own.seat]) >> card & 1)
        score += 0.1 * fraction(random_bits(rng_key, 0, card)) - 1.5 * (card >= sight.setting.cards.first_room)
        for seat in range(table.players):
            score += own.shown[seat] >> card & 1
        if score > most:
            best, most = card, score
    return best


@kernel
def _least_known_rival(sight: Sight) -> int:
    table, own = sight.table, sight.own
    best, fewest = 0, 99
    for seat in range(table.players):
        known = count_bits(own.seen[seat] | table.has[seat])
        if seat != own.seat and known < fewest:
            best, fewest = seat, known
    return best


@kernel
def _nearest_rival(sight: Sight) -> int:
    table = sight.table
    best, least = 0, 1e9
    for seat in range(table.players):
        turns = sight.setting.turns_to_accuse[place_of(table, seat)] + 100.0 * (table.out >> seat & 1)
        if seat != sight.own.seat and turns < least:
            best, least = seat, turns
    return best


@kernel
def routine(sight: Sight, rng_key: int) -> int:
    """Showing a card, peeking, and the bonus cards that need no deduction."""
    table = sight.table
    if table.phase in (SHOWING, REVEALING):
        return sight.setting.first_action.show + _least_telling_card(sight, rng_key)
    if table.phase == ASKING:
        return sight.setting.first_action.ask + table.character[_least_known_rival(sight)]
    if table.phase == SENDING:
        return send_far(sight, table.character[_nearest_rival(sight)])
    return any_legal(sight, rng_key)
