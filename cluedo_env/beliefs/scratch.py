"""Working memory for kernels: one block for each thread, outside the games."""

import mmap
import threading

import numpy as np

from cluedo_env.beliefs.by_card import CARD_TABLES
from cluedo_env.beliefs.by_hand import HAND_TABLES
from cluedo_env.beliefs.evidence import EVIDENCE, PUZZLE
from cluedo_env.rules.history import MAX_STEPS, STEP
from cluedo_env.rules.state import SCRIPT, STATE
from cluedo_env.variant.actions import MAX_ACTIONS
from cluedo_env.variant.cards import HOLDERS, MAX_CARDS, MAX_SEATS, MAX_TRIPLES

BELIEFS = np.dtype(
    [
        ("revision", "i4"),  # of the evidence that these figures are for; negated if only `candidates` is known
        ("candidates", "i4"),  # the cards that may be in the envelope
        ("likeliest", "i4"),  # the likeliest envelope, or NOBODY until somebody asks for it
        ("likeliest_odds", "f8"),
        ("entropy", "f8"),
        ("best", "f8"),  # the product of the best envelope odds of each kind
    ],
    align=True,
)
"""A seat's beliefs, kept with its odds until its evidence changes. A revision of 0 means that there are none."""

OFFERS = np.dtype(
    [
        ("count", "i8"),
        ("total", "f8"),  # of the weights
        ("best", "f8"),  # the highest score so far, where actions compete by score
        ("list", [("action", "i8"), ("weight", "f8")], 2 * MAX_ACTIONS),
    ]
)
"""The actions that a compiled policy might play, with their weights."""

SCRATCH = np.dtype(
    [
        ("actions", "i2", MAX_ACTIONS),
        ("offers", OFFERS),
        ("evidence", EVIDENCE),
        ("counts", "f8", (HOLDERS, MAX_CARDS)),
        ("suspects", "f8", MAX_CARDS),  # those not yet tried, while envelopes are counted
        ("weapons", "f8", MAX_CARDS),
        ("envelopes", "f8", MAX_TRIPLES),
        ("notes", "f8", 4096),  # for an agent's own sums, which it sees as a record of its own type
        ("puzzle", PUZZLE),
        ("script", SCRIPT),
        ("worlds", STATE, 2),  # an imagined game, and a copy to play on
        ("world_beliefs", BELIEFS, MAX_SEATS),  # those of its seats
        ("world_marginals", "f4", (MAX_SEATS, HOLDERS, MAX_CARDS)),
        ("plans", [("action", "i8"), ("merit", "f8"), ("gain", "f8"), ("squares", "f8")], 64),
        ("history", STEP, MAX_STEPS),  # as the deciding seat saw it, for agents that ask for it
        ("imagined", STEP, MAX_STEPS),
        ("by_card", CARD_TABLES),
        ("by_hand", HAND_TABLES),
    ],
    align=True,
)

_local = threading.local()


def thread_scratch() -> np.ndarray:
    """Return this thread's array of one SCRATCH. Its pages cost memory only once used, and a fork gets its own."""
    if not hasattr(_local, "scratch"):
        _local.scratch = np.frombuffer(mmap.mmap(-1, SCRATCH.itemsize, access=mmap.ACCESS_COPY), SCRATCH)
    return _local.scratch
