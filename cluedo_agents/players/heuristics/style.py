"""The settings of the informed players, and how they size up the race."""

import numpy as np

from cluedo_env.beliefs.infostate import InfoState
from cluedo_env.compiler import Record, kernel

# Each setting: its least value, its greatest, and the bayesian's. `Gambler` and `Reader` say what they mean.
SETTINGS = {
    "threshold": (0.0, 1.0, 1.0),
    "alarm": (0.0, 10.0, 0.0),
    "solitude": (0.0, 10.0, 1.0),
    "pace": (1.0, 100.0, 8.0),
    "pull": (0.0, 10.0, 0.0),
    "rush": (0.0, 10.0, 1.0),
    "eagerness": (0.0, 10.0, 1.0),
    "drag": (-10.0, 10.0, 0.0),
    "gift": (-10.0, 10.0, 0.0),
    "secrecy": (-10.0, 10.0, 0.0),
    "rooms": (-10.0, 10.0, 0.0),
    "doubt": (-10.0, 10.0, 0.1),
    "patience": (0.0, 2.0, 1.0),
    "suspicion": (0.0, 1.0, 0.0),
    "deadline": (0.0, 1.0, 0.0),
    "lean": (0.0, 100.0, 0.0),
    "trust": (0.0, 100.0, 0.0),
}
STYLE = np.dtype([(name, "f8") for name in SETTINGS])
READING = {"lean": 0.5, "trust": 8.0}
SOUND = {"suspicion": 0.6, "deadline": 1.0}
"""What the first release of the gambler and the reader lacked."""

_TUNED = {
    #   for 2, 3, 4, 5 and 6 players, from benchmarks/tune_gambler.py
    "threshold": (0.71, 0.41, 0.37, 0.33, 0.32),
    "alarm": (0.36, 0.48, 0.24, 0.35, 0.53),
    "solitude": (0.81, 0.35, 0.3, 0.29, 0.17),
    "pace": (8.61, 8.93, 7.96, 7.48, 6.08),
    "pull": (0.2, 0.59, 0.55, 0.47, 0.52),
    "rush": (0.62, 1.1, 0.68, 0.77, 0.94),
    "eagerness": (0.91, 1.32, 1.12, 1.11, 1.18),
    "drag": (0.05, 0.29, 0.2, -0.01, 0.01),
    "gift": (0.09, -0.02, 0.05, 0.12, 0.08),
    "secrecy": (0.07, 0.06, 0.03, 0.03, 0.06),
    "rooms": (0.24, 0.21, -0.17, -0.18, 0.09),
    "doubt": (0.06, 0.03, 0.08, 0.02, 0.07),
    "patience": (0.87, 1.25, 1.5, 1.0, 1.45),
}
GAMBLER = {players: {name: row[players - 2] for name, row in _TUNED.items()} for players in range(2, 7)}
_STALLED = 16


@kernel
def reads(style: Record) -> bool:
    """Whether it chooses its questions by what it reads of the rivals."""
    return bool(style.lean + style.trust > 0)


@kernel
def progress(table: Record, style: Record, seat: int) -> float:
    """How far along a rival seems to be, from 0 to 1. A question that nobody answered counts triple."""
    return 0.0 if table.out >> seat & 1 else min((table.asked[seat] + 2 * table.unanswered[seat]) / style.pace, 1.0)


@kernel
def racing(infostate: InfoState) -> bool:
    """In a game that has stalled, only information counts: tactics could hold it up for ever."""
    return bool(infostate.table.asked[infostate.own.seat] < _STALLED)
