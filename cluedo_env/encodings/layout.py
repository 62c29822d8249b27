"""The named sections of the observation. Seats are counted from the observer; all values are in -1 to 1."""

import math
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from cluedo_env.rules.state import PHASES
from cluedo_env.variant.cards import CARDS, MAX_SEATS, SUSPECTS
from cluedo_env.variant.setting import EFFECT_COUNT
from cluedo_env.variant.walks import GOALS


class Section(NamedTuple):
    name: str
    shape: tuple[int, ...]
    meaning: str


_BY_SEAT, _BY_CARD, _PLANE = (MAX_SEATS,), (CARDS,), (MAX_SEATS, CARDS)

PLAIN_SECTIONS = (
    Section("known", _PLANE, "1 if the seat is seen to hold the card, -1 if it could not answer for it"),
    Section("named", _PLANE, "how often the seat asked about the card, over 4"),
    Section("recent", _PLANE, "1/2 if the seat's last question named the card, plus 1/4 for the one before, ..."),
    Section("answered", _PLANE, "how often the seat answered a question that named the card, over 4"),
    Section("shown", _PLANE, "the observer has shown this card to the seat"),
    Section("seen", _BY_CARD, "the observer has seen the card outside the envelope"),
    Section("face_up", _BY_CARD, "the card lies face up"),
    Section("face_down", _BY_CARD, "the observer has seen the card in the face-down row"),
    Section("question", _BY_CARD, "the card is in the suggestion now being answered"),
    Section("accused", _BY_CARD, "how many accusations named the card, over 8"),
    Section("present", _BY_SEAT, "the seat is in the game"),
    Section("out", _BY_SEAT, "the seat has accused wrongly"),
    Section("active", _BY_SEAT, "it is the seat's turn"),
    Section("summoned", _BY_SEAT, "the seat may stay and suggest"),
    Section("asked", _BY_SEAT, "the seat's questions, over 12"),
    Section("unanswered", _BY_SEAT, "the seat's questions that nobody answered, over 4"),
    Section("to_centre", _BY_SEAT, "the seat's expected turns to where it can accuse, over 4"),
    Section("in_corridor", _BY_SEAT, "the seat's pawn is on a corridor square"),
    Section("peeks", _BY_SEAT, "the face-down cards that the seat has looked at, over 4"),
    Section("row", _BY_SEAT, "the row of the seat's pawn, over the board's height"),
    Section("column", _BY_SEAT, "the column of the seat's pawn, over the board's width"),
    Section("character", (MAX_SEATS, SUSPECTS), "the seat plays this suspect"),
    Section("pawn_room", (SUSPECTS, GOALS), "the suspect's pawn is in this room or the centre"),
    Section("goal_turns", (GOALS,), "the observer's expected turns to the goal, after this roll if any, over 4"),
    Section("goal_now", (GOALS,), "the chance that a roll (this one, if made) reaches the goal"),
    Section("goal_linked", (GOALS,), "a door or passage leads from the observer's room to the goal"),
    Section("goal_to_centre", (GOALS,), "expected turns to accuse from where heading for the goal ends, over 4"),
    Section("phase", (len(PHASES),), "the kind of decision now open"),
    Section("players", (MAX_SEATS - 1,), "two to six seats, one-hot"),
    Section("deck", (EFFECT_COUNT,), "the share of each effect among the bonus cards left to draw"),
    Section("roll", (1,), "the roll being used, over 12"),
    Section("turn", (1,), "rounds played, over 16"),
    Section("time_used", (1,), "turns played, over the turn limit"),
    Section("accuse_anywhere", (1,), "the board allows accusing anywhere"),
)
BELIEF_SECTIONS = (
    Section("odds", _PLANE, "the exact chance that the seat holds the card"),
    Section("may_have_seen", _PLANE, "an estimate of the chance that the seat holds or was shown the card"),
    Section("envelope", _BY_CARD, "the exact chance that the card is in the envelope"),
    Section("face_down_odds", _BY_CARD, "the exact chance that the card lies face down"),
    Section("entropy", (1,), "the summed entropy of the envelope's three cards, over log 324"),
    Section("best_odds", (1,), "the product of the best envelope odds of each kind"),
)


def sections(beliefs: bool = True) -> tuple[Section, ...]:
    return PLAIN_SECTIONS + BELIEF_SECTIONS if beliefs else PLAIN_SECTIONS


@cache
def observation_slices(beliefs: bool = True) -> MappingProxyType[str, slice]:
    """Where each named section lies in the observation."""
    slices, start = {}, 0
    for section in sections(beliefs):
        slices[section.name] = slice(start, start := start + math.prod(section.shape))
    return MappingProxyType(slices)


def observation_size(beliefs: bool = True) -> int:
    return max(part.stop for part in observation_slices(beliefs).values())


OBSERVATION = np.dtype([(section.name, "f4", section.shape) for section in sections()])
"""The same layout as a record. Without beliefs, an observation is the start of it."""
