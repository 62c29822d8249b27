"""Cutting the games into chunks that take about a second, whoever plays. No result depends on how they are cut."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cluedo_agents.arena.entrants import Entrant
from cluedo_agents.arena.plan import Block, Plan

_MOST_GAMES = 2048
_QUICK_GAMES = 512  # at the least for each second, since a network is slow on small batches
_ARRAY_GAMES = 128  # a user's network, too, takes about as long for so many rows as for one
_GROWTH = 4
_GAMES_A_SLOT = 4  # of a concurrent agent, so that its slots stay full while the first games end
_BATCHING_ALLOWANCE = 3


class Pace:
    """Finds how many games fit in a chunk of about so many `seconds`. `games` is the size of the next one."""

    def __init__(self, entrants: Sequence[Entrant], least: int = 1, seconds: float = 1.0) -> None:
        concurrency = max(each.profile.concurrency for each in entrants)
        least = max(least, _GAMES_A_SLOT * concurrency)
        if all(each.quick for each in entrants):
            least = max(least, int(_QUICK_GAMES * seconds))
        elif all(each.takes_arrays and not (each.searches or each.one_game_at_a_time) for each in entrants):
            least = max(least, _ARRAY_GAMES)
        self.games = self._least = min(least, _MOST_GAMES)
        batching = (each.profile.traits.batched and not (each.quick or each.one_game_at_a_time) for each in entrants)
        self._seconds = seconds
        self._seconds_a_step = float("inf") if any(batching) and not concurrency else 0.0

    def note(self, games: int, seconds: float, steps: int) -> None:
        """Learn from a chunk that took so long, and whose longest game had so many steps."""
        # A batched agent may be as slow for one game as for a hundred. Then a smaller chunk would be no sooner done.
        self._seconds_a_step = min(self._seconds_a_step, seconds / max(steps, 1))
        allowed = max(self._seconds, _BATCHING_ALLOWANCE * self._seconds_a_step * steps)
        fitting = int(games * allowed / max(seconds, 1e-6))
        self.games = max(self._least, min(fitting, max(_GROWTH * games, self.games), _MOST_GAMES))


def _alike(plan: Plan, entrants: Sequence[Entrant]) -> list[list[int]]:
    """The tables, in groups that are played together: by their agents, where those have special needs."""
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for table in range(plan.table_count):
        agents = plan.agents_at(table)
        if all(entrants[agent].shared for agent in agents):
            agents = tuple(agent for agent in agents if entrants[agent].profile.concurrency)
        groups[agents].append(table)
    return list(groups.values())


@dataclass
class _Lane:
    """Tables that share a pace."""

    pace: Pace
    most_tables: int | None
    """For agents with an instance for each table and seat. They batch only across deals, and instances are costly."""
    blocks: deque[Block]

    def take(self, games: int) -> Block:
        block = self.blocks.popleft()
        if self.most_tables:
            block, later = block.split_tables(min(max(games // len(block.deals), 1), self.most_tables))
            block, sooner = block.split_deals(games)
        else:
            block, later = block.split_deals(max(games // len(block.tables), 1))
            block, sooner = block.split_tables(games)
        self.blocks.extendleft(rest for rest in (later, sooner) if rest.games)
        return Block(tuple(sorted(block.tables)), block.deals)


class Schedule:
    """A tournament's games that are left. `done` is by table and deal."""

    def __init__(self, plan: Plan, entrants: Sequence[Entrant], done: np.ndarray) -> None:
        self._lane_of: dict[int, _Lane] = {}
        self._lanes: list[_Lane] = []
        for tables in _alike(plan, entrants):
            present = [entrants[agent] for agent in {agent for table in tables for agent in plan.agents_at(table)}]
            lacking: dict[range, list[int]] = defaultdict(list)
            # In a shuffled order, a part of a deal's tables is a fair sample of its quick and slow agents.
            for table in np.random.default_rng(0).permutation(tables).tolist():
                edges = np.flatnonzero(np.diff(done[table], prepend=True, append=True)).tolist()
                for deals in map(range, edges[::2], edges[1::2]):
                    lacking[deals].append(table)
            blocks = (Block(tuple(lacking[deals]), deals) for deals in sorted(lacking, key=lambda deals: deals.start))
            most_tables = None if all(each.shared for each in present) else plan.rules.players
            self._lanes.append(_Lane(Pace(present), most_tables, deque(blocks)))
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
