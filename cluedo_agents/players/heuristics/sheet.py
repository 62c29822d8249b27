"""`notetaker` and `logician`: they keep a list of candidates, ask about those, and accuse when three are left."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.notes import as_notes
from cluedo_agents.players.heuristics.routine import offer_accusations, offer_routine, suggests, thinks
from cluedo_agents.players.heuristics.travel import Wishes, offer_travel
from cluedo_env.agents.compiled import CompiledPolicy, clear_offers, draw, offer
from cluedo_env.beliefs.infostate import InfoState, believe, envelope_candidates, unseen_cards
from cluedo_env.compiler import Record, addressed, count_bits, kernel, lowest_bit
from cluedo_env.rules.state import ACCUSING, NAMING, START
from cluedo_env.variant.actions import DECLARE, SUGGEST
from cluedo_env.variant.cards import FACE_DOWN, KINDS, ROOM, SUSPECT, WEAPON, triple_of


@kernel
def undecided_among(cards: Record, candidates: int) -> int:
    """The candidates of the kinds that have more than one."""
    undecided = 0
    for kind in range(KINDS):
        of_kind = candidates & cards.kind_mask[kind]
        undecided |= of_kind if count_bits(of_kind) > 1 else 0
    return undecided


@kernel
def suggestion_of(variant: Record, suspect: int, weapon: int, room: int) -> int:
    """The action that names these cards. On a board the room is no part of it."""
    if variant.has_board:
        return SUGGEST + suspect * variant.cards.weapons + weapon - variant.cards.first_weapon
    return SUGGEST + triple_of(variant.cards, suspect, weapon, room)


@kernel
def _least_asked(infostate: InfoState, cards: int) -> int:
    """Those of some cards that the seat has named least often."""
    found, least = 0, 1 << 30
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        times = int(infostate.table.named[infostate.own.seat, card])
        found, least = (found if times >= least else 0) | (times <= least) << card, min(least, times)
    return found


@kernel
def _offer_suggestions(infostate: InfoState, candidates: int) -> None:
    variant, of_kind = infostate.variant, infostate.variant.cards.kind_mask
    suspects = _least_asked(infostate, candidates & of_kind[SUSPECT])
    all_weapons = _least_asked(infostate, candidates & of_kind[WEAPON])
    all_rooms = 1 if variant.has_board else _least_asked(infostate, candidates & of_kind[ROOM])
    while suspects:
        weapons = all_weapons
        while weapons:
            rooms = all_rooms
            while rooms:
                action = suggestion_of(variant, lowest_bit(suspects), lowest_bit(weapons), lowest_bit(rooms))
                offer(infostate.scratch, action, 1.0)
                rooms &= rooms - 1
            weapons &= weapons - 1
        suspects &= suspects - 1


@kernel
def offer_errands(infostate: InfoState, undecided: int, blockers: int, ready: bool) -> None:
    """Where to go. `blockers` are the cards known to be in a rival's hand, which would be shown in place of news."""
    cards, rooms = infostate.variant.cards, as_notes(infostate.scratch.notes).room_worth
    for room in range(cards.rooms):
        card = cards.first_room + room
        rooms[room] = 0.0 if undecided & ~cards.kind_mask[ROOM] == 0 else 0.15 if blockers >> card & 1 else 0.6
        if undecided >> card & 1:
            rooms[room] = 1 / (1 + 0.2 * infostate.table.named[infostate.own.seat, card])
        rooms[room] *= not ready
    offer_travel(infostate, rooms, Wishes(ready, 1.0 if ready else 0.0, 1.0, 1.0))


@kernel
def pursue(infostate: InfoState, candidates: int, blockers: int) -> None:
    variant, table = infostate.variant, infostate.table
    undecided = undecided_among(variant.cards, candidates)
    if table.phase == ACCUSING:  # it may be handed a game in which somebody else declared too early
        offer_accusations(infostate, candidates)
    elif table.phase == START and variant.accuse_first and not undecided:
        offer(infostate.scratch, DECLARE, 1.0)
    elif suggests(infostate):
        _offer_suggestions(infostate, candidates)
    elif table.phase == NAMING:
        cards = _least_asked(infostate, undecided or candidates)
        for card in range(variant.cards.count):
            offer(infostate.scratch, variant.first_action.name + card, 1.0 * (cards >> card & 1))
    else:
        offer_errands(infostate, undecided, blockers, undecided == 0)


@kernel
def cards_shown(infostate: InfoState) -> int:
    """The cards that the seat has seen in its rivals' hands."""
    shown = 0
    for seat in range(infostate.table.players):
        shown |= infostate.own.seen[seat] | infostate.table.has[seat]
    return int(shown & ~infostate.own.hand)


@kernel
def cards_deduced(infostate: InfoState) -> int:
    """The cards that must be in some rival's hand."""
    held = infostate.variant.cards.all
    if infostate.table.size[FACE_DOWN]:
        believe(infostate)
        for card in range(infostate.variant.cards.count):
            held ^= (infostate.marginals[FACE_DOWN, card] > 0) << card
    return int(held & ~(envelope_candidates(infostate) | infostate.own.hand | infostate.table.face_up))


@addressed
def _take_notes(infostate: InfoState, _: Record, rng_key: int) -> int:
    clear_offers(infostate.scratch)
    if thinks(infostate):
        pursue(infostate, unseen_cards(infostate), cards_shown(infostate))
    else:
        offer_routine(infostate)
    return draw(infostate.scratch, rng_key)


@addressed
def _use_logic(infostate: InfoState, _: Record, rng_key: int) -> int:
    clear_offers(infostate.scratch)
    if thinks(infostate):
        blockers = cards_deduced(infostate)
        pursue(infostate, envelope_candidates(infostate), blockers)
    else:
        offer_routine(infostate)
    return draw(infostate.scratch, rng_key)


class Notetaker(BuiltIn, CompiledPolicy):
    name = "notetaker"

    def kernel(self) -> Any:
        return _take_notes


class Logician(BuiltIn, CompiledPolicy):
    name = "logician"

    def kernel(self) -> Any:
        return _use_logic
