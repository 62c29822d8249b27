"""The action spaces. A compact *choice* stands for a full action, given what the seat knows."""

import numpy as np

from cluedo_env.beliefs.infostate import (
    InfoState,
    first_unrefuted,
    is_unrefuted,
    likeliest,
    unseen_cards,
    weigh_envelopes,
)
from cluedo_env.compiler import Record, kernel, lowest_bit
from cluedo_env.rules.legal import add_each, add_range, contains, draws_at, list_legal, place_of, unpeeked
from cluedo_env.rules.state import ACCUSING, ASKING, ENDING, MOVING, NAMING, SENDING, START
from cluedo_env.variant.actions import DECLARE, PASS, ROLL, SPACES, STAY, SUGGEST

FULL, COMPACT, COMPACT_ACCUSE = range(len(SPACES))

ENCODING = np.dtype([("space", "i8"), ("beliefs", "i8")])
"""How a seat is asked: in which action space, and with or without exact beliefs."""

ILLEGAL = -1


@kernel
def _choice_for(infostate: InfoState, action: int) -> int:
    """Return the compact choice for a legal action that is no walk or accusation. A goal's choice is its place."""
    full = infostate.variant.first_action
    compact = infostate.variant.first_choice
    if action >= full.move:
        return action - full.move
    if action >= full.send:
        return compact.pawn + (action - full.send) // infostate.variant.cards.rooms
    if action >= full.name:
        return compact.card + action - full.name
    if action >= full.ask:
        return compact.pawn + action - full.ask
    if action >= full.peek:
        return int(compact.peek)
    if action >= SUGGEST:
        return compact.suggest + action - SUGGEST  # the cards follow the suggestions in both spaces
    if action == STAY:
        return place_of(infostate.table, infostate.own.seat)
    if action == DECLARE:
        return int(compact.declare)
    return int(compact.pass_ if action == PASS else compact.roll)


@kernel
def bonus_stop(infostate: InfoState) -> int:
    """Return the bonus square within this roll that is fewest turns from accusing, or ILLEGAL if there is none."""
    variant = infostate.variant
    table = infostate.table
    if not variant.bonus_cards:
        return ILLEGAL
    moves = infostate.scratch.actions
    best = ILLEGAL
    for index in range(list_legal(variant, table, infostate.own, moves)):
        stop = moves[index] - variant.first_action.move
        is_nearer = best == ILLEGAL or variant.turns_to_accuse[stop] < variant.turns_to_accuse[best]
        if draws_at(variant, table, stop) and is_nearer:
            best = stop
    return best


@kernel
def send_far(infostate: InfoState, pawn: int) -> int:
    """Return the action that sends a pawn to the room farthest from accusing, other than the one that it is in."""
    variant = infostate.variant
    place = infostate.table.pawn[pawn]
    best = 1 if place == 0 else 0
    for room in range(variant.cards.rooms):
        if room != place and variant.turns_to_accuse[room] > variant.turns_to_accuse[best]:
            best = room
    return variant.first_action.send + pawn * variant.cards.rooms + best


@kernel
def goal_count(variant: Record) -> int:
    """Count the places that a pawn may head for: the rooms, and the centre if that is where one accuses."""
    rooms = int(variant.centre)
    return rooms if variant.accuse_anywhere else rooms + 1


@kernel
def _list_envelopes(infostate: InfoState, encoding: Record, choices: np.ndarray) -> int:
    """Write the choice for each accusation that could still be right, and return how many there are."""
    cards = infostate.variant.cards
    unseen = unseen_cards(infostate)
    count = 0
    if encoding.beliefs:
        weigh_envelopes(infostate, False)
    for triple in range(cards.triples):
        if encoding.beliefs:
            is_possible = infostate.scratch.envelopes[triple] > 0
        else:
            is_possible = is_unrefuted(infostate.table, unseen, cards.triple_cards[triple])
        if is_possible:
            count = add_range(choices, count, infostate.variant.first_choice.accuse + triple, 1)
    return count


@kernel
def list_choices(infostate: InfoState, encoding: Record) -> int:
    """Write the seat's choices to `scratch.actions`, and return how many there are."""
    variant = infostate.variant
    table = infostate.table
    own = infostate.own
    compact = variant.first_choice
    choices = infostate.scratch.actions
    if encoding.space == FULL or own.seat != table.to_move:
        return list_legal(variant, table, own, choices)
    if table.phase == MOVING:
        goals = (1 << goal_count(variant)) - 1
        place = place_of(table, own.seat)
        if place <= variant.centre:
            goals &= ~(1 << place)  # a move cannot end in the room where it began
        if bonus_stop(infostate) != ILLEGAL:
            goals |= 1 << compact.bonus
        return add_each(choices, 0, 0, goals)
    if table.phase == ACCUSING:
        if encoding.space == COMPACT:
            return add_range(choices, 0, compact.declare, 1)
        return _list_envelopes(infostate, encoding, choices)
    # Translate the legal actions in place. Neighbouring actions may share one choice, which is listed once.
    legal = list_legal(variant, table, own, choices)
    count = 0
    for index in range(legal):
        if SUGGEST <= choices[index] < variant.first_action.show:
            return add_range(choices, count, compact.suggest, legal - index)  # the rest are all the suggestions
        choice = _choice_for(infostate, choices[index])
        if count == 0 or choice != choices[count - 1]:
            count = add_range(choices, count, choice, 1)
    return count


@kernel
def action_for(infostate: InfoState, encoding: Record, choice: int) -> int:
    """Return the full action for a choice that is known to be legal."""
    variant = infostate.variant
    table = infostate.table
    place = place_of(infostate.table, infostate.own.seat)
    full = variant.first_action
    compact = variant.first_choice
    if encoding.space == FULL:
        return choice
    if choice >= compact.accuse:
        return full.accuse + choice - compact.accuse
    if table.phase == ACCUSING:
        if not encoding.beliefs:
            return full.accuse + first_unrefuted(infostate)
        triple, _ = likeliest(infostate)
        return full.accuse + triple
    if table.phase == MOVING:
        if choice == compact.bonus:
            return full.move + bonus_stop(infostate)
        return full.move + variant.toward[place, table.roll, choice]
    if table.phase == SENDING:
        return send_far(infostate, choice - compact.pawn)
    if table.phase == ASKING:
        return full.ask + choice - compact.pawn
    if table.phase == NAMING:
        return full.name + choice - compact.card
    if choice >= compact.suggest:
        return SUGGEST + choice - compact.suggest
    if choice == compact.peek:
        return full.peek + lowest_bit(unpeeked(table, infostate.own.seat))
    if choice == compact.declare and table.phase in (START, ENDING):
        return DECLARE
    if choice > compact.declare:
        return PASS if choice == compact.pass_ else ROLL
    if choice == place and table.phase == START:
        return STAY
    return full.move + choice  # through a door or a passage, or to any room by a bonus card


@kernel
def checked_action(infostate: InfoState, encoding: Record, choice: int) -> int:
    """Return the full action for any number, or ILLEGAL if it is no legal choice."""
    count = list_choices(infostate, encoding)
    if not contains(infostate.scratch.actions, count, choice):
        return ILLEGAL
    return action_for(infostate, encoding, choice)


@kernel
def choice_of(infostate: InfoState, encoding: Record, action: int) -> int:
    """Return a legal choice that stands for a full action, or ILLEGAL.

    Where heading for several goals leads to the same move, it prefers the goal that the move reaches.
    """
    found = ILLEGAL
    stop = action - infostate.variant.first_action.move
    # Only `go bonus` makes `action_for` write over the list, and it is the last on offer.
    for index in range(list_choices(infostate, encoding)):
        choice = int(infostate.scratch.actions[index])
        if action_for(infostate, encoding, choice) == action and (found == ILLEGAL or choice == stop):
            found = choice
    return found


@kernel
def write_mask(infostate: InfoState, encoding: Record, mask: np.ndarray) -> None:
    """Flag the legal choices. Where there is none, flag the first, since learners cannot handle an empty mask."""
    for index in range(len(mask)):
        mask[index] = False
    count = list_choices(infostate, encoding)
    for index in range(count):
        mask[infostate.scratch.actions[index]] = True
    if count == 0:
        mask[0] = True
