"""The named sections of the observation. Seats are counted from the observer; all values are in -1 to 1."""

import math
from typing import NamedTuple

import numpy as np

from cluedo_env.encodings.events import EVENT_FIELDS
from cluedo_env.rules.state import PHASES
from cluedo_env.variant.cards import MAX_SEATS
from cluedo_env.variant.compiled import EFFECT_COUNT
from cluedo_env.variant.rules import Rules


class Section(NamedTuple):
    """A named part of the observation."""

    name: str
    shape: tuple[int, ...]
    meaning: str


class _Form(NamedTuple):
    """A section whose sizes are still names."""

    name: str
    axes: tuple[int | str, ...]
    meaning: str


_BY_SEAT = (MAX_SEATS,)
_BY_CARD = ("cards",)
_PLANE = (MAX_SEATS, "cards")

_PLAIN = (
    _Form("known", _PLANE, "1 if the seat is seen to hold the card, -1 if it could not answer for it"),
    _Form("named", _PLANE, "how often the seat asked about the card, over 4"),
    _Form("recent", _PLANE, "1/2 if the seat's last question named the card, plus 1/4 for the one before, ..."),
    _Form("answered", _PLANE, "how often the seat answered a question that named the card, over 4"),
    _Form("shown", _PLANE, "the observer has shown this card to the seat"),
    _Form("seen", _BY_CARD, "the observer has seen the card outside the envelope"),
    _Form("face_up", _BY_CARD, "the card lies face up"),
    _Form("face_down", _BY_CARD, "the observer has seen the card in the face-down row"),
    _Form("question", _BY_CARD, "the card is in the suggestion now being answered"),
    _Form("accused", _BY_CARD, "how many accusations named the card, over 8"),
    _Form("present", _BY_SEAT, "the seat is in the game"),
    _Form("out", _BY_SEAT, "the seat has accused wrongly"),
    _Form("active", _BY_SEAT, "it is the seat's turn"),
    _Form("summoned", _BY_SEAT, "the seat may stay and suggest"),
    _Form("asked", _BY_SEAT, "the seat's questions, over 12"),
    _Form("unanswered", _BY_SEAT, "the seat's questions that nobody answered, over 4"),
    _Form("to_centre", _BY_SEAT, "the seat's expected turns to where it can accuse, over 4"),
    _Form("in_corridor", _BY_SEAT, "the seat's pawn is on a corridor square"),
    _Form("peeks", _BY_SEAT, "the face-down cards that the seat has looked at, over 4"),
    _Form("row", _BY_SEAT, "the row of the seat's pawn, over the board's height"),
    _Form("column", _BY_SEAT, "the column of the seat's pawn, over the board's width"),
    _Form("character", (MAX_SEATS, "suspects"), "the seat plays this suspect"),
    _Form("pawn_room", ("suspects", "goals"), "the suspect's pawn is in this room or the centre"),
    _Form("goal_turns", ("goals",), "the observer's expected turns to the goal, after this roll if any, over 4"),
    _Form("goal_now", ("goals",), "the chance that a roll (this one, if made) reaches the goal"),
    _Form("goal_linked", ("goals",), "a door or passage leads from the observer's room to the goal"),
    _Form("goal_to_centre", ("goals",), "expected turns to accuse from where heading for the goal ends, over 4"),
    _Form("phase", (len(PHASES),), "the kind of decision now open"),
    _Form("players", (MAX_SEATS - 1,), "two to six seats, one-hot"),
    _Form("deck", (EFFECT_COUNT,), "the share of each effect among the bonus cards left to draw"),
    _Form("roll", (1,), "the roll being used, over 12"),
    _Form("turn", (1,), "rounds played, over 16"),
    _Form("time_used", (1,), "turns played, over the turn limit"),
    _Form("accuse_anywhere", (1,), "an accusation is declared, with no walk to the centre"),
)
_BELIEFS = (
    _Form("odds", _PLANE, "the exact chance that the seat holds the card"),
    _Form("may_have_seen", _PLANE, "an estimate of the chance that the seat holds or was shown the card"),
    _Form("envelope", _BY_CARD, "the exact chance that the card is in the envelope"),
    _Form("face_down_odds", _BY_CARD, "the exact chance that the card lies face down"),
    _Form("entropy", (1,), "the summed entropy of the envelope's three cards, over the log of the number of envelopes"),
    _Form("best_odds", (1,), "the product of the best envelope odds of each kind"),
)
_TALLIES = ("known", "named", "recent", "answered", "shown", "seen", "face_down", "accused", "asked", "unanswered")
_HAND = _Form("hand", _BY_CARD, "the observer holds the card")
_HAND_SIZE = _Form("hand_size", _BY_SEAT, "the seat's cards, over 16")
_EVENTS = _Form("events", ("events", len(EVENT_FIELDS)), "the latest events, oldest first, and then zeros")

ABSENT = -1
LAYOUT = np.dtype([(form.name, "i4") for form in (*_PLAIN, _HAND, _HAND_SIZE, *_BELIEFS, _EVENTS)])
"""Where each section begins, or ABSENT."""


def sections(rules: Rules, beliefs: bool = True, events: int = 0, tallies: bool = True) -> tuple[Section, ...]:
    """List the sections of one kind of observation, in order."""
    forms = list(_PLAIN)
    if not tallies:
        forms = [_HAND, *(form for form in _PLAIN if form.name not in _TALLIES)]
    if rules.leftovers == "dealt":
        forms.append(_HAND_SIZE)
    if beliefs:
        forms.extend(_BELIEFS)
    if events:
        forms.append(_EVENTS)
    suspects, _, rooms = rules.card_set.shape
    sizes = {"cards": len(rules.cards), "suspects": suspects, "goals": rooms + 1, "events": events}
    return tuple(
        Section(name, tuple(sizes[axis] if isinstance(axis, str) else axis for axis in axes), meaning)
        for name, axes, meaning in forms
    )


def describe_sections() -> str:
    """List every section with its shape and its meaning, as the lines of a docstring."""
    forms = (_HAND, *_PLAIN, _HAND_SIZE, *_BELIEFS, _EVENTS)
    return "\n".join(f"- `{name}` ({' x '.join(map(str, axes))}): {meaning}" for name, axes, meaning in forms)


def slices_of(laid_out: tuple[Section, ...]) -> dict[str, slice]:
    """Lay sections end to end, and return the slice of each by name."""
    slices = {}
    start = 0
    for section in laid_out:
        stop = start + math.prod(section.shape)
        slices[section.name] = slice(start, stop)
        start = stop
    return slices
