"""The kinds of agent that a batch can seat, and how a name becomes one."""

import inspect
import os
from abc import ABC, abstractmethod
from functools import cache
from importlib.metadata import entry_points
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np
from numpy.typing import NDArray

from cluedo_env.batch.records import AGENT_SLOT
from cluedo_env.beliefs.infostate import InfoState, InfoStateArrays, infostate_from
from cluedo_env.beliefs.scratch import BELIEFS, SCRATCH
from cluedo_env.compiler import address_of, call_address, entry
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import CluedoError, IllegalActionError, StopRun, brief
from cluedo_env.game.game import View
from cluedo_env.rules.state import OWN, TABLE
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS
from cluedo_env.variant.compiled import VARIANT
from cluedo_env.variant.rules import Rules

ENTRY_POINTS = "cluedo.agents"


class Agent(Protocol):
    """It may also have `reset(seat, rng)`, called before each game, and `act_batch(views)`."""

    def act(self, view: View) -> int: ...


class Context(NamedTuple):
    """Whose decision each row of a batch is. An `act_arrays` or `act_batch` gets it if it has a parameter `context`."""

    games: NDArray[np.int64]
    """The game's place in the batch. A later game takes the same place."""
    seats: NDArray[np.int64]
    new: NDArray[np.bool_]
    """True the first time that this seat is asked in its game: what was remembered for it is of an earlier game."""
    events: NDArray[np.int16] | None = None
    """If the agent sets `padded_events`: all that each seat has seen, by [row, event, field], padded with -1."""
    lengths: NDArray[np.int64] | None = None


class _Seeded:
    _rng: np.random.Generator | None = None
    _seats_asked: frozenset[int] = frozenset()

    def reset(self, seat: int, rng: np.random.Generator) -> None:
        self._rng, self._seats_asked = rng, frozenset()

    def _generator(self, view: View) -> np.random.Generator:
        if view.to_move != view.seat:
            raise IllegalActionError(f"seat {view.seat} has nothing to decide; ask the seat that is to move")
        self._rng = self._rng or np.random.default_rng()
        return self._rng


@cache
def _infostate_type() -> Any:
    *records, scratch = map(numba.from_dtype, (VARIANT, TABLE, OWN, BELIEFS, SCRATCH))
    return numba.types.NamedTuple([*records, numba.float32[:, ::1], scratch], InfoState)


class CompiledAgent(_Seeded, ABC):
    """An agent that is a kernel `(infostate, settings, rng_key) -> action`, so that a batch runs it natively."""

    reads_history = False
    picks_at_random = False
    """Whether it may pick any legal action by the key itself, as all heuristics do for a peek."""

    @abstractmethod
    def kernel(self) -> Any: ...

    @abstractmethod
    def settings(self, players: int) -> np.ndarray:
        """An array of one record, which the kernel gets."""

    def address(self) -> int:
        return address_of(
            self.kernel(), _infostate_type(), numba.from_dtype(self.settings(MIN_SEATS).dtype), numba.int64
        )

    def slot(self) -> np.ndarray:
        slots = np.zeros(1, AGENT_SLOT)
        slots["address"], slots["reads_history"] = self.address(), self.reads_history
        for players in range(MIN_SEATS, MAX_SEATS + 1):
            words = self.settings(players).view(np.int64)
            slots["settings"]["words"][0, players, : len(words)] = words
        return slots

    def __getstate__(self) -> dict[str, Any]:
        # An address holds only in this process.
        return {key: value for key, value in vars(self).items() if key != "_slot"}

    def act(self, view: View) -> int:
        # Such a pick needs all 63 bits. Elsewhere the key is only hashed, and 62 keep seeded play as it was released.
        bits = 63 if self.picks_at_random or view.phase == "peek" else 62
        rng_key = int(self._generator(view).integers(1 << bits))
        if not hasattr(self, "_slot"):
            self._slot = self.slot()
        return int(_act(*view.for_kernels(), self._slot, rng_key))


@entry
def _act(arrays: InfoStateArrays, history: np.ndarray, slots: np.ndarray, rng_key: int) -> int:
    infostate, slot = infostate_from(arrays), slots[0]
    for step in range(len(history) if slot.reads_history else 0):
        infostate.scratch.history[step] = history[step]
    return call_address(slot.address, infostate, slot.settings[infostate.table.players], rng_key)


class ArrayAgent(_Seeded, ABC):
    """An agent that decides for many games at once from observations and masks, as a network does."""

    actions: str = "full"
    beliefs: bool = True
    events: int = 0
    tallies: bool = True
    padded_events: bool = False

    @abstractmethod
    def act_arrays(
        self, observations: NDArray[np.float32], masks: NDArray[np.bool_], luck: NDArray[np.float32]
    ) -> NDArray[np.integer]:
        """One action for each row. `luck` is uniform in [0, 1), for agents that sample."""

    def check_rules(self, rules: Rules) -> None:
        """Raise a `CluedoError` if this agent cannot play that variant. By default it can play any."""

    def slot(self) -> np.ndarray:
        slots = np.zeros(1, AGENT_SLOT)
        slots["skips_forced"] = True
        slots["encoding"] = encoding_of(self).array
        return slots

    def act(self, view: View) -> int:
        self.check_rules(view.rules)
        luck = self._generator(view).random(1, np.float32)
        mask = view.action_mask(self.actions, self.beliefs)
        choice = mask.argmax()
        if mask.sum() > 1:
            encoding = encoding_of(self)
            observation = view.observation(encoding.beliefs, encoding.events, encoding.tallies)
            choice = call_batched(self, (observation[None], mask[None], luck), self._context_of(view))[0]
            if isinstance(choice, BaseException):
                raise choice
        return view.expand(int(choice), self.actions, self.beliefs)

    def _context_of(self, view: View) -> Context | None:
        """Through `act` there is one game, and `reset` says when it is new."""
        if not takes_context(self):
            return None
        context = Context(np.zeros(1, np.int64), np.array([view.seat]), np.array([view.seat not in self._seats_asked]))
        self._seats_asked |= {view.seat}
        if not wants_padded_events(self):
            return context
        events = view.events()
        return context._replace(events=events[None], lengths=np.array([len(events)]))


def encoding_of(agent: ArrayAgent) -> Encoding:
    # A subclass from before these two settings may keep lists or dicts of its own under their names.
    events: Any = agent.events if np.isscalar(agent.events) else ArrayAgent.events
    tallies: Any = agent.tallies if np.isscalar(agent.tallies) else ArrayAgent.tallies
    return Encoding(agent.actions, agent.beliefs, events, tallies)


def _batched_method(agent: Any) -> Any:
    return agent.act_arrays if isinstance(agent, ArrayAgent) else getattr(agent, "act_batch", None)


def is_batched(agent: object) -> bool:
    return _batched_method(agent) is not None


def takes_context(agent: object) -> bool:
    try:
        return "context" in inspect.signature(_batched_method(agent)).parameters
    except (TypeError, ValueError):  # no such method, or one from an extension module
        return False


def wants_padded_events(agent: object) -> bool:
    return getattr(agent, "padded_events", False) is True


def call_batched(agent: object, arguments: tuple[Any, ...], context: Context | None) -> Any:
    """`context` is None for an agent that takes none."""
    return _batched_method(agent)(*arguments, **({} if context is None else {"context": context}))


def reraise_if_stopping(error: BaseException) -> None:
    """Ctrl-C and StopRun are no failure of the agent's, even from inside a group of tasks."""
    if isinstance(error, KeyboardInterrupt | StopRun):
        raise error
    for part in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        reraise_if_stopping(part)


@cache
def _finders() -> list[Any]:
    # Ours comes last, because it explains a name that nobody knows.
    points = sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name == "builtin")
    return [point.load() for point in points]


def find_agent(given: object) -> Agent:
    """A live agent as it is, or the one that an installed package has under that name.

    An entry point is a function from a name to an agent, or to None if the name is not its own.
    """
    if not isinstance(given, str | os.PathLike):
        if isinstance(given, type) or not callable(getattr(given, "act", None)):
            raise CluedoError(f"an agent is a name or an object with act(view), not {brief(given)}")
        return given  # type: ignore[return-value]
    for finder in _finders():
        if (agent := finder(os.fspath(given))) is not None:
            return agent
    raise CluedoError(f"no installed package has an agent called {brief(given)}; install cluedo-rl with pip")
