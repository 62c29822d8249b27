"""The settings of the informed players, and how they size up the race."""

import numpy as np

from cluedo_env.beliefs.infostate import InfoState
from cluedo_env.compiler import Record, kernel

# Each setting: its least value, its greatest, and the bayesian's. docs/agents.md says what they mean.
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
    "lean": (0.0, 100.0, 0.0),
    "trust": (0.0, 100.0, 0.0),
}
STYLE = np.dtype([(name, "f8") for name in SETTINGS])
READING = {"lean": 0.5, "trust": 8.0}
_STALLED = 16


@kernel
def reads(style: Record) -> bool:
    return bool(style.lean + style.trust > 0)


@kernel
def progress(table: Record, style: Record, seat: int) -> float:
    """How far along a rival seems to be, from 0 to 1. A question that nobody answered counts triple."""
    return 0.0 if table.out >> seat & 1 else min((table.asked[seat] + 2 * table.unanswered[seat]) / style.pace, 1.0)


@kernel
def racing(infostate: InfoState) -> bool:
    """In a game that has stalled, only information counts: tactics could hold it up for ever."""
    return bool(infostate.table.asked[infostate.own.seat] < _STALLED)
