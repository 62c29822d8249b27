"""`Seated`: an agent in a batch. It knows which instance plays which seat, and how that is asked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from cluedo_env.agents.copies import has_notebook, separate_copy, with_own_containers
from cluedo_env.agents.interface import Context
from cluedo_env.agents.traits import Traits, check_plays, find_agent, reraise_if_stopping
from cluedo_env.batch import kernels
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
        self._rules = core.rules
        check_plays(self.agent, core.rules)
        self.traits = traits = Traits.of(self.agent)
        self._encoding, self._supply = traits.encoding or _FULL, supply
        self._instances: dict[tuple[int, int], Any] = {}
        self._copies: dict[tuple[int, int] | int, Any] = {}
        # An agent that is told of each game it plays, one decision at a time, can keep notes for one game only.
        self._for_one_game = (traits.resets or traits.hears_game_over) and not traits.batched
        # One that takes a context is told whose decision each is, and keeps the seats apart itself.
        remembers = not (traits.stateless or traits.takes_context) and (traits.resets or has_notebook(self.agent))
        self._separates = supply is None and (self._for_one_game or remembers)
        # Copies are made from the agent as it was before it saw any card.
        self._original = separate_copy(self.agent) if self._separates and given is self.agent else None
        self._asked = np.zeros((len(core.rows), MAX_SEATS), bool) if traits.takes_context else None
        self._seeds = np.zeros((len(core.rows) * traits.takes_context, MAX_SEATS), np.int64)
        self._under_way = np.zeros((len(core.rows), MAX_SEATS), bool) if traits.hears_game_over else None
        self.hears_of_new_games = any(
            (traits.resets, traits.takes_context, traits.hears_game_over, self._separates, supply)
        )

    def begin(self, core: BatchCore, rows: Array, seats: Array, fail: Failure) -> None:
        """The agent has these seats in games that have just been dealt."""
        if self._asked is not None:
            self._asked[rows, seats] = False
            self._seeds[rows, seats] = [_seed_of(core, *place) for place in zip(rows, seats, strict=True)]
        if self._under_way is not None:
            self._under_way[rows] = False
            self._under_way[rows, seats] = True
        if not (self.traits.resets or self._separates or self._supply):
            return
        for row, seat in zip(rows.tolist(), seats.tolist(), strict=True):
            with _failing(fail, row, seat):
                instance = self._instance_for(row, seat)
                if self.traits.resets:
                    instance.reset(seat, np.random.default_rng(_seed_of(core, row, seat)))

    def end(self, core: BatchCore, rows: Array, fail: Failure) -> None:
        """Show the agent's seats how these games ended, if it began them and has not been told."""
        assert self._under_way is not None
        indices, seats = np.nonzero(self._under_way[rows])
        self._under_way[rows] = False
        for row, seat in zip(rows[indices].tolist(), seats.tolist(), strict=True):
            with _failing(fail, row, seat):
                self._instances.get((row, seat), self.agent).game_over(core.view(row, seat))

    def close(self) -> None:
        """End the programs that this agent's instances run."""
        for instance in [self.agent, *self._copies.values()] if self.traits.runs_program else ():
            instance.close()  # type: ignore[union-attr]

    def _instance_for(self, row: int, seat: int) -> Any:
        if self._supply is not None:
            self._instances[row, seat] = self._supply(row, seat)
        elif self._separates:
            owner = (row, seat) if self._for_one_game else seat
            if owner not in self._copies:
                self._copies[owner] = self._another_instance() if self._copies else self.agent
            self._instances[row, seat] = self._copies[owner]
        return self._instances.get((row, seat), self.agent)

    def _another_instance(self) -> Any:
        if self._original is not None:
            return separate_copy(self._original)
        made = find_agent(self.given)
        check_plays(made, self._rules)
        return with_own_containers(made)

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
        if self.traits.batched and not self._instances:
            yield self.agent, np.arange(len(rows))
            return
        places = zip(rows.tolist(), seats.tolist(), strict=True)
        instances = [self._instances.get(place, self.agent) for place in places]
        parts: dict[int, list[int]] = {}
        for index, instance in enumerate(instances):
            parts.setdefault(id(instance) if self.traits.batched else index, []).append(index)
        for part in parts.values():
            yield instances[part[0]], np.array(part)

    def _question(self, core: BatchCore, instance: Any, rows: Array, seats: Array) -> Callable[[], Any]:
        arguments: tuple[Any, ...]
        if self.traits.encoding:
            uniforms = np.empty(len(rows), np.float32)
            core.run(kernels.draw_fractions, (), rows, uniforms)
            arguments = *core.observe(rows, self._encoding)[:2], uniforms
        else:
            arguments = ([core.view(row, seat) for row, seat in zip(rows.tolist(), seats.tolist(), strict=True)],)
        context = None
        if self._asked is not None:
            events, lengths = core.events(rows) if self.traits.padded_events else (None, None)
            context = Context(
                rows.copy(), seats.copy(), ~self._asked[rows, seats], events, lengths, self._seeds[rows, seats]
            )
            self._asked[rows, seats] = True
        return partial(self.traits.call, instance, arguments, context)

    def _read(self, core: BatchCore, answers: Any, count: int) -> tuple[Array, dict[int, BaseException]]:
        """The numbers of the actions, and the errors of answers that are none."""
        arrays = self.traits.encoding is not None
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


def _seed_of(core: BatchCore, row: int, seat: int) -> int:
    return derive_seed(int(core.states["key"][row]), f"seat {seat}, salt {core.seatings['salt'][row]}")


@contextmanager
def _failing(fail: Failure, row: int, seat: int) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        reraise_if_stopping(error)
        fail(row, seat, error)


def _whole_number(item: Any) -> int:
    number = np.asarray(item)
    if number.dtype.kind not in "iu" or number.shape:
        raise IllegalActionError(f"an action is a whole number, not {brief(number.tolist())}")
    return int(number)
