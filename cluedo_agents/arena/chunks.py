"""A chunk of a tournament's games: playing it in any process on any machine, storing it, and reading all back."""

import hashlib
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.arena import behaviour, readability
from cluedo_agents.arena.entrants import Entrant
from cluedo_agents.arena.plan import FORMAT, Block, Plan
from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_env import CluedoError
from cluedo_env.errors import enough_memory
from cluedo_env.files import read_json, write_atomic, write_json
from cluedo_env.rules.state import OUTCOMES

_GRAIN = 2.0**-16  # multiples of it add up exactly, in any order, so totals do not depend on the chunks
_GAME = np.dtype([("winners", "i1"), ("endings", "i1"), ("turns", "i2"), ("forfeited", "u1")])
"""What a chunk lists for each game. Before format 3 that is the winner alone, and the ending is then read as 0."""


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


def play_chunk(plan: Plan, entrants: Sequence[Entrant], block: Block) -> Chunk:
    began = time.monotonic()
    tables, deals = block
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
        "first_seats": played.table["first"][:: len(tables)].tolist(),
        "winners": played.winners.tolist(),
        "endings": played.outcomes.tolist(),
        "turns": played.table["turn"].tolist(),
        "forfeited": played.forfeited.tolist(),
        "outcomes": np.bincount(played.outcomes).tolist(),
        "conduct": [conduct[seats == agent].sum(axis=0).tolist() for agent in range(len(plan.agents))],
        "forfeits": list(forfeits.values()),
        "readings": readability.sample(plan, entrants, block, played),
        "counts": [entrant.take_counts() for entrant in entrants],
    }
    return Chunk(block, results, records, time.monotonic() - began, int(played.table["steps"].max()))


def _checksum(results: object) -> str:
    return hashlib.sha256(json.dumps(results).encode()).hexdigest()


def save_chunk(folder: Path, chunk: Chunk) -> None:
    for name, record in chunk.records.items():
        write_json(folder / name, record)
    name = f"{chunk.block.deals[0]:07}-{chunk.block.tables[0]:04}.json"
    write_atomic(folder / "chunks" / name, json.dumps(chunk.results | {"sha256": _checksum(chunk.results)}))


def _place(forfeit: dict[str, Any]) -> list[int]:
    """Its deal, table and seat."""
    return [int(number) for number in re.findall(r"\d+", forfeit["record"])]


class Stored:
    """All of a folder's chunks. One that is damaged counts as missing, and is played again."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self.plan = plan
        count = len(plan.agents)
        with enough_memory(f"the outcomes of {plan.table_count * plan.deals:,} games"):
            self.games = np.zeros((plan.table_count, plan.deals), _GAME)
            self.done = np.zeros(self.games.shape, bool)
        self.first_seats = np.zeros(plan.deals, np.int8)
        self.outcomes = np.zeros(len(OUTCOMES), int)
        self.conduct = np.zeros((count, behaviour.CONDUCT.itemsize // 8))
        self.counts: list[Counter[str]] = [Counter() for _ in range(count)]
        self.readings: list[list[Any]] = []
        self._forfeits: dict[int, dict[str, Any]] = {}
        for path in sorted(folder.glob("chunks/[0-9]*.json")):
            results = None
            with suppress(CluedoError):
                results = read_json(path)
            if isinstance(results, dict) and results.pop("sha256", None) == _checksum(results):
                self._add(results)

    def _add(self, chunk: dict[str, Any]) -> None:
        tables = list(chunk.get("tables", range(self.plan.table_count)))  # one of format 1 has all
        deals = slice(chunk["first_deal"], chunk["first_deal"] + len(chunk["first_seats"]))
        if deals.stop > self.plan.deals or max(tables) >= self.plan.table_count or self.done[tables, deals].any():
            raise CluedoError(
                "the tournament's chunks/ hold a game twice, or one of another; delete any that were added"
            )
        self.done[tables, deals] = True
        self.first_seats[deals] = chunk["first_seats"]
        for key in chunk.keys() & set(_GAME.names or ()):
            self.games[key][tables, deals] = np.reshape(chunk[key], (-1, len(tables))).T
        self.outcomes[: len(chunk["outcomes"])] += chunk["outcomes"]
        self.conduct += chunk["conduct"]
        self.readings += chunk.get("readings", ())
        for agent, counts in enumerate(chunk.get("counts", ())):
            self.counts[agent].update(counts)
        for each in chunk["forfeits"]:
            earlier = self._forfeits.get(each["agent"], each | {"count": 0})
            self._forfeits[each["agent"]] = min(earlier, each, key=_place) | {"count": earlier["count"] + each["count"]}

    @property
    def forfeits(self) -> list[dict[str, Any]]:
        """Each agent's first, with the count of all."""
        return sorted(self._forfeits.values(), key=_place)

    def slabs(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """All games in order, a few deals at a time: their deals, tables, agents by seat, and entries of `games`."""
        plan = self.plan
        tables = range(self.plan.table_count)
        for first in range(0, plan.deals, size := (1 << 16) // len(tables) + 1):
            deals = range(first, min(first + size, plan.deals))
            seatings = plan.seatings_at(deals, tables).reshape(-1, plan.rules.players)
            games = self.games[:, deals.start : deals.stop].T.ravel()
            yield np.repeat(deals, len(tables)), np.tile(tables, len(deals)), seatings, games
