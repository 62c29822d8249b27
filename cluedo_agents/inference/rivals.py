"""The `rivals` argument of `posterior`: who may be sitting in each seat."""

import os
from collections.abc import Mapping
from typing import Any

from cluedo_agents.inference.reading import (
    UNREADABLE,
)
from cluedo_env import CluedoError, View, checks
from cluedo_env.agents.traits import find_agent
from cluedo_env.batch.policies import check_policy


class Rivals:
    """Each name is made into an agent once, so that many views can share it."""

    def __init__(self, given: Any) -> None:
        self._by_seat = isinstance(given, list | tuple)
        self._entries = [self._weights(entry) for entry in (given if self._by_seat else [given])]
        made = {key: _policy(key) for entry in self._entries for key, _ in entry if isinstance(key, str | os.PathLike)}
        self._policies = [
            [made[key] if isinstance(key, str | os.PathLike) else _policy(key) for key, _ in entry]
            for entry in self._entries
        ]

    @staticmethod
    def _weights(entry: Any) -> list[tuple[Any, float]]:
        pairs = entry.items() if isinstance(entry, Mapping) else [(entry, 1)]
        weights = [(key, checks.number(weight, "a rival's prior weight", 0, 1e12)) for key, weight in pairs]
        if not (total := sum(weight for _, weight in weights)):
            raise CluedoError("no candidate for a rival has any weight; give at least one a weight above 0")
        return [(key, weight / total) for key, weight in weights]

    def at(self, view: View) -> dict[int, tuple[list[tuple[Any, float]], list[Any]]]:
        """By seat: the candidates as they were given, with their weights, and their policies or None."""
        players = view.rules.players
        if self._by_seat and len(self._entries) != players - 1:
            raise CluedoError(f"rivals lists {len(self._entries)} agents; give {players - 1}, from the seat's left")
        places = {(view.seat + 1 + rival) % players: rival * self._by_seat for rival in range(players - 1)}
        return {seat: (self._entries[place], self._policies[place]) for seat, place in places.items()}


def is_stranger(candidate: Any) -> bool:
    """Plain `stranger` draws a style for each game, and is read as any stranger is."""
    agent = find_agent(candidate) if isinstance(candidate, str) and "stranger" in candidate.lower() else candidate
    return agent is None or getattr(agent, "draws_a_style", False)


def _policy(candidate: Any) -> Any:
    if is_stranger(candidate) or candidate == UNREADABLE:
        return None
    policy = candidate if hasattr(candidate, "action_probabilities") else find_agent(candidate)
    check_policy(policy)
    return policy
