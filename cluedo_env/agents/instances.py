"""`Instances`, the one owner of an agent's instances.

Every seat has an instance of its own, unless the agent declares `stateless`. An agent that follows one game, through
`reset` or `game_over`, has one for each game as well. A named agent is made anew for each, and a live one is copied.
"""

import copy
import multiprocessing
import os
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain
from typing import Any, Protocol

import numpy as np

from cluedo_env.agents.compiled import CompiledAgent
from cluedo_env.agents.copies import copies_of, with_own_class_data
from cluedo_env.agents.interface import Context
from cluedo_env.agents.traits import Traits, check_plays, find_agent
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.game.game import View
from cluedo_env.variant.rules import Rules

Arguments = tuple[Any, ...]
"""The three arrays of `act_arrays`, or else a list of views alone."""
_Place = tuple[int, int, int | None]
"""A table, a seat, and a game if each game needs its own instance."""


class Instance(Protocol):
    """One instance of an agent, in this process or in another. A game is known by its row in the batch."""

    def begin(self, game: int, seat: int, seed: int) -> None: ...

    def ask(self, arguments: Arguments, context: Context) -> Callable[[], Any]:
        """Put a question. The result is called for the answers, so that several processes can think at once."""

    def end(self, game: int, seat: int, view: View) -> None: ...

    def take_counts(self) -> dict[str, float]: ...

    def close(self) -> None: ...


class LocalInstance:
    """An instance in this process."""

    def __init__(self, agent: Any, traits: Traits) -> None:
        self.agent = agent
        self._traits = traits

    def begin(self, game: int, seat: int, seed: int) -> None:
        if self._traits.resets:
            self.agent.reset(seat, np.random.default_rng(seed))

    def ask(self, arguments: Arguments, context: Context) -> Callable[[], Any]:
        return lambda: self._traits.call(self.agent, arguments, context)

    def end(self, game: int, seat: int, view: View) -> None:
        self.agent.game_over(view)

    def take_counts(self) -> dict[str, float]:
        return dict(self.agent.take_counts()) if hasattr(self.agent, "take_counts") else {}

    def close(self) -> None:
        if self._traits.runs_program:
            self.agent.close()


class Instances(ABC):
    """Knows which instance plays each seat of each game, and passes every question on to it.

    Attributes:
        name: The agent's class, for messages.
        agent: The agent as it was given or first made, if that is in this process.
        only: The instance that plays all seats, if one does.
        per_game: Whether games that run side by side need separate instances.
        renews: Whether new games get new instances. Copies of a live agent would otherwise keep its old weights.
    """

    agent: Any = None
    only: Instance | None = None
    per_game = False
    renews = False

    def __init__(self, name: str, traits: Traits) -> None:
        self.name = name
        self.traits = traits
        self._at: dict[_Place, list[Instance]] = {}  # the newest is last, and takes the new games
        self._just_made: set[Instance] = set()
        self._playing: dict[int, dict[int, Instance]] = {}  # by game and seat
        self._games_of: Counter[Instance] = Counter()
        self._counts: Counter[str] = Counter()

    @abstractmethod
    def _make(self) -> Instance:
        """An instance that has seen no card."""

    def release(self, games: Iterable[int]) -> None:
        """Forget who played these games, since new ones take their rows."""
        self._just_made.clear()
        for game in games:
            self._games_of.subtract(self._playing.pop(game, {}).values())

    def begin(self, game: int, seat: int, seed: int, table: int = 0) -> None:
        """Seat an instance in a game that has just been dealt.

        Where a deal is played more than once, `table` says which time this is, so that no instance meets it twice.
        """
        instance = self.only or self._for_new_game((table, seat, game if self.per_game else None))
        self._playing.setdefault(game, {})[seat] = instance
        self._games_of[instance] += 1
        instance.begin(game, seat, seed)

    def _for_new_game(self, place: _Place) -> Instance:
        here = self._at.setdefault(place, [])
        renewing = self.renews and self._just_made.isdisjoint(here)
        if renewing:
            for idle in [each for each in here if not self._games_of[each]]:
                here.remove(idle)
                self._drop(idle)
        # An instance plays its games to their end. With at most two at a place, their batches stay large.
        if not here or (renewing and len(here) < 2):
            here.append(self._make())
            self._just_made.add(here[-1])
        return here[-1]

    def _drop(self, instance: Instance) -> None:
        del self._games_of[instance]
        self._counts.update(instance.take_counts())
        instance.close()

    def decide(self, arguments: Arguments, context: Context) -> Any:
        """The answers for all rows, as a list or array. An error stands in place of each answer that it costs."""
        count = len(context.games)
        if self.only:
            return self._one_each(self.only.ask(arguments, context)(), count)
        rows_of: dict[Instance, list[int]] = {}
        for row, (game, seat) in enumerate(zip(context.games.tolist(), context.seats.tolist(), strict=True)):
            rows_of.setdefault(self._playing[game][seat], []).append(row)
        pending = [instance.ask(*self._part(arguments, context, rows)) for instance, rows in rows_of.items()]
        answers: list[Any] = [None] * count
        for rows, reply in zip(rows_of.values(), pending, strict=True):
            part = self._one_each(reply(), len(rows))
            for row, answer in zip(rows, part.tolist() if isinstance(part, np.ndarray) else part, strict=True):
                answers[row] = answer
        return answers

    def _part(self, arguments: Arguments, context: Context, rows: list[int]) -> tuple[Arguments, Context]:
        """One instance's share of a question."""
        index = np.array(rows)
        part = Context._make(each if each is None else each[index] for each in context)
        if part.events is not None and part.lengths is not None:
            # More padding would tell how long other seats' games are.
            part = part._replace(events=part.events[:, : part.lengths.max()])
        if self.traits.encoding:
            return tuple(each[index] for each in arguments), part
        return ([arguments[0][row] for row in rows],), part

    def _one_each(self, answers: Any, count: int) -> Any:
        """An answer or an error for each game, whatever the agent returned."""
        try:
            if isinstance(answers, BaseException):
                return [answers] * count
            if hasattr(answers, "__array__"):
                answers = np.asarray(answers)
            elif np.iterable(answers) and not isinstance(answers, str | dict):
                answers = list(answers)
            if isinstance(answers, list | np.ndarray) and np.iterable(answers) and len(answers) == count:
                return answers
            raise IllegalActionError(f"give {count} actions, one for each game, not {brief(answers)}")
        except BaseException as error:  # a generator runs the agent's code only here
            return [error] * count

    def end(self, game: int, seat: int, view: View) -> None:
        """Show a seat how its game ended."""
        self._playing[game][seat].end(game, seat, view)

    def take_counts(self) -> dict[str, float]:
        """What the instances have counted since the last call, such as a language model's tokens."""
        counts = self._counts
        self._counts = Counter()
        for instance in [self.only] if self.only else chain(*self._at.values()):
            counts.update(instance.take_counts())
        return dict(counts)

    def keep_tables(self, tables: Collection[int]) -> None:
        """End all games so far, and keep only the instances that go on to further deals at these tables."""
        self.release(list(self._playing))
        for table, seat, game in list(self._at):
            if table not in tables or game is not None:
                for instance in self._at.pop((table, seat, game)):
                    self._drop(instance)

    def close(self) -> None:
        """End the programs and processes that the instances run. They start again if they are asked again."""
        for instance in chain(*self._at.values()):
            instance.close()


class LocalInstances(Instances):
    """Instances in this process. Unless it is `stateless`, the agent that was given never plays or sees a card.

    Args:
        given: A name or a live agent.
        rules: The variant, which the agent may refuse. None leaves that to its first decision.
    """

    def __init__(self, given: Any, rules: Rules | None) -> None:
        self.given = given
        self._rules = rules
        self.agent = self._named()
        traits = Traits.of(self.agent)
        super().__init__(type(self.agent).__name__, traits)
        is_live = self.agent is given
        self.per_game = traits.follows_one_game
        self.renews = is_live and not traits.runs_program
        if traits.stateless and not self.per_game:
            self.only = LocalInstance(self.agent, traits)

    def _named(self) -> Any:
        agent = find_agent(self.given)
        if self._rules is not None:
            check_plays(agent, self._rules)
        return agent

    def new_agent(self) -> Any:
        """An agent object that has seen no card, for a caller that asks it directly."""
        if self.traits.stateless:
            return copy.copy(self.agent)  # it needs only a place for the generator that `reset` gives it
        if self.agent is self.given:
            return copies_of(self.agent, 1)[0]
        return with_own_class_data(self._named())

    def check_copies(self) -> None:
        """Refuse now, and not in a game, an agent whose instances cannot be made."""
        if self.traits.stateless:
            return
        if self.agent is self.given:
            copies_of(self.agent, 1)
        else:
            with_own_class_data(self.agent)

    def _make(self) -> Instance:
        return LocalInstance(self.new_agent(), self.traits)


def warn_if_frozen(opponents: Iterable[Any]) -> None:
    """`SubprocVecEnv` and Gymnasium's async mode run environments in daemon processes, which no training reaches."""
    if not multiprocessing.current_process().daemon:
        return
    for agent in opponents:
        if not isinstance(agent, str | os.PathLike | CompiledAgent | None):
            warnings.warn(
                f"the opponent {type(agent).__name__} is a frozen copy in this worker process, and will not follow "
                "weights that another process trains; to follow them, use make_sb3_env or make_vec's default mode. "
                "If it is meant to be frozen, give its name or path instead",
                stacklevel=2,
            )
