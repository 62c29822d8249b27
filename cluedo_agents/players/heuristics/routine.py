"""Decisions that need no deduction, and `random`, which makes all of its own that way."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.travel import must_roll
from cluedo_env.agents.compiled import CompiledPolicy, clear_offers, draw, offer, offer_if_best
from cluedo_env.beliefs.infostate import InfoState, unseen_cards
from cluedo_env.compiler import Record, addressed, count_bits, kernel, lowest_bit
from cluedo_env.encodings.choices import send_far
from cluedo_env.rules.legal import list_legal, place_of, showable
from cluedo_env.rules.state import (
    ACCUSING,
    ASKING,
    ENDING,
    GOING_ANYWHERE,
    MOVING,
    NAMING,
    REVEALING,
    SENDING,
    SHOWING,
    START,
    SUGGESTING,
)

_THINKING = sum(1 << phase for phase in (START, MOVING, SUGGESTING, ACCUSING, ENDING, GOING_ANYWHERE, NAMING))


@kernel
def thinks(infostate: InfoState) -> bool:
    """Whether this decision calls for any deduction."""
    return _THINKING >> infostate.table.phase & 1 == 1 and not (infostate.table.phase == START and must_roll(infostate))


@kernel
def suggests(infostate: InfoState) -> bool:
    """Whether suggestions are on offer. Without a board, a turn begins with one."""
    return bool(infostate.table.phase == (SUGGESTING if infostate.variant.has_board else START))


@kernel
def offer_all_legal(infostate: InfoState) -> None:
    actions = infostate.scratch.actions
    for index in range(list_legal(infostate.variant, infostate.table, infostate.own, actions)):
        offer(infostate.scratch, actions[index], 1.0)


@kernel
def offer_accusations(infostate: InfoState, candidates: int) -> None:
    """Every envelope that can be made of these cards."""
    cards = infostate.variant.cards
    for triple in range(cards.triples):
        if cards.triple_cards[triple] & ~candidates == 0:
            offer(infostate.scratch, infostate.variant.first_action.accuse + triple, 1.0)


@kernel
def _offer_least_telling_card(infostate: InfoState) -> None:
    """Show what the asker knows already, else what others know; and keep rooms back, as they cost a walk."""
    table, own = infostate.table, infostate.own
    cards = showable(table, own)
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        score = 10.0 * ((own.shown[table.active] | table.has[own.seat]) >> card & 1)
        score -= 1.5 * (card >= infostate.variant.cards.first_room)
        for seat in range(table.players):
            score += own.shown[seat] >> card & 1
        offer_if_best(infostate.scratch, infostate.variant.first_action.show + card, score)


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
def offer_routine(infostate: InfoState) -> None:
    """Showing a card, peeking, a roll that is the only choice, and the bonus cards that need no deduction."""
    table, scratch = infostate.table, infostate.scratch
    if table.phase in (SHOWING, REVEALING):
        _offer_least_telling_card(infostate)
    elif table.phase == ASKING:
        offer(scratch, infostate.variant.first_action.ask + table.character[_least_known_rival(infostate)], 1.0)
    elif table.phase == SENDING:
        offer(scratch, send_far(infostate, table.character[_nearest_rival(infostate)]), 1.0)
    else:
        offer_all_legal(infostate)


@addressed
def _play_at_random(infostate: InfoState, _: Record, rng_key: int) -> int:
    clear_offers(infostate.scratch)
    if infostate.table.phase == ACCUSING:
        offer_accusations(infostate, unseen_cards(infostate))
    else:
        offer_all_legal(infostate)
    return draw(infostate.scratch, rng_key)


class Random(BuiltIn, CompiledPolicy):
    """Any legal action, except that it accuses only with cards that it has not seen."""

    name = "random"

    def kernel(self) -> Any:
        return _play_at_random
