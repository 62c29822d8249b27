"""A game as a fixed-size record, split by who may see what."""

import numpy as np

from cluedo_env.variant.cards import HOLDERS, MAX_CARDS, MAX_OF_KIND, MAX_ROW, MAX_SEATS, MAX_TRIPLES
from cluedo_env.variant.compiled import EFFECT_COUNT

PHASES = (
    *("start", "move", "suggest", "show", "peek", "accuse", "end"),
    *("roll_again", "go_anywhere", "ask_opponent", "name_card", "send_pawn"),  # in the order of the effects
    *("reveal", "over"),
)
START, MOVING, SUGGESTING, SHOWING, PEEKING, ACCUSING, ENDING = range(7)
ROLLING_AGAIN, GOING_ANYWHERE, ASKING, NAMING, SENDING, REVEALING, OVER = range(7, len(PHASES))

OUTCOMES = (None, "solved", "unsolved", "truncated", "last_player")
PLAYING, SOLVED, UNSOLVED, TRUNCATED, LAST_PLAYER = range(len(OUTCOMES))

CLAUSE_WORDS = (MAX_TRIPLES + 63) // 64

TABLE = np.dtype(
    [
        ("players", "i1"),
        ("first", "i1"),
        ("phase", "i1"),
        ("outcome", "i1"),
        ("winner", "i1"),
        ("active", "i1"),  # whose turn it is
        ("to_move", "i1"),  # who decides now: differs from `active` while a card is being shown
        ("roll", "i1"),
        ("out", "i1"),  # the mask of the seats that have accused wrongly
        ("summoned", "i1"),  # and of those whose pawn a rival has moved since their last turn
        ("has_drawn", "i1"),  # a bonus card, in this turn
        ("turn_began", "i2"),  # the place where the active pawn stood
        ("turn", "i4"),  # turns finished
        ("steps", "i4"),  # actions taken
        ("revision", "i4"),  # goes up whenever the public evidence changes
        ("question", "i4"),  # the cards of the open suggestion
        ("face_up", "i4"),
        ("character", "i1", MAX_SEATS),  # the suspect that each seat plays
        ("pawn", "i2", MAX_OF_KIND),  # the place of each suspect
        ("weapon", "i1", MAX_OF_KIND),
        ("deck", "i1", EFFECT_COUNT),  # bonus cards left to draw
        ("peeked", "i1", MAX_SEATS),  # masks of face-down positions
        ("size", "i1", HOLDERS),  # how many cards each holder has
        ("has", "i4", HOLDERS),  # the cards that everybody knows each holder to have
        ("lacks", "i4", HOLDERS),  # and those that everybody knows it not to have
        ("accused", "i4", MAX_SEATS),  # the cards of the seat's accusation
        # Tallies of who asked and answered what. The rules never read them.
        ("asked", "i2", MAX_SEATS),  # how many suggestions the seat has made
        ("unanswered", "i2", MAX_SEATS),  # how many of them nobody answered
        ("named", "u1", (MAX_SEATS, MAX_CARDS)),  # how many of them named the card
        ("recent", "u1", (MAX_SEATS, MAX_CARDS)),  # a bit for each of the last 8 questions, the newest highest
        ("answered", "u1", (MAX_SEATS, MAX_CARDS)),  # how often the seat answered a suggestion that named the card
        ("answerers", "u1", (MAX_SEATS, MAX_CARDS)),  # who answered this seat's questions about the card
        ("refuted", "i4", MAX_SEATS),  # the cards of the seat's questions that somebody answered
        # A bit for each triple of which the seat is known to hold at least one card.
        ("clauses", "i8", (MAX_SEATS, CLAUSE_WORDS)),
    ],
    align=True,
)
"""What everybody at the table knows."""

OWN = np.dtype(
    [
        ("seat", "i1"),
        ("row", "i1", MAX_ROW),  # the face-down cards looked at, or NOBODY
        ("revision", "i4"),  # goes up whenever the seat sees a card
        ("hand", "i4"),
        ("seen", "i4", HOLDERS),  # the cards that each holder has been seen to have
        ("shown", "i4", MAX_SEATS),  # own cards shown to each seat
    ],
    align=True,
)
"""What one seat alone knows."""

DEAL = np.dtype([("cards", "i4", HOLDERS), ("row", "i1", MAX_ROW)], align=True)
"""The mask of each holder's cards, and the face-down cards by position."""

STATE = np.dtype(
    [
        ("seed", "i8"),
        ("episode", "i8"),  # games begun from this seed
        ("key", "i8"),  # all chance in this game is a function of it
        ("draws", "i4"),  # bonus cards drawn so far: the position in their random stream
        ("rolls", "i4", MAX_SEATS),  # the same for each seat's dice
        ("deal", DEAL),
        ("table", TABLE),
        ("own", OWN, MAX_SEATS),
    ],
    align=True,
)
"""The referee's whole knowledge."""

SCRIPT = np.dtype(
    [
        ("deal", DEAL),
        ("fixes_deal", "i1"),
        ("fixes_first", "i1"),
        ("fixes_characters", "i1"),
        ("first", "i1"),
        ("character", "i1", MAX_SEATS),
    ],
    align=True,
)
"""The parts of the set-up that are given and not drawn."""
