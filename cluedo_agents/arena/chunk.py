"""Playing one chunk of a tournament, in any process on any machine."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.arena import behaviour
from cluedo_agents.arena.entrants import Entrant
from cluedo_agents.arena.plan import FORMAT, Plan
from cluedo_agents.arena.schedule import Block
from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_env import CluedoError

_GRAIN = 2.0**-16  # multiples of it add up exactly, in any order, so totals do not depend on the chunks


class Chunk(NamedTuple):
    block: Block
    results: dict[str, Any]
    """What is stored."""
    records: dict[str, dict[str, Any]]
    """By file name."""
    seconds: float
    longest_game: int


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Workers fill the cores, and a fixed thread count keeps a network's sums the same."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def check_unchanged(plan: Plan, entrants: Sequence[Entrant]) -> None:
    for name, entrant, version, code in zip(plan.labels, entrants, plan.versions, plan.code, strict=True):
        if (entrant.profile.version, entrant.profile.code) != (version, code):
            change = "has other code" if entrant.profile.version == version else f"is {entrant.profile.version}"
            raise CluedoError(f"{name} {change} now than at the start; give every machine the same, unchanging agent")


def play_chunk(plan: Plan, entrants: Sequence[Entrant], block: Block) -> Chunk:
    began, (tables, deals) = time.monotonic(), block
    seatings = plan.seatings_at(deals, tables)
    with _one_torch_thread():
        played = play_tables(plan.rules, entrants, seatings, deal_seeds(plan.seed, np.array(deals)), tables=tables)
    seats = seatings.reshape(-1, plan.rules.players)

    def title(row: int) -> str:
        return f"deal-{deals[row // len(tables)]}-table-{tables[row % len(tables)]}"

    def names(row: int) -> list[str]:
        return [plan.labels[agent] for agent in seats[row]]

    recorded = range(min((plan.record_deals - deals[0]) * len(tables), len(seats)))
    records = {f"records/{title(row)}.json": played.record(row, names(row)) for row in recorded}
    conduct = np.round(behaviour.measure(played.batch) / _GRAIN) * _GRAIN
    forfeits: dict[int, dict[str, Any]] = {}
    for forfeit in played.forfeits:
        agent = int(seats[forfeit.row, forfeit.seat])
        file = f"forfeits/{title(forfeit.row)}-seat-{forfeit.seat}.json"
        if agent not in forfeits:
            forfeits[agent] = {"agent": agent, "count": 0, "error": forfeit.error, "seat": forfeit.seat, "record": file}
            records[file] = forfeit.record | {"agents": names(forfeit.row)}
        forfeits[agent]["count"] += 1
        conduct[forfeit.row, forfeit.seat] = 0
    results = {
        "format": FORMAT,
        "first_deal": deals[0],
        "tables": list(tables),
        "winners": played.winners.tolist(),
        "first_seats": played.table["first"][:: len(tables)].tolist(),
        "outcomes": played.outcome_counts.tolist(),
        "conduct": [conduct[seats == agent].sum(axis=0).tolist() for agent in range(len(plan.agents))],
        "forfeits": list(forfeits.values()),
        "counts": [entrant.take_counts() for entrant in entrants],
    }
    return Chunk(block, results, records, time.monotonic() - began, int(played.table["steps"].max()))


def block_of(results: dict[str, Any]) -> Block:
    first = results["first_deal"]
    return Block(tuple(results["tables"]), range(first, first + len(results["first_seats"])))
