"""`CompiledAgent`: an agent that is a kernel, so that a batch runs it without Python."""

from abc import ABC, abstractmethod
from functools import cache, cached_property
from typing import Any

import numba
import numpy as np

from cluedo_env.agents.interface import Policy, Seeded, check_to_move
from cluedo_env.beliefs.infostate import InfoState, InfoStateArrays, infostate_from
from cluedo_env.beliefs.scratch import BELIEFS, SCRATCH, thread_scratch
from cluedo_env.compiler import Record, address_of, call_address, entry, kernel
from cluedo_env.encodings.choices import ENCODING
from cluedo_env.game.game import View
from cluedo_env.rules.chance import fraction, random_bits
from cluedo_env.rules.state import OWN, TABLE
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS
from cluedo_env.variant.compiled import VARIANT

OPAQUE = np.dtype([("words", "i8", 96)])
"""Room for a compiled agent's settings. Its kernel sees them as a record of its own type."""

AGENT_SLOT = np.dtype(
    [
        ("address", "i8"),  # of the agent's kernel, or 0 if Python plays
        ("reads_history", "i8"),
        ("skips_forced", "i8"),
        ("encoding", ENCODING),
        ("settings", OPAQUE, MAX_SEATS + 1),  # by the number of players
    ]
)
"""Any agent, as the kernels know it. Its number in a batch is its *slot*."""

GAME_BITS = (1 << 24) - 1
"""The bits of an agent's `rng_key` that stay the same through its game. The others are new at each decision."""
_TIE = 1e-5  # scores this close differ only by rounding


@cache
def _infostate_type() -> Any:
    *records, scratch = map(numba.from_dtype, (VARIANT, TABLE, OWN, BELIEFS, SCRATCH))
    return numba.types.NamedTuple([*records, numba.float32[:, ::1], scratch], InfoState)


class CompiledAgent(Seeded, ABC):
    """Its kernel is `(infostate, settings, rng_key) -> action`."""

    stateless = True
    reads_history = False
    """Whether the kernel needs `scratch.history`."""
    _game_bits: int | None = None

    @abstractmethod
    def kernel(self) -> Any: ...

    @abstractmethod
    def settings(self, players: int) -> np.ndarray:
        """An array of one record, which the kernel gets."""

    def address(self) -> int:
        settings = numba.from_dtype(self.settings(MIN_SEATS).dtype)
        return address_of(self.kernel(), _infostate_type(), settings, numba.int64)

    @cached_property
    def slot(self) -> np.ndarray:
        """An array of one AGENT_SLOT."""
        slots = np.zeros(1, AGENT_SLOT)
        slots["address"], slots["reads_history"] = self.address(), self.reads_history
        for players in range(MIN_SEATS, MAX_SEATS + 1):
            words = self.settings(players).view(np.int64)
            slots["settings"]["words"][0, players, : len(words)] = words
        return slots

    def __getstate__(self) -> dict[str, Any]:
        # An address holds only in this process.
        return {key: value for key, value in vars(self).items() if key != "slot"}

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._game_bits = None

    def act(self, view: View) -> int:
        return self._decide(view, int(self.generator.integers(1 << 63)))

    def _decide(self, view: View, rng_key: int) -> int:
        check_to_move(view)
        if self._game_bits is None:
            self._game_bits = int(self.generator.integers(GAME_BITS + 1))
        return int(_act(*view.for_kernels(), self.slot, rng_key & ~GAME_BITS | self._game_bits))


class CompiledPolicy(CompiledAgent, Policy):
    """Its kernel lists what it might play with `offer`, and returns `draw`. The list is its exact probabilities."""

    def action_probabilities(self, view: View) -> dict[int, float]:
        self._decide(view, 0)
        offers = thread_scratch()["offers"][0]
        found = dict.fromkeys(view.legal_actions(), 0.0)
        for action, weight in offers["list"][: offers["count"]].tolist():
            found[action] += weight / float(offers["total"])
        return found


@kernel
def clear_offers(scratch: Record) -> None:
    scratch.offers.count = 0
    scratch.offers.total = 0.0
    scratch.offers.best = -np.inf


@kernel
def offer(scratch: Record, action: int, weight: float) -> None:
    """An action may be offered more than once. Its weights then add up."""
    offers = scratch.offers
    if weight > 0:
        offers.list[offers.count].action = action
        offers.list[offers.count].weight = weight
        offers.count += 1
        offers.total += weight


@kernel
def offer_if_best(scratch: Record, action: int, score: float) -> None:
    """Of the actions that come this way, only those with the highest score stay on offer, all equally likely."""
    if score > scratch.offers.best + _TIE:
        clear_offers(scratch)
        scratch.offers.best = score
    if score >= scratch.offers.best - _TIE:
        offer(scratch, action, 1.0)


@kernel
def draw(scratch: Record, rng_key: int) -> int:
    offers = scratch.offers
    left = fraction(random_bits(rng_key, 0, 0)) * offers.total if offers.count > 1 else 0.0
    for index in range(offers.count - 1):
        left -= offers.list[index].weight
        if left < 0:
            return int(offers.list[index].action)
    return int(offers.list[offers.count - 1].action)


@entry
def _act(arrays: InfoStateArrays, history: np.ndarray, slots: np.ndarray, rng_key: int) -> int:
    infostate = infostate_from(arrays)
    slot = slots[0]
    for step in range(len(history) if slot.reads_history else 0):
        infostate.scratch.history[step] = history[step]
    return call_address(slot.address, infostate, slot.settings[infostate.table.players], rng_key)
