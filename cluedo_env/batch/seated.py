"""`Seated`: an agent in a batch. It makes the agent's questions from the games, and plays its answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cluedo_env.agents.instances import Arguments, Instances, LocalInstances
from cluedo_env.agents.interface import Context
from cluedo_env.agents.traits import reraise_if_stopping
from cluedo_env.batch import kernels
from cluedo_env.batch.core import BatchCore
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.cards import MAX_SEATS
from cluedo_env.variant.notation import action_number

Array = np.ndarray
Failure = Callable[[int, int, BaseException], None]
"""Hears of a failure in a game's row and seat. It raises, or gives the seat to another agent."""

_FULL = Encoding()


class Seated:
    """An agent in a batch.

    Args:
        given: A name, a live agent, or `Instances` that outlast the batch.
        core: The games.
        tables: By row, which of a deal's tables the game is, where each deal is played several times.

    Attributes:
        asked: By row and seat, whether the agent has been asked in that game.
    """

    def __init__(self, given: Any, core: BatchCore, tables: Array | None = None) -> None:
        self.given = given
        self._tables = tables
        if isinstance(given, Instances):
            self.instances = given
        else:
            self.instances = LocalInstances(given, core.rules)
            self.instances.check_copies()
        self.traits = traits = self.instances.traits
        self._encoding = traits.encoding or _FULL
        places = (len(core.rows), MAX_SEATS)
        self.asked = np.zeros(places, bool)
        self._under_way = np.zeros(places, bool)
        self._seeds = np.zeros(places, np.int64)
        self._seats_instances = self.instances.only is None or traits.hears_of_games
        self.hears_of_new_games = self._seats_instances or traits.takes_context

    def slot(self) -> Array:
        """The agent as the kernels know it: an array of one AGENT_SLOT."""
        return self.traits.slot(self.instances.agent)

    def begin(self, core: BatchCore, dealt: Array, rows: Array, seats: Array, fail: Failure) -> None:
        """New games are in the rows `dealt`, and the agent has these seats in them."""
        places = list(zip(rows.tolist(), seats.tolist(), strict=True))
        self.asked[dealt] = self._under_way[dealt] = False
        self._under_way[rows, seats] = True
        if self.traits.takes_context or self.traits.resets:
            self._seeds[rows, seats] = [_seed_of(core, row, seat) for row, seat in places]
        if not self._seats_instances:
            return
        self.instances.release(dealt.tolist())
        for row, seat in places:
            table = 0 if self._tables is None else int(self._tables[row])
            with _failing(fail, row, seat):
                self.instances.begin(row, seat, int(self._seeds[row, seat]), table)

    def end(self, core: BatchCore, rows: Array, fail: Failure) -> None:
        """Show the agent's seats how these games ended, if it began them and has not been told."""
        indices, seats = np.nonzero(self._under_way[rows])
        self._under_way[rows] = False
        for row, seat in zip(rows[indices].tolist(), seats.tolist(), strict=True):
            with _failing(fail, row, seat):
                self.instances.end(row, seat, core.view(row, seat))

    def close(self) -> None:
        """End the programs that this agent's instances run."""
        self.instances.close()

    def serve(self, core: BatchCore, rows: Array, fail: Failure) -> None:
        """Ask for the decision in each of these games, once, and play it."""
        seats = core.states["table"]["to_move"][rows].astype(np.int64)
        answers = self.instances.decide(self._arguments(core, rows, seats), self._context(core, rows, seats))
        choices, errors = self._read(core, answers)
        actions, illegal = core.translate(rows, choices, self._encoding)
        core.apply(rows, actions)  # it passes over the illegal ones
        for index in np.flatnonzero(actions == ILLEGAL).tolist() if illegal else ():
            cause = errors[index] if index in errors else self._refusal(core, int(choices[index]))
            fail(int(rows[index]), int(seats[index]), cause)

    def _arguments(self, core: BatchCore, rows: Array, seats: Array) -> Arguments:
        if not self.traits.encoding:
            return ([core.view(row, seat) for row, seat in zip(rows.tolist(), seats.tolist(), strict=True)],)
        observations, masks, _ = core.observe(rows, self._encoding)
        uniforms = np.empty(len(rows), np.float32)
        core.run(kernels.draw_fractions, (), rows, uniforms)
        return observations, masks, uniforms

    def _context(self, core: BatchCore, rows: Array, seats: Array) -> Context:
        context = Context(rows.copy(), seats.copy(), ~self.asked[rows, seats])
        self.asked[rows, seats] = True
        if not self.traits.takes_context:
            return context
        events, lengths = core.events(rows) if self.traits.padded_events else (None, None)
        return context._replace(events=events, lengths=lengths, seeds=self._seeds[rows, seats])

    def _read(self, core: BatchCore, answers: Any) -> tuple[Array, dict[int, BaseException]]:
        """The numbers of the actions, and by index the errors of the answers that are no action."""
        takes_arrays = self.traits.encoding is not None
        if takes_arrays and (isinstance(answers, np.ndarray) or set(map(type, answers)) == {int}):
            numbers = np.asarray(answers)
            if numbers.dtype.kind in "iu" and numbers.ndim == 1:
                return numbers, {}
        choices = np.full(len(answers), ILLEGAL)
        errors: dict[int, BaseException] = {}
        for index, answer in enumerate(answers):
            try:
                if isinstance(answer, BaseException):
                    raise answer
                choices[index] = _integer(answer) if takes_arrays else action_number(core.rules, answer)
            except BaseException as error:
                reraise_if_stopping(error)
                errors[index] = error
        return choices, errors

    def _refusal(self, core: BatchCore, choice: int) -> IllegalActionError:
        table = self._encoding.action_table(core.rules)
        text = table[choice].text if 0 <= choice < len(table) else choice
        return IllegalActionError(
            f"{self.instances.name} played {text!r}, which is not legal; choose from the legal actions"
        )


def _seed_of(core: BatchCore, row: int, seat: int) -> int:
    return derive_seed(int(core.states["key"][row]), f"seat {seat}, salt {core.seatings['salt'][row]}")


@contextmanager
def _failing(fail: Failure, row: int, seat: int) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        reraise_if_stopping(error)
        fail(row, seat, error)


def _integer(answer: Any) -> int:
    number = np.asarray(answer)
    if number.dtype.kind not in "iu" or number.shape:
        raise IllegalActionError(f"an action is a whole number, not {brief(number.tolist())}")
    return int(number)
