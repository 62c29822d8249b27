"""`notetaker` and `logician`: they keep a list of candidates, ask about those, and accuse when three are left."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.habits import routine
from cluedo_agents.players.heuristics.travel import Wishes, must_roll, travel
from cluedo_env.beliefs.sight import Sight, believe, envelope_candidates, unseen_cards
from cluedo_env.compiler import Record, addressed, count_bits, kernel, lowest_bit
from cluedo_env.rules.chance import below, noise
from cluedo_env.rules.state import ACCUSING, ENDING, GOING_ANYWHERE, MOVING, NAMING, START, SUGGESTING
from cluedo_env.variant.actions import ACCUSE, NAME, ROLL, SUGGEST
from cluedo_env.variant.cards import (
    ALL_CARDS,
    CARDS,
    FACE_DOWN,
    FIRST_ROOM,
    FIRST_WEAPON,
    KIND_MASKS,
    ROOMS,
    WEAPONS,
    triple_in,
)

_THINKING = sum(1 << phase for phase in (START, MOVING, SUGGESTING, ACCUSING, ENDING, GOING_ANYWHERE, NAMING))


@kernel
def thinks(sight: Sight) -> bool:
    """Whether this decision calls for any deduction."""
    return _THINKING >> sight.table.phase & 1 == 1 and not (sight.table.phase == START and must_roll(sight))


@kernel
def _least_asked(sight: Sight, cards: int, luck: int) -> int:
    best, least = 0, 1 << 30
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        score = sight.table.named[sight.own.seat, card] * 1024 + below(noise(luck, 0, card), 1024)
        if score < least:
            best, least = card, score
    return best


@kernel
def _pursue(sight: Sight, candidates: int, blockers: int, luck: int) -> int:
    """`blockers` are the cards known to be in a rival's hand, which would be shown in place of news."""
    table = sight.table
    if table.phase == ACCUSING:
        return ACCUSE + triple_in(candidates)
    if table.phase == SUGGESTING:
        suspect = _least_asked(sight, candidates & KIND_MASKS[0], luck)
        return SUGGEST + suspect * WEAPONS + _least_asked(sight, candidates & KIND_MASKS[1], luck) - FIRST_WEAPON
    undecided = 0
    for kind in range(3):
        undecided |= candidates & KIND_MASKS[kind] if count_bits(candidates & KIND_MASKS[kind]) > 1 else 0
    if table.phase == NAMING:
        return NAME + _least_asked(sight, undecided or candidates, luck)
    rooms = sight.scratch.notes[0]
    for room in range(ROOMS):
        card = FIRST_ROOM + room
        worth = 0.0 if undecided & ~KIND_MASKS[2] == 0 else 0.15 if blockers >> card & 1 else 0.6
        if undecided >> card & 1:
            worth = 1 / (1 + 0.2 * table.named[sight.own.seat, card])
        rooms[room] = worth * (1 + below(noise(luck, 1, room), 1024) * 1e-6)
    return travel(sight, rooms, Wishes(undecided == 0, 1.0 if undecided == 0 else 0.0, 1.0, 1.0))


@addressed
def _take_notes(sight: Sight, _: Record, luck: int) -> int:
    if not thinks(sight):
        return ROLL if sight.table.phase == START else routine(sight, luck)
    blockers = 0
    for seat in range(sight.table.players):
        blockers |= sight.own.seen[seat] | sight.table.has[seat]
    return _pursue(sight, unseen_cards(sight.table, sight.own), blockers & ~sight.own.hand, luck)


@addressed
def _use_logic(sight: Sight, _: Record, luck: int) -> int:
    if not thinks(sight):
        return ROLL if sight.table.phase == START else routine(sight, luck)
    blockers = ALL_CARDS
    if sight.table.size[FACE_DOWN]:
        believe(sight)
        for card in range(CARDS):
            blockers ^= (sight.beliefs.odds[FACE_DOWN, card] > 0) << card
    candidates = envelope_candidates(sight)
    return _pursue(sight, candidates, blockers & ~(candidates | sight.own.hand | sight.table.face_up), luck)


class Notetaker(BuiltIn):
    name = "notetaker"

    def kernel(self) -> Any:
        return _take_notes


class Logician(BuiltIn):
    name = "logician"

    def kernel(self) -> Any:
        return _use_logic
