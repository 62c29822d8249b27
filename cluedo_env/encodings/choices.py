"""The action spaces. A compact choice stands for an action of the engine, given what the seat knows."""

import numpy as np

from cluedo_env.beliefs.sight import Sight, first_unrefuted, is_unrefuted, likeliest, unseen_cards, weigh_envelopes
from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.rules.legal import add_each, add_range, contains, draws_at, list_legal, place_of, unpeeked
from cluedo_env.rules.state import ACCUSING, ASKING, ENDING, MOVING, NAMING, SENDING, START, SUGGESTING
from cluedo_env.variant import actions
from cluedo_env.variant.cards import CARDS, CENTRE, ROOMS, SUSPECTS, TRIPLES, WEAPONS
from cluedo_env.variant.walks import GOALS

SPACES = ("full", "compact", "compact-accuse")
FULL, COMPACT, COMPACT_ACCUSE = range(len(SPACES))

GO = 0
BONUS, ROLL, PASS, PEEK, SUGGEST = range(GOALS, GOALS + 5)
CARD = SUGGEST + SUSPECTS * WEAPONS
PAWN = CARD + CARDS
ACCUSE = PAWN + SUSPECTS

ENCODING = np.dtype([("space", "i8"), ("beliefs", "i8")])
"""How a seat is asked: in which action space, and with or without exact beliefs."""

ILLEGAL = -1


@kernel
def _choice_for(sight: Sight, action: int) -> int:
    """The compact choice for a legal action other than a walk or an accusation."""
    if action >= actions.MOVE:
        return GO + action - actions.MOVE
    if action >= actions.SEND:
        return PAWN + (action - actions.SEND) // ROOMS
    if action >= actions.NAME:
        return CARD + action - actions.NAME
    if action >= actions.ASK:
        return PAWN + action - actions.ASK
    if action >= actions.PEEK:
        return PEEK
    if action >= actions.SUGGEST:
        return SUGGEST + action - actions.SUGGEST  # the cards follow the suggestions in both spaces
    if action == actions.STAY:
        return GO + place_of(sight.table, sight.own.seat)
    return GO + CENTRE if action == actions.DECLARE else PASS if action == actions.PASS else ROLL


@kernel
def bonus_stop(sight: Sight) -> int:
    """The bonus square within this roll that is nearest to accusing, or ILLEGAL."""
    setting, table, legal, best = sight.setting, sight.table, sight.scratch.actions, ILLEGAL
    for index in range(list_legal(setting, table, sight.own, legal) if setting.bonus_cards else 0):
        stop = legal[index] - actions.MOVE
        nearer = best == ILLEGAL or setting.turns_to_accuse[stop] < setting.turns_to_accuse[best]
        if draws_at(setting, table, stop) and nearer:
            best = stop
    return best


@kernel
def farthest_room(sight: Sight, pawn: int) -> int:
    """The room farthest from accusing, other than the one that the pawn is in."""
    turns, best = sight.setting.turns_to_accuse, int(sight.table.pawn[pawn] == 0)
    for room in range(ROOMS):
        if room != sight.table.pawn[pawn] and turns[room] > turns[best]:
            best = room
    return best


@kernel
def _list_envelopes(sight: Sight, encoding: Record, choices: np.ndarray) -> int:
    unseen, count = unseen_cards(sight.table, sight.own), 0
    if encoding.beliefs:
        weigh_envelopes(sight, False)
    for triple in range(TRIPLES):
        if sight.scratch.envelopes[triple] if encoding.beliefs else is_unrefuted(sight.table, unseen, triple):
            count = add_range(choices, count, ACCUSE + triple, 1)
    return count


@kernel
def list_choices(sight: Sight, encoding: Record) -> int:
    """Write the seat's choices to `scratch.actions`, and return how many there are."""
    setting = sight.setting
    table = sight.table
    own = sight.own
    choices = sight.scratch.actions
    if encoding.space == FULL or own.seat != table.to_move:
        return list_legal(setting, table, own, choices)
    if table.phase == MOVING:
        goals = (1 << GOALS - setting.accuse_anywhere) - 1 & ~(1 << min(place_of(table, own.seat), GOALS))
        return add_each(choices, 0, GO, goals | (bonus_stop(sight) != ILLEGAL) << BONUS)
    if table.phase == ACCUSING:
        if encoding.space == COMPACT:
            return add_range(choices, 0, GO + CENTRE, 1)
        return _list_envelopes(sight, encoding, choices)
    if table.phase == SUGGESTING:
        return add_range(choices, 0, SUGGEST, list_legal(setting, table, own, choices))
    count = 0
    for index in range(list_legal(setting, table, own, choices)):
        choice = _choice_for(sight, choices[index])
        if count == 0 or choice != choices[count - 1]:
            count = add_range(choices, count, choice, 1)
    return count


@kernel
def action_for(sight: Sight, encoding: Record, choice: int) -> int:
    """The engine's action for a choice that is on offer."""
    table, place = sight.table, place_of(sight.table, sight.own.seat)
    if encoding.space == FULL:
        return choice
    if choice >= ACCUSE:
        return actions.ACCUSE + choice - ACCUSE
    if table.phase == ACCUSING:
        return actions.ACCUSE + (likeliest(sight)[0] if encoding.beliefs else first_unrefuted(table, sight.own))
    if table.phase == MOVING:
        return actions.MOVE + (
            bonus_stop(sight) if choice == BONUS else sight.setting.toward[place, table.roll, choice]
        )
    if table.phase == SENDING:
        return actions.SEND + (choice - PAWN) * ROOMS + farthest_room(sight, choice - PAWN)
    if table.phase == ASKING:
        return actions.ASK + choice - PAWN
    if table.phase == NAMING:
        return actions.NAME + choice - CARD
    if choice >= SUGGEST:
        return actions.SUGGEST + choice - SUGGEST
    if choice == PEEK:
        return actions.PEEK + lowest_bit(unpeeked(table, sight.own.seat))
    if choice >= GOALS:
        return actions.PASS if choice == PASS else actions.ROLL
    if choice == CENTRE and table.phase in (START, ENDING):
        return actions.DECLARE
    return actions.STAY if choice == place and table.phase == START else actions.MOVE + choice


@kernel
def checked_action(sight: Sight, encoding: Record, choice: int) -> int:
    """The engine's action for any number, or ILLEGAL."""
    if not contains(sight.scratch.actions, list_choices(sight, encoding), choice):
        return ILLEGAL
    return action_for(sight, encoding, choice)


@kernel
def write_mask(sight: Sight, encoding: Record, mask: np.ndarray) -> None:
    """Flag the choices on offer. Where there is none, the first is flagged, since learners need one."""
    for index in range(len(mask)):
        mask[index] = False
    count = list_choices(sight, encoding)
    for index in range(count):
        mask[sight.scratch.actions[index]] = True
    mask[0] |= count == 0
