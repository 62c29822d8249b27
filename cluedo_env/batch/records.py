"""The records that say who plays each seat of a batch, and how its games stand."""

import numpy as np

from cluedo_env.variant.cards import MAX_SEATS

MAX_SLOTS = 256
CALLER = 0
"""The slot of the seats that the caller of `step` plays."""
FINISHED = -1
HISTORY_FULL = -2
"""What a game waits for, where that is not a slot."""

SEATING = np.dtype([("slot", "i2", MAX_SEATS), ("learner", "i2"), ("callers", "i2"), ("salt", "i2")])
"""Who plays a game's seats.

With a lineup, `learner` is the seat that is always the caller's, and `callers` is the mask of all its seats: the game
stops when they are out. `salt` varies the agents' random numbers and nothing else.
"""

TO_MOVE = -1
LEARNER = -2
"""In place of the seat that is observed."""

NO_CHOICE = -2
"""In place of the learner's choice: only let the rivals play, as at the beginning of a game."""

LINEUP = np.dtype(
    [
        ("in_use", "i8"),
        ("learner", "i8"),  # NOBODY to draw the seat
        ("one_draw", "i8"),  # the same draw serves all rival seats
        ("bounds", "f8", (MAX_SEATS - 1, MAX_SLOTS)),  # cumulative probabilities by slot, from the learner's left
    ]
)
"""How a seating is drawn for each new game."""

REPORT = np.dtype(
    [
        ("won", "?"),
        ("eliminated", "?"),
        ("terminated", "?"),
        ("truncated", "?"),
        ("illegal", "?"),  # this step's choice was illegal, and was not played
        ("pending", "?"),  # the step stopped at a Python agent, and nothing else here is filled in yet
        ("turn", "i4"),
        ("entropy", "f8"),
    ],
    align=True,
)
"""How a game stands for the seat that was observed."""
