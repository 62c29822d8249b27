"""Which of a tournament's games are left, and which to play next."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluedo_agents.arena.entrants import Entrant
from cluedo_agents.arena.pace import Pace
from cluedo_agents.arena.plan import Plan
from cluedo_env import CluedoError


class Block(NamedTuple):
    """The games at some tables on consecutive deals."""

    tables: tuple[int, ...]
    deals: range

    @property
    def games(self) -> int:
        return len(self.tables) * len(self.deals)

    def split_deals(self, count: int) -> tuple["Block", "Block"]:
        return Block(self.tables, self.deals[:count]), Block(self.tables, self.deals[count:])

    def split_tables(self, count: int) -> tuple["Block", "Block"]:
        return Block(self.tables[:count], self.deals), Block(self.tables[count:], self.deals)


def _merged(ranges: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for each in sorted(ranges, key=lambda deals: deals.start):
        if merged and each.start < merged[-1].stop:
            raise CluedoError("two files in the tournament's chunks/ hold the same game; delete any that were added")
        merged.append(range(merged.pop().start, each.stop) if merged and each.start == merged[-1].stop else each)
    return merged


def _missing(plan: Plan, done: Iterable[Block]) -> Iterator[list[range]]:
    """For each table, the deals that it has yet to play."""
    by_tables: dict[tuple[int, ...], list[range]] = defaultdict(list)
    for block in done:
        by_tables[block.tables].append(block.deals)
    by_table: list[list[range]] = [[] for _ in range(plan.table_count)]
    for tables, ranges in by_tables.items():
        merged = _merged(ranges)
        for table in tables:
            by_table[table] += merged
    for ranges in by_table:
        edges = [0, *(edge for each in _merged(ranges) for edge in (each.start, each.stop)), plan.deals]
        yield list(filter(None, map(range, edges[::2], edges[1::2])))


def _alike(plan: Plan, entrants: Sequence[Entrant]) -> list[list[int]]:
    """The tables, in groups that are played together: by their agents, where those have special needs."""
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for table in range(plan.table_count):
        agents = plan.agents_at(table)
        if all(entrants[agent].shared for agent in agents):
            agents = tuple(agent for agent in agents if entrants[agent].concurrency)
        groups[agents].append(table)
    return list(groups.values())


@dataclass
class _Lane:
    """Tables that share a pace."""

    pace: Pace
    by_table: bool
    """An agent with an instance for each table and seat can batch only across deals, so tables go one by one."""
    blocks: deque[Block]

    def take(self, games: int) -> Block:
        block = self.blocks.popleft()
        if self.by_table:
            block, later = block.split_tables(max(games // len(block.deals), 1))
            block, sooner = block.split_deals(games)
        else:
            block, later = block.split_deals(max(games // len(block.tables), 1))
            block, sooner = block.split_tables(games)
        self.blocks.extendleft(rest for rest in (later, sooner) if rest.games)
        return Block(tuple(sorted(block.tables)), block.deals)


class Schedule:
    def __init__(self, plan: Plan, entrants: Sequence[Entrant], done: Iterable[Block]) -> None:
        missing = list(_missing(plan, done))
        self._lane_of: dict[int, _Lane] = {}
        self._lanes: list[_Lane] = []
        for tables in _alike(plan, entrants):
            present = [entrants[agent] for agent in {agent for table in tables for agent in plan.agents_at(table)}]
            lacking: dict[range, list[int]] = defaultdict(list)
            # In a shuffled order, a part of a deal's tables is a fair sample of its quick and slow agents.
            for table in np.random.default_rng(0).permutation(tables).tolist():
                for deals in missing[table]:
                    lacking[deals].append(table)
            blocks = (Block(tuple(lacking[deals]), deals) for deals in sorted(lacking, key=lambda deals: deals.start))
            self._lanes.append(_Lane(Pace(present), not all(each.shared for each in present), deque(blocks)))
            self._lane_of |= dict.fromkeys(tables, self._lanes[-1])
        self.games_left = sum(block.games for lane in self._lanes for block in lane.blocks)
        """Of those that are not yet handed out."""

    def take(self, workers: int = 1) -> Block:
        """The next chunk. Towards the end they shrink, so that every worker has some."""
        lane = next(lane for lane in self._lanes if lane.blocks)
        block = lane.take(min(lane.pace.games, -(-self.games_left // workers)))
        self.games_left -= block.games
        return block

    def note(self, block: Block, seconds: float, steps: int) -> None:
        self._lane_of[block.tables[0]].pace.note(block.games, seconds, steps)
