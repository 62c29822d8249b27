"""What everybody at the table knows about an option of a decision: the inputs of a style's network.

None depends on the size of the edition, the board or the table, so one network serves every variant. Stored styles and
clones depend on this list and on how it is filled, so a change here needs a new format of theirs.
"""

import numpy as np

from cluedo_env.compiler import Record, clear, count_bits, kernel
from cluedo_env.rules.legal import place_of
from cluedo_env.rules.state import MOVING
from cluedo_env.rules.step import left_of, seat_of
from cluedo_env.variant.cards import NOBODY
from cluedo_env.variant.compiled import ALL_ANSWER

_OF_TABLE = (
    *("players", "two_players", "cards", "hand_size", "board", "places_known", "accuse_anywhere", "all_answer"),
    *("asked", "first_question", "unanswered", "rivals_unanswered", "rivals_out", "alone", "time_short"),
    *("to_centre", "rivals_to_centre", "rolled"),
)
_OF_OPTION = ("ask", "accuse", "show", "go", "stay", "roll", "centre", "bonus", "other")
_OF_CARD = (
    *("suspect", "weapon", "room", "first_of_kind", "place_in_kind", "face_up", "held_openly", "accused"),
    *("named", "ever_named", "named_last", "named_before_last", "named_unanswered", "answered", "lacks"),
    *("rivals_named", "rivals_named_last", "rivals_named_unanswered", "right_named_last", "rivals_answered"),
    *("left_answered", "left_lacks", "second_lacks", "right_lacks", "rivals_lacking", "all_lack"),
)
_OF_PAWN = ("own_pawn", "rivals_pawn", "pawn_here", "pawn_sent_back", "pawn_asked")
_OF_GOAL = ("reached", "turns", "goal_to_centre", "stop_to_centre", "stop_in_room")
_NAMES = (*_OF_TABLE, *_OF_OPTION, *_OF_CARD, *_OF_PAWN, *_OF_GOAL)
FEATURES = np.dtype([(name, "f4") for name in _NAMES])
FEATURE_COUNT = len(_NAMES)

_LATEST = 7  # the bit of `table.recent` for a seat's last question


@kernel
def _capped(value: float, most: float) -> float:
    return min(value, most) / most


@kernel
def describe_table(variant: Record, table: Record, on_board: bool, places_known: bool, features: Record) -> None:
    """Begin the features that all options of the mover's decision share."""
    seat = table.to_move
    rivals_out = count_bits(table.out & ~(1 << seat))
    clear(features)
    features.players = table.players / 4 - 1
    features.two_players = table.players == 2
    features.cards = variant.cards.count / 21 - 1
    features.hand_size = table.size[seat] / 4 - 1
    features.board = on_board
    features.places_known = places_known
    features.accuse_anywhere = variant.accuse_anywhere and places_known == on_board
    features.all_answer = variant.answers == ALL_ANSWER
    features.asked = 2 * _capped(table.asked[seat] * 1.0, 12.0)
    features.first_question = table.asked[seat] == 0
    features.unanswered = _capped(table.unanswered[seat] * 1.0, 2.0)
    features.rivals_out = rivals_out / (table.players - 1)
    features.alone = rivals_out == table.players - 1
    features.time_short = 1 - _capped((variant.max_turns - table.turn) / table.players, 5.0)
    features.rolled = table.phase == MOVING
    nearest = 3.0
    for rival in range(table.players):
        if rival != seat and not table.out >> rival & 1:
            features.rivals_unanswered += table.unanswered[rival] > 0
            nearest = min(nearest, variant.turns_to_accuse[place_of(table, rival)])
    if places_known:
        features.to_centre = _capped(variant.turns_to_accuse[place_of(table, seat)] * 1.0, 3.0)
        features.rivals_to_centre = nearest / 3


@kernel
def describe_card(cards: Record, table: Record, card: int, features: Record) -> None:
    """Add who has named the card, answered for it and lacks it, as seen from the mover's seat."""
    seat = int(table.to_move)
    kind = (card >= cards.first_weapon) + (card >= cards.first_room)
    features.suspect = kind == 0
    features.weapon = kind == 1
    features.room = kind == 2
    features.first_of_kind = card == cards.kind_start[kind]
    features.place_in_kind = (card - cards.kind_start[kind]) / count_bits(cards.kind_mask[kind])
    features.face_up = table.face_up >> card & 1
    features.held_openly = table.has[seat] >> card & 1
    features.named = 2 * _capped(table.named[seat, card] * 1.0, 4.0)
    features.ever_named = table.named[seat, card] > 0
    features.named_last = table.recent[seat, card] >> _LATEST
    features.named_before_last = table.recent[seat, card] >> _LATEST - 1 & 1
    features.named_unanswered = table.named[seat, card] > 0 and not table.refuted[seat] >> card & 1
    features.answered = _capped(table.answered[seat, card] * 1.0, 2.0)
    features.lacks = table.lacks[seat] >> card & 1

    named = answered = lacking = 0
    rival = seat
    for order in range(1, table.players):
        rival = left_of(table, rival)
        lacks = table.lacks[rival] >> card & 1
        named += table.named[rival, card]
        answered += table.answered[rival, card]
        lacking += lacks
        features.accused += table.accused[rival] >> card & 1
        features.rivals_named_last += (table.recent[rival, card] >> _LATEST) / 2
        if table.named[rival, card] and not table.refuted[rival] >> card & 1:
            features.rivals_named_unanswered = 1
        if order == 1:
            features.left_answered = _capped(table.answered[rival, card] * 1.0, 2.0)
            features.left_lacks = lacks
        elif order == 2:
            features.second_lacks = lacks
    # The loop ends on the seat to the right, which has asked last and answers last.
    features.right_lacks = table.lacks[rival] >> card & 1
    features.right_named_last = table.recent[rival, card] >> _LATEST
    features.rivals_named = 2 * _capped(named * 1.0, 6.0)
    features.rivals_answered = 2 * _capped(answered * 1.0, 4.0)
    features.rivals_lacking = lacking / (table.players - 1)
    features.all_lack = lacking == table.players - 1


@kernel
def describe_pawn(variant: Record, table: Record, suspect: int, features: Record) -> None:
    """Add what naming a suspect would do to its player, whose pawn is summoned to the room."""
    player = seat_of(table, suspect)
    here = place_of(table, table.to_move)
    features.own_pawn = player == table.to_move
    if player != NOBODY and player != table.to_move and variant.summon and not table.out >> player & 1:
        features.rivals_pawn = 1
        features.pawn_here = table.pawn[suspect] == here
        features.pawn_sent_back = variant.turns_to_accuse[here] - variant.turns_to_accuse[table.pawn[suspect]]
        features.pawn_asked = _capped(table.asked[player] + 2.0 * table.unanswered[player], 8.0)


@kernel
def describe_way(variant: Record, stop: int, goal: int, features: Record) -> None:
    """Add how heading for a room or the centre goes on from `stop`."""
    features.reached = stop == goal
    features.turns = 0.0 if stop == goal else _capped(variant.turns[stop, goal] * 1.0, 3.0) * 2
    features.goal_to_centre = _capped(variant.turns_to_accuse[goal] * 1.0, 3.0) * 2
    features.stop_to_centre = _capped(variant.turns_to_accuse[stop] * 1.0, 3.0) * 2
    features.stop_in_room = stop < variant.centre
