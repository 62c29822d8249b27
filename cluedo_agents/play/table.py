"""Running one person's game against agents, for the terminal and for the browser alike."""

import atexit
import multiprocessing
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.play.choices import commits
from cluedo_agents.play.odds import likeliest_accusation, read_beliefs
from cluedo_agents.play.saved import Decision, Forfeit, SavedGame, claim_file, now
from cluedo_agents.registry import is_built_in, make_agent, version_of
from cluedo_env import Agent, CluedoError, Game, IllegalActionError, StopRun, View
from cluedo_env.agents.copies import with_own_class_data
from cluedo_env.agents.traits import Traits, check_plays
from cluedo_env.errors import printable
from cluedo_env.files import write_json
from cluedo_env.render.story import happenings
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.notation import action_number

DEFAULT_AGENT = "gambler"
SHOW_SECONDS = 0.4
_COMPILED_SHOW_SECONDS = 0.01  # a compiled agent chooses a card in microseconds


class AgentFailure(CluedoError):
    """A rival could not decide. The message is the agent's own, so it may name hidden cards."""


@dataclass(frozen=True)
class Options:
    adviser: str | None = DEFAULT_AGENT
    seed: int | None = None
    show_seconds: float = SHOW_SECONDS


@dataclass(frozen=True)
class Hint:
    """Advice for the person's decision."""

    action: int
    accusation: int | None
    """The accusation that the action makes or commits to, if any."""
    belief: Posterior | None
    """The read odds, or None if the deals are too many to count."""


def has_torch() -> bool:
    """Say whether networks can be run, as the review and the best adviser need."""
    return find_spec("torch") is not None


def default_adviser() -> str:
    """Name the strongest agent that this installation can run."""
    return "detective" if has_torch() else DEFAULT_AGENT


def check_trusted(names: Sequence[str], trusted: Sequence[str], source: str, flag: str = "--against") -> None:
    """A file must not be able to make us import code or call an address."""
    for name in names:
        if name not in trusted and not is_built_in(name):
            raise CluedoError(f"{source} names the agent {name!r}, which is not built in; give it with {flag}")


def dismiss(agent: object) -> None:
    """Let an agent stop what it has started."""
    if callable(close := getattr(agent, "close", None)):
        close()


def rivals_for(players: int, against: Sequence[str]) -> list[str]:
    if len(against) not in (1, players - 1):
        raise CluedoError(f"--against is given {len(against)} times; give it once, or {players - 1} times")
    return list(against) * ((players - 1) // len(against))


def seat_person(saved: SavedGame, against: Sequence[str] = (), trusted: Sequence[str] = ()) -> None:
    """Leave one seat to the person, the record's empty one or else the first, and name an agent for each other."""
    mine = saved.agents.index(None) if None in saved.agents else 0
    seats = [seat for seat in range(len(saved.agents)) if seat != mine]
    given = dict(zip(seats, rivals_for(len(saved.agents), against), strict=True)) if against else {}
    saved.agents[mine] = None
    for seat in seats:
        name = saved.agents[seat] or DEFAULT_AGENT
        will_play = not saved.game.is_over and seat not in saved.forfeited  # or else the name is only history
        if will_play and not given:
            check_trusted([name], trusted, "the saved game")
        saved.agents[seat] = given.get(seat, name) if will_play else name


class Table:
    """The game is saved after every action, so however the program ends, nothing is lost or played twice.

    The record of a finished game never changes. `view` is all that the person may be told until the game is over.
    """

    def __init__(self, saved: SavedGame, options: Options, path: Path) -> None:
        """`path` is the game's file, or a folder in which it gets a new one."""
        self.saved, self.path, self.seat = saved, path, saved.agents.index(None)
        self.view, self.step = saved.game.view(self.seat), len(saved.game.history())
        self._options = options
        self._agents: dict[int, Agent] = {}
        self._retired: list[Agent] = []
        self._stamp = self._stamp_now()

    def _name(self, seat: int) -> str:
        name = DEFAULT_AGENT if seat in self.saved.forfeited else self.saved.agents[seat] or self._options.adviser
        if name is None:
            raise CluedoError("this game has no hints")
        return name

    def _agent(self, seat: int) -> Agent:
        """The seat's agent. The person's is their adviser."""
        if seat not in self._agents:
            agent, seed = make_agent(self._name(seat)), self._options.seed
            if not Traits.of(agent).stateless:
                agent = with_own_class_data(agent)  # notes kept in its class would reach its other seats
            check_plays(agent, self.view.rules)
            if hasattr(agent, "reset"):
                with self._blaming(seat):
                    agent.reset(
                        seat, np.random.default_rng(None if seed is None else derive_seed(seed, f"seat {seat}"))
                    )
            self._agents[seat] = agent
        return self._agents[seat]

    def seat_agents(self) -> None:
        """Make the agents now, so that one that cannot play is refused before the game has a file."""
        if self._options.adviser not in (None, default_adviser()):  # that one plays any variant, and is slow to load
            self._agent(self.seat)
        stored = dict(enumerate(self.saved.person.versions))
        self.saved.person.versions = [
            stored.get(seat, name) if name is None or seat in self.saved.forfeited else version_of(self._agent(seat))
            for seat, name in enumerate(self.saved.agents)
        ]
        if not self.step:
            self.saved.person.started = now()

    def close(self) -> None:
        """Tell the agents how the game ended, if it has, and dismiss them. Their failing now changes nothing."""
        agents, self._agents = self._agents, {}
        for seat, agent in agents.items():
            try:
                if self.view.is_over and Traits.of(agent).hears_game_over:
                    agent.game_over(self.saved.game.view(seat))  # type: ignore[attr-defined]
            except (Exception, SystemExit) as error:
                print(printable(f"warning: {self._name(seat)} failed after the game: {error!r}"), file=sys.stderr)
        retired, self._retired = self._retired, []
        for agent in [*agents.values(), *retired]:
            with suppress(Exception):
                dismiss(agent)

    @contextmanager
    def _blaming(self, seat: int) -> Iterator[None]:
        try:
            yield
        except StopRun as error:
            raise AgentFailure(f"the agent {self._name(seat)} stopped: {error}") from error
        except (Exception, SystemExit) as error:
            fix = "choose another --adviser" if seat == self.seat else "continue --against another"
            raise AgentFailure(
                f"the agent {self._name(seat)} failed: {type(error).__name__}: {error}; {fix}"
            ) from error

    def _decide(self, agent: Agent, view: View) -> int:
        with self._blaming(view.seat):
            action = action_number(view.rules, agent.act(view))
            if action not in view.legal_actions():
                raise IllegalActionError(f"{view.describe(action)!r} is not legal now")
        return action

    def rival_action(self) -> int:
        """What the rival who is to move decides. It may take long, and it leaves the game as it is."""
        seat = self.view.to_move
        assert seat is not None and seat != self.seat
        agent, view = self._agent(seat), self.saved.game.view(seat)
        if view.rules.action_table[view.legal_actions()[0]].kind == "show":
            return self._card_to_show(agent, view)
        return self._decide(agent, view)

    def _card_to_show(self, agent: Agent, view: View) -> int:
        """Every show takes the same time, or a pause would tell that the seat has several of the cards.

        So an agent cannot be waited for here, nor seen to fail. If it does not answer, the table does from then on.
        """
        compiled, shown_for = Traits.of(agent).compiled, self.saved.person.shown_for
        seconds = _COMPILED_SHOW_SECONDS if compiled else self._options.show_seconds
        action, deadline = _safest_show(view), time.monotonic() + seconds
        try:
            if compiled:
                action = agent.act(view)
            elif str(view.seat) not in shown_for:
                action = _show_threads().apply_async(self._decide, (agent, view)).get(seconds)
        except multiprocessing.TimeoutError:
            shown_for[str(view.seat)] = f"the agent {self._name(view.seat)} took over --show-seconds {seconds:g}"
            self._retired.append(self._agents.pop(view.seat))  # it is still thinking, which its next turn cannot await
        except AgentFailure as error:
            shown_for[str(view.seat)] = str(error)
        time.sleep(max(deadline - time.monotonic(), 0))
        return action

    def hint(self, game: Game) -> Hint:
        """Ask what the adviser would do in a position. It may take long.

        The adviser decides when to accuse, but the three cards are always those with the best read odds, so that a
        hint never contradicts the figures beside it.
        """
        adviser, view = self._agent(self.seat), game.view(self.seat)
        action = self._decide(adviser, view)
        belief = read_beliefs(view)
        if view.phase == "accuse":
            accusation = action if belief is None else likeliest_accusation(belief)
            return Hint(accusation, accusation, belief)
        if not commits(game.rules, action):
            return Hint(action, None, belief)
        if belief is not None:
            return Hint(action, likeliest_accusation(belief), belief)
        committed = game.copy()
        committed.apply(action)  # which reveals nothing
        return Hint(action, self._decide(adviser, committed.view(self.seat)), None)

    def note_hint(self, step: int) -> None:
        if step not in self.saved.person.hints:
            self.saved.person.hints.append(step)
            self.save()

    def play(self, action: int, seconds: float | None = None) -> None:
        """Play for whoever is to move. An action that is illegal, or cannot be saved, changes nothing."""
        game = self.saved.game.copy()
        game.apply(action)
        person = self.saved.person
        decisions = list(person.decisions)
        if self.view.to_move == self.seat:
            decisions.append(Decision(self.step, now(), seconds))
        self._write(replace(self.saved, game=game, person=replace(person, decisions=decisions)))
        person.decisions = decisions
        self.saved.game, self.view, self.step = game, game.view(self.seat), self.step + 1

    def seat_stand_in(self, seat: int, error: str) -> None:
        self.saved.forfeits.append(Forfeit(seat, self.step, error))
        self.saved.person.shown_for.pop(str(seat), None)
        if seat in self._agents:
            self._retired.append(self._agents.pop(seat))
        self.save()

    def remarks(self) -> list[str]:
        """What the person may learn of the agents once the game is over."""
        return [
            f"The table chose the cards that a rival showed, as {why}" for why in self.saved.person.shown_for.values()
        ]

    def _stamp_now(self) -> tuple[int, int] | None:
        return ((status := self.path.stat()).st_ino, status.st_mtime_ns) if self.path.is_file() else None

    def is_stale(self) -> bool:
        """Whether another program has written the game's file."""
        return self._stamp_now() not in (self._stamp, None)

    def save(self) -> None:
        if not self.view.is_over:
            self._write(self.saved)

    def _write(self, saved: SavedGame) -> None:
        if self.path.is_dir() or self.is_stale():
            self.path = claim_file(self.path if self.path.is_dir() else self.path.parent)
            self._stamp = self._stamp_now()
        write_json(self.path, saved.to_json())
        self._stamp = self._stamp_now()


@cache
def _show_threads() -> ThreadPool:
    """The threads on which rivals choose a card to show. Their number is fixed, since each maps scratch memory."""
    pool = ThreadPool(5)
    atexit.register(pool.terminate)  # this does not wait for the threads, so a hung agent cannot hold up an exit
    return pool


def _safest_show(view: View) -> int:
    """A card that the asker has been shown before, if there is one."""
    shows = [
        each for each in happenings(view) if (each.kind, each.seat, each.other) == ("show", view.seat, view.active)
    ]
    before = [each.cards for each in shows]
    return max(view.legal_actions(), key=lambda action: view.rules.action_table[action].cards in before)
