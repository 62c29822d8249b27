"""The `rivals` argument of `posterior`: who may be sitting in each seat."""

import os
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from cluedo_agents.inference.clone import Clone
from cluedo_agents.inference.styles import Styles
from cluedo_env import CluedoError, View, checks
from cluedo_env.agents.traits import find_agent
from cluedo_env.batch.policies import check_policy

UNREADABLE = "unreadable"
"""The candidate whose choices say nothing."""


class Candidate(NamedTuple):
    """A stranger, a clone, a known policy, or else one who plays at random."""

    name: Any
    prior: float
    is_stranger: bool = False
    styles: Styles | None = None
    """A clone's."""
    policy: Any = None
    """Any other policy, which has to be asked."""


class Rivals:
    """Each name is made into an agent once, so that many views can share it."""

    def __init__(self, given: Any) -> None:
        self._by_seat = isinstance(given, list | tuple)
        self._made: dict[Any, Any] = {}
        self._entries = [self._candidates(entry) for entry in (given if self._by_seat else [given])]

    def _candidates(self, entry: Any) -> list[Candidate]:
        pairs = entry.items() if isinstance(entry, Mapping) else [(entry, 1)]
        weights = [(key, checks.number(weight, "a rival's prior weight", 0, 1e12)) for key, weight in pairs]
        if not (total := sum(weight for _, weight in weights)):
            raise CluedoError("no candidate for a rival has any weight; give at least one a weight above 0")
        return [self._candidate(key, weight / total) for key, weight in weights]

    def _candidate(self, given: Any, prior: float) -> Candidate:
        name = given if isinstance(given, Hashable) else repr(given)
        if given is None or given == UNREADABLE:
            return Candidate(name, prior, is_stranger=given is None)
        if isinstance(given, str | os.PathLike):
            if given not in self._made:
                self._made[given] = find_agent(given)
            agent = self._made[given]
        else:
            agent = given if hasattr(given, "action_probabilities") else find_agent(given)
        if getattr(agent, "draws_a_style", False):  # plain `stranger`, which is read as any stranger is
            return Candidate(name, prior, is_stranger=True)
        if type(agent) is Clone:
            return Candidate(name, prior, styles=agent.styles)
        check_policy(agent)
        return Candidate(name, prior, policy=agent)

    def at(self, view: View) -> dict[int, list[Candidate]]:
        """By seat, the candidates for each rival."""
        players = view.rules.players
        if self._by_seat and len(self._entries) != players - 1:
            raise CluedoError(f"rivals lists {len(self._entries)} agents; give {players - 1}, from the seat's left")
        entries = self._entries if self._by_seat else self._entries * (players - 1)
        return {(view.seat + 1 + place) % players: entry for place, entry in enumerate(entries)}
