"""`Seated`: an agent in a batch. It knows which instance plays which seat, and how that is asked."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cluedo_env.batch import kernels
from cluedo_env.batch.agents import (
    ArrayAgent,
    CompiledAgent,
    Context,
    call_batched,
    encoding_of,
    find_agent,
    is_batched,
    reraise_if_stopping,
    takes_context,
    wants_padded_events,
)
from cluedo_env.batch.core import BatchCore
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.cards import MAX_SEATS
from cluedo_env.variant.notation import action_number

Array = np.ndarray
Supply = Callable[[int, int], Any]
"""From a game's row and a seat to the instance that plays it."""
Failure = Callable[[int, int, BaseException], None]
"""Hears of a failure in a game's row and seat. It raises, or gives the seat to another agent."""

_FULL = Encoding()


class Seated:
    def __init__(self, given: Any, core: BatchCore, supply: Supply | None = None) -> None:
        self.given, self.agent = given, find_agent(given)
        agent = self.agent
        self._encoding = _FULL
        if isinstance(agent, ArrayAgent):
            agent.check_rules(core.rules)
            self._encoding = encoding_of(agent)
        self._supply, self._batched = supply, is_batched(agent)
        self._instances: dict[tuple[int, int], Any] = {}
        # The reset that our base classes give serves `act` alone, so a batch spares its call for every game.
        reset = getattr(agent, "reset", None)
        self._resets = reset is not None and getattr(reset, "__func__", None) is not ArrayAgent.reset
        self._resets &= not isinstance(agent, CompiledAgent)
        self._asked = np.zeros((len(core.rows), MAX_SEATS), bool) if takes_context(agent) else None
        self.hears_of_new_games = self._resets or supply is not None or self._asked is not None

    def begin(self, core: BatchCore, rows: Array, seats: Array, fail: Failure) -> None:
        """The agent has these seats in games that have just been dealt."""
        if self._asked is not None:
            self._asked[rows, seats] = False
        if not self._resets and self._supply is None:
            return
        for row, seat in zip(rows.tolist(), seats.tolist(), strict=True):
            purpose = f"seat {seat}, salt {core.seatings['salt'][row]}"
            try:
                instance = self._instance_for(row, seat)
                if self._resets:
                    instance.reset(seat, np.random.default_rng(derive_seed(int(core.states["key"][row]), purpose)))
            except BaseException as error:
                reraise_if_stopping(error)
                fail(row, seat, error)

    def _instance_for(self, row: int, seat: int) -> Any:
        if self._supply is not None:
            self._instances[row, seat] = self._supply(row, seat)
        elif self._batched:
            return self.agent
        elif not self._instances:
            self._instances[row, seat] = self.agent
        elif (row, seat) not in self._instances:
            # An agent that is told of new games has a memory, so games must not share it.
            self._instances[row, seat] = copy.copy(self.agent) if self.given is self.agent else find_agent(self.given)
        return self._instances[row, seat]

    def serve(self, core: BatchCore, rows: Array, fail: Failure) -> None:
        """Ask for the decision in each of these games, once, and play it."""
        seats = core.states["table"]["to_move"][rows].astype(np.int64)
        choices, errors = np.full(len(rows), ILLEGAL), dict[int, BaseException]()
        for instance, part in self._calls(rows, seats):
            # An error in making the question is the engine's, not the agent's.
            call = self._question(core, instance, rows[part], seats[part])
            try:
                choices[part], failed = self._read(core, call(), len(part))
            except BaseException as error:
                failed = dict.fromkeys(range(len(part)), error)
            for index, failure in failed.items():
                reraise_if_stopping(failure)
                errors[int(part[index])] = failure
        actions, illegal = core.translate(rows, choices, self._encoding)
        core.apply(rows, actions)  # it passes over the illegal ones
        for index in np.flatnonzero(actions == ILLEGAL).tolist() if illegal else ():
            cause = errors[index] if index in errors else self._refusal(core, int(choices[index]))
            fail(int(rows[index]), int(seats[index]), cause)

    def _refusal(self, core: BatchCore, choice: int) -> IllegalActionError:
        table = self._encoding.action_table(core.rules)
        text = table[choice].text if 0 <= choice < len(table) else choice
        return IllegalActionError(
            f"{type(self.agent).__name__} played {text!r}, which is not legal; choose from the legal actions"
        )

    def _calls(self, rows: Array, seats: Array) -> Iterator[tuple[Any, Array]]:
        """Each instance that is asked, with the indices of its games in one call."""
        if self._batched and not self._instances:
            yield self.agent, np.arange(len(rows))
            return
        places = zip(rows.tolist(), seats.tolist(), strict=True)
        instances = [self._instances.get(place, self.agent) for place in places]
        parts: dict[int, list[int]] = {}
        for index, instance in enumerate(instances):
            parts.setdefault(id(instance) if self._batched else index, []).append(index)
        for part in parts.values():
            yield instances[part[0]], np.array(part)

    def _question(self, core: BatchCore, instance: Any, rows: Array, seats: Array) -> Callable[[], Any]:
        arguments: tuple[Any, ...]
        if isinstance(self.agent, ArrayAgent):
            luck = np.empty(len(rows), np.float32)
            core.run(kernels.draw_fractions, (), rows, luck)
            arguments = *core.observe(rows, self._encoding)[:2], luck
        else:
            views = [core.view(row, seat) for row, seat in zip(rows.tolist(), seats.tolist(), strict=True)]
            if not self._batched:
                return lambda: [instance.act(views[0])]
            arguments = (views,)
        context = None
        if self._asked is not None:
            events = core.events(rows) if wants_padded_events(self.agent) else (None, None)
            context = Context(rows.copy(), seats.copy(), ~self._asked[rows, seats], *events)
            self._asked[rows, seats] = True
        return partial(call_batched, instance, arguments, context)

    def _read(self, core: BatchCore, answers: Any, count: int) -> tuple[Array, dict[int, BaseException]]:
        """The numbers of the actions, and the errors of answers that are none."""
        arrays = isinstance(self.agent, ArrayAgent)
        if arrays and not isinstance(answers, list | tuple):
            answers = np.asarray(answers)
            if answers.dtype.kind in "iu" and answers.shape == (count,):
                return answers, {}
        items = list(answers) if np.iterable(answers) and not isinstance(answers, str) else None
        if items is None or len(items) != count:
            raise IllegalActionError(f"give {count} actions, one for each game, not {brief(answers)}")
        choices, errors = np.full(count, ILLEGAL), dict[int, BaseException]()
        for index, item in enumerate(items):
            try:
                if isinstance(item, BaseException):
                    raise item
                choices[index] = _whole_number(item) if arrays else action_number(core.rules, item)
            except BaseException as error:
                errors[index] = error
        return choices, errors


def _whole_number(item: Any) -> int:
    number = np.asarray(item)
    if number.dtype.kind not in "iu" or number.shape:
        raise IllegalActionError(f"an action is a whole number, not {brief(number.tolist())}")
    return int(number)
