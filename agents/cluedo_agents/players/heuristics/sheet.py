"""`notetaker` and `logician`: they keep a list of candidates, ask about those, and accuse when three are left."""

from typing import Any

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.habits import routine
from cluedo_agents.players.heuristics.notes import as_notes
from cluedo_agents.players.heuristics.travel import Wishes, must_roll, travel
from cluedo_env.inner.kernels import (
    ACCUSING,
    DECLARE,
    ENDING,
    GOING_ANYWHERE,
    MOVING,
    NAMING,
    ROLL,
    ROOM,
    START,
    SUGGEST,
    SUGGESTING,
    SUSPECT,
    WEAPON,
    Record,
    Sight,
    addressed,
    believe,
    below,
    count_bits,
    envelope_candidates,
    kernel,
    lowest_bit,
    random_bits,
    triple_in,
    triple_of,
    unseen_cards,
)
from cluedo_env.inner.variants import FACE_DOWN, KINDS

_THINKING = sum(1 << phase for phase in (START, MOVING, SUGGESTING, ACCUSING, ENDING, GOING_ANYWHERE, NAMING))


@kernel
def thinks(sight: Sight) -> bool:
    """Whether this decision calls for any deduction."""
    return _THINKING >> sight.table.phase & 1 == 1 and not (sight.table.phase == START and must_roll(sight))


@kernel
def suggests(sight: Sight) -> bool:
    """Whether suggestions are on offer. Without a board, a turn begins with one."""
    return bool(sight.table.phase == (SUGGESTING if sight.setting.has_board else START))


@kernel
def _least_asked(sight: Sight, cards: int, rng_key: int) -> int:
    best, least = 0, 1 << 30
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        score = sight.table.named[sight.own.seat, card] * 1024 + below(random_bits(rng_key, 0, card), 1024)
        if score < least:
            best, least = card, score
    return best


@kernel
def _suggestion(sight: Sight, candidates: int, rng_key: int) -> int:
    cards = sight.setting.cards
    suspect = _least_asked(sight, candidates & cards.kind_mask[SUSPECT], rng_key)
    weapon = _least_asked(sight, candidates & cards.kind_mask[WEAPON], rng_key)
    if sight.setting.has_board:
        return SUGGEST + suspect * cards.weapons + weapon - cards.first_weapon
    return SUGGEST + triple_of(cards, suspect, weapon, _least_asked(sight, candidates & cards.kind_mask[ROOM], rng_key))


@kernel
def _pursue(sight: Sight, candidates: int, blockers: int, rng_key: int) -> int:
    """`blockers` are the cards known to be in a rival's hand, which would be shown in place of news."""
    setting, table, cards = sight.setting, sight.table, sight.setting.cards
    undecided = firsts = 0
    for kind in range(KINDS):
        of_kind = candidates & cards.kind_mask[kind]
        undecided |= of_kind if count_bits(of_kind) > 1 else 0
        firsts |= of_kind & -of_kind
    if table.phase == ACCUSING:  # it may be handed a game in which somebody else declared too early
        return setting.first_action.accuse + triple_in(cards, firsts)
    if suggests(sight):
        if table.phase == START and setting.accuse_first and not undecided:
            return DECLARE
        return _suggestion(sight, candidates, rng_key)
    if table.phase == NAMING:
        return setting.first_action.name + _least_asked(sight, undecided or candidates, rng_key)
    rooms = as_notes(sight.scratch.notes).room_worth
    for room in range(cards.rooms):
        card = cards.first_room + room
        worth = 0.0 if undecided & ~cards.kind_mask[ROOM] == 0 else 0.15 if blockers >> card & 1 else 0.6
        if undecided >> card & 1:
            worth = 1 / (1 + 0.2 * table.named[sight.own.seat, card])
        rooms[room] = worth * (1 + below(random_bits(rng_key, 1, room), 1024) * 1e-6)
    return travel(sight, rooms, Wishes(undecided == 0, 1.0 if undecided == 0 else 0.0, 1.0, 1.0))


@addressed
def _take_notes(sight: Sight, _: Record, rng_key: int) -> int:
    if not thinks(sight):
        return ROLL if sight.table.phase == START else routine(sight, rng_key)
    blockers = 0
    for seat in range(sight.table.players):
        blockers |= sight.own.seen[seat] | sight.table.has[seat]
    return _pursue(sight, unseen_cards(sight), blockers & ~sight.own.hand, rng_key)


@addressed
def _use_logic(sight: Sight, _: Record, rng_key: int) -> int:
    if not thinks(sight):
        return ROLL if sight.table.phase == START else routine(sight, rng_key)
    blockers = sight.setting.cards.all
    if sight.table.size[FACE_DOWN]:
        believe(sight)
        for card in range(sight.setting.cards.count):
            blockers ^= (sight.odds[FACE_DOWN, card] > 0) << card
    candidates = envelope_candidates(sight)
    return _pursue(sight, candidates, blockers & ~(candidates | sight.own.hand | sight.table.face_up), rng_key)


class Notetaker(BuiltIn):
    name = "notetaker"

    def kernel(self) -> Any:
        return _take_notes


class Logician(BuiltIn):
    name = "logician"

    def kernel(self) -> Any:
        return _use_logic
