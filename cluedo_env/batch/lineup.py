"""The `opponents` keyword, as a table from which each game draws its rivals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cluedo_env import checks
from cluedo_env.batch.batch import Batch
from cluedo_env.batch.core import MAX_GAMES
from cluedo_env.batch.records import CALLER, LINEUP, MAX_SLOTS
from cluedo_env.errors import CluedoError
from cluedo_env.variant.cards import MAX_SEATS, MIN_SEATS, NOBODY

Opponents = Any
"""A name or live agent, a dict of weights for those, or a list with one of these for each rival seat."""


def table_sizes(players: object) -> list[int]:
    """The `players` keyword: one size, or a list to repeat over the games."""
    sizes = checks.items(players, "players", 1, MAX_GAMES) if np.iterable(players) else [players]
    return [checks.whole(size, "players", MIN_SEATS, MAX_SEATS) for size in sizes]


def _weights(batch: Batch, entry: Opponents, with_caller: bool) -> np.ndarray:
    weights = np.zeros(MAX_SLOTS)
    for agent, weight in entry.items() if isinstance(entry, Mapping) else [(entry, 1)]:
        slot = CALLER if agent is None and with_caller else batch.slot_for(agent)
        weights[slot] += checks.number(weight, "an opponent's weight", 0, 1e12)
    if not weights.any():
        raise CluedoError("no opponent has any weight; give at least one a weight above 0")
    return weights


def build_lineup(batch: Batch, opponents: Opponents, with_caller: bool = False) -> np.ndarray:
    """An array of one LINEUP. Agents that are in neither it nor a running game are let go.

    `with_caller` lets None stand for the caller.
    """
    one_draw = not isinstance(opponents, list | tuple)
    rivals = int(batch.states["table"]["players"].max()) - 1
    if not one_draw and len(opponents) != rivals:
        raise CluedoError(f"opponents lists {len(opponents)} agents; give {rivals}, one for each other seat")
    weights = np.array([_weights(batch, entry, with_caller) for entry in ([opponents] if one_draw else opponents)])
    batch.drop_idle_agents(keep=set(np.flatnonzero(weights.any(axis=0)).tolist()))
    sums = weights.cumsum(axis=1)
    lineups = np.zeros(1, LINEUP)
    lineups["in_use"], lineups["learner"], lineups["one_draw"] = True, NOBODY, one_draw
    lineups["bounds"][0, : MAX_SEATS if one_draw else rivals] = sums / sums[:, -1:]
    return lineups
