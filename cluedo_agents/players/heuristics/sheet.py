"""`notetaker` and `logician`: they keep a list of candidates, ask about those, and accuse when three are left."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.habits import routine
from cluedo_agents.players.heuristics.notes import as_notes
from cluedo_agents.players.heuristics.travel import Wishes, must_roll, travel
from cluedo_env.beliefs.infostate import InfoState, believe, envelope_candidates, unseen_cards
from cluedo_env.compiler import Record, addressed, count_bits, kernel, lowest_bit
from cluedo_env.rules.chance import below, random_bits
from cluedo_env.rules.state import ACCUSING, ENDING, GOING_ANYWHERE, MOVING, NAMING, START, SUGGESTING
from cluedo_env.variant.actions import DECLARE, ROLL, SUGGEST
from cluedo_env.variant.cards import FACE_DOWN, KINDS, ROOM, SUSPECT, WEAPON, triple_in, triple_of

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
def _least_asked(infostate: InfoState, cards: int, rng_key: int) -> int:
    best, least = 0, 1 << 30
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        score = infostate.table.named[infostate.own.seat, card] * 1024 + below(random_bits(rng_key, 0, card), 1024)
        if score < least:
            best, least = card, score
    return best


@kernel
def _suggestion(infostate: InfoState, candidates: int, rng_key: int) -> int:
    cards = infostate.variant.cards
    suspect = _least_asked(infostate, candidates & cards.kind_mask[SUSPECT], rng_key)
    weapon = _least_asked(infostate, candidates & cards.kind_mask[WEAPON], rng_key)
    if infostate.variant.has_board:
        return SUGGEST + suspect * cards.weapons + weapon - cards.first_weapon
    return SUGGEST + triple_of(
        cards, suspect, weapon, _least_asked(infostate, candidates & cards.kind_mask[ROOM], rng_key)
    )


@kernel
def _pursue(infostate: InfoState, candidates: int, blockers: int, rng_key: int) -> int:
    """`blockers` are the cards known to be in a rival's hand, which would be shown in place of news."""
    variant, table, cards = infostate.variant, infostate.table, infostate.variant.cards
    undecided = firsts = 0
    for kind in range(KINDS):
        of_kind = candidates & cards.kind_mask[kind]
        undecided |= of_kind if count_bits(of_kind) > 1 else 0
        firsts |= of_kind & -of_kind
    if table.phase == ACCUSING:  # it may be handed a game in which somebody else declared too early
        return variant.first_action.accuse + triple_in(cards, firsts)
    if suggests(infostate):
        if table.phase == START and variant.accuse_first and not undecided:
            return DECLARE
        return _suggestion(infostate, candidates, rng_key)
    if table.phase == NAMING:
        return variant.first_action.name + _least_asked(infostate, undecided or candidates, rng_key)
    rooms = as_notes(infostate.scratch.notes).room_worth
    for room in range(cards.rooms):
        card = cards.first_room + room
        worth = 0.0 if undecided & ~cards.kind_mask[ROOM] == 0 else 0.15 if blockers >> card & 1 else 0.6
        if undecided >> card & 1:
            worth = 1 / (1 + 0.2 * table.named[infostate.own.seat, card])
        rooms[room] = worth * (1 + below(random_bits(rng_key, 1, room), 1024) * 1e-6)
    return travel(infostate, rooms, Wishes(undecided == 0, 1.0 if undecided == 0 else 0.0, 1.0, 1.0))


@addressed
def _take_notes(infostate: InfoState, _: Record, rng_key: int) -> int:
    if not thinks(infostate):
        return ROLL if infostate.table.phase == START else routine(infostate, rng_key)
    blockers = 0
    for seat in range(infostate.table.players):
        blockers |= infostate.own.seen[seat] | infostate.table.has[seat]
    return _pursue(infostate, unseen_cards(infostate), blockers & ~infostate.own.hand, rng_key)


@addressed
def _use_logic(infostate: InfoState, _: Record, rng_key: int) -> int:
    if not thinks(infostate):
        return ROLL if infostate.table.phase == START else routine(infostate, rng_key)
    blockers = infostate.variant.cards.all
    if infostate.table.size[FACE_DOWN]:
        believe(infostate)
        for card in range(infostate.variant.cards.count):
            blockers ^= (infostate.marginals[FACE_DOWN, card] > 0) << card
    candidates = envelope_candidates(infostate)
    return _pursue(
        infostate, candidates, blockers & ~(candidates | infostate.own.hand | infostate.table.face_up), rng_key
    )


class Notetaker(BuiltIn):
    name = "notetaker"

    def kernel(self) -> Any:
        return _take_notes


class Logician(BuiltIn):
    name = "logician"

    def kernel(self) -> Any:
        return _use_logic
