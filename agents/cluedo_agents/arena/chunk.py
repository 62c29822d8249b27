"""Playing one chunk of a tournament, in any process on any machine."""

import os
import sys
from typing import Any

import numpy as np

from cluedo_agents.arena import behaviour
from cluedo_agents.arena.plan import FORMAT, Plan
from cluedo_agents.arena.tables import deal_seeds, entrant, play_tables
from cluedo_agents.registry import make_agent, version_of
from cluedo_env import CluedoError


def _entrants(plan: Plan, folder: str) -> list[Any]:
    if os.path.isdir(folder):  # noqa: PTH112 - never raises
        os.chdir(folder)  # run folders and users' modules are named from there
    agents = [make_agent(name) for name in plan.agents]
    for name, agent, version in zip(plan.agents, agents, plan.versions, strict=True):
        if version_of(agent) != version:
            raise CluedoError(
                f"{name} is now {version_of(agent)}, not {version}; give every machine the same, unchanging agent"
            )
    if "torch" in sys.modules:
        # Workers fill the cores, and a fixed thread count keeps a network's sums the same.
        sys.modules["torch"].set_num_threads(1)
    return list(map(entrant, plan.agents, agents))


def play_chunk(plan: Plan, deals: range, folder: str) -> dict[str, Any]:
    """The chunk's results as JSON-ready data, with its records under `records` by file name."""
    seatings = np.array([plan.seatings(deal) for deal in deals])
    played = play_tables(plan.rules, _entrants(plan, folder), seatings, deal_seeds(plan.seed, np.array(deals)))
    tables, seats = seatings.shape[1], seatings.reshape(-1, plan.rules.players)

    def title(row: int) -> str:
        return f"deal-{deals[row // tables]}-table-{row % tables}"

    def names(row: int) -> list[str]:
        return [plan.labels[agent] for agent in seats[row]]

    recorded = range(min((plan.record_deals - deals[0]) * tables, len(seats)))
    records = {f"records/{title(row)}.json": played.record(row, names(row)) for row in recorded}
    conduct = behaviour.measure(played.batch)
    forfeits: dict[int, dict[str, Any]] = {}
    for forfeit in played.forfeits:
        agent = int(seats[forfeit.row, forfeit.seat])
        file = f"forfeits/{title(forfeit.row)}-seat-{forfeit.seat}.json"
        if agent not in forfeits:
            forfeits[agent] = {"agent": agent, "count": 0, "error": forfeit.error, "seat": forfeit.seat, "record": file}
            records[file] = forfeit.record | {"agents": names(forfeit.row)}
        forfeits[agent]["count"] += 1
        conduct[forfeit.row, forfeit.seat] = 0
    return {
        "format": FORMAT,
        "first_deal": deals[0],
        "winners": played.winners.tolist(),
        "first_seats": played.table["first"][::tables].tolist(),
        "outcomes": np.bincount(played.table["outcome"], minlength=4).tolist(),
        "conduct": [conduct[seats == agent].sum(axis=0).round(6).tolist() for agent in range(len(plan.agents))],
        "forfeits": list(forfeits.values()),
        "records": records,
    }
