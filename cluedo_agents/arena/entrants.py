"""An agent as the arena seats it. Each deal is played from many seats, so no instance may meet a deal twice."""

import copy
import os
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from cluedo_agents.arena.isolation import Host
from cluedo_agents.arena.profiles import Profile, describe_error, made_for
from cluedo_agents.registry import is_ours, make_agent, module_named
from cluedo_env import Rules, checks
from cluedo_env.agents.traits import Traits

_LONGEST_LIMIT = 86_400


class Entrant:
    """An agent that keeps nothing between decisions. One instance plays every seat."""

    shared = True
    most_games: int | None = None
    """How many games it can have under way at once, where that is limited."""

    def __init__(self, agent: Any, profile: Profile) -> None:
        self.agent, self.profile = agent, profile
        traits = Traits.of(agent)
        self.batched = traits.batched
        concurrency = getattr(agent, "concurrency", 0)
        self.concurrency = concurrency if isinstance(concurrency, int) and self.batched else 0
        native = traits.compiled or traits.encoding is not None
        self.searches = native and getattr(agent, "reads_history", False)
        self.quick = self.shared and native and profile.code is None and not self.searches
        """One of our heuristics or networks, which play a game in a few milliseconds."""

    def instance(self, table: int, seat: int) -> Any:
        """Who plays this seat of this table, on a deal that it has not met."""
        return self.agent

    def prepare(self, tables: Collection[int]) -> None:
        """The games so far are over, and the next are at these tables."""

    def take_counts(self) -> dict[str, float]:
        """What the agent has counted since the last call, such as a language model's tokens."""
        return dict(self.agent.take_counts()) if self.shared and hasattr(self.agent, "take_counts") else {}

    def close(self) -> None:
        pass


class _Copied(Entrant):
    """Each table and seat has an instance, which plays it on many deals. `agent` itself never plays."""

    shared = False

    def __init__(self, agent: Any, profile: Profile, given: Any, rules: Rules) -> None:
        super().__init__(agent, profile)
        self._rules = rules
        self._name = None if given is agent else given
        self._instances: dict[tuple[int, int], Any] = {}
        self._copyable = True

    def _make(self) -> Any:
        if self._name is not None:
            return made_for(self._name, self._rules)
        if self._copyable:
            try:
                return copy.deepcopy(self.agent)
            except Exception as error:
                self._copyable = False
                warnings.warn(
                    f"{self.profile.version} cannot be copied ({describe_error(error)}), so one instance plays every "
                    "seat of a deal and could learn the cards; name it as module:Class, or give it a __deepcopy__",
                    stacklevel=2,
                )
        return self.agent

    def check_copying(self) -> None:
        """Warn now, since a warning that is raised as an error during a game would be a forfeit."""
        if self._name is None:
            self._make()

    def instance(self, table: int, seat: int) -> Any:
        for_one_game = hasattr(self.agent, "reset") and not self.batched
        if for_one_game and self._name is not None:
            return self._make()
        if (table, seat) not in self._instances:
            self._instances[table, seat] = self._make()
        instance = self._instances[table, seat]
        if for_one_game:
            with suppress(Exception):  # it cannot be copied, and the warning has said so
                return copy.copy(instance)
        return instance

    def prepare(self, tables: Collection[int]) -> None:
        self._instances = {place: each for place, each in self._instances.items() if place[0] in tables}


class _Isolated(Entrant):
    shared = False
    most_games = 6

    def __init__(self, host: Host) -> None:
        super().__init__(host.proxy(), host.profile)
        self._host, self.batched = host, False

    def instance(self, table: int, seat: int) -> Any:
        return self._host.proxy()

    def prepare(self, tables: Collection[int]) -> None:
        self._host.end_children()

    def close(self) -> None:
        self._host.close()


def own_rules(given: object) -> Rules | None:
    """The rules that a run was trained on. Other agents, and the shipped networks, have none of their own."""
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    if not name or is_ours(name) or module_named(name) or not os.path.exists(name.strip().rsplit(":", 1)[0]):  # noqa: PTH110
        return None
    return getattr(getattr(make_agent(name), "design", None), "rules", None)


def checked_isolation(isolate: object, time_limit: object) -> tuple[bool, float | None]:
    """A time limit needs isolation, and so turns it on."""
    limit = None if time_limit is None else checks.number(time_limit, "the time limit in seconds", 1e-3, _LONGEST_LIMIT)
    return checks.flag(isolate, "isolate") or limit is not None, limit


def enter(given: Any, rules: Rules, isolate: bool = False, time_limit: float | None = None) -> Entrant:
    """The entrant for a name or a live agent. Only the project's own agents are never isolated."""
    named = isinstance(given, str | os.PathLike)
    if isolate and not (is_ours(os.fspath(given)) if named else Traits.of(given).compiled):
        return _Isolated(Host(given if named else make_agent(given), rules, time_limit))
    agent = made_for(given, rules)
    if Traits.of(agent).stateless:
        return Entrant(agent, Profile.of(agent, given))
    entrant = _Copied(agent, Profile.of(agent, given), given, rules)
    entrant.check_copying()
    return entrant


@contextmanager
def entered(agents: Sequence[Any], rules: Rules, isolate: bool, time_limit: float | None) -> Iterator[list[Entrant]]:
    with ExitStack() as stack:
        yield [stack.enter_context(closing(enter(given, rules, isolate, time_limit))) for given in agents]
