"""A tournament's plan: who sits where on each deal, and how the work is cut into chunks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from cluedo_agents.arena.tables import MAX_DEALS, rotations
from cluedo_agents.registry import make_agent, version_of
from cluedo_env import ArrayAgent, Rules, checks
from cluedo_env.rules.chance import derive_seed

FORMAT = 1
MAX_AGENTS = 16
TABLES = ("both", "mixed", "rest")
_CHUNK_GAMES = 1024


@dataclass(frozen=True)
class Plan:
    agents: tuple[str, ...]
    versions: tuple[str, ...]
    rules: Rules
    deals: int
    seed: int
    tables: str
    record_deals: int

    @classmethod
    def checked(cls, agents: list[str], rules: Rules, deals: int, seed: int, tables: str, record_deals: int) -> "Plan":
        made = [make_agent(name) for name in checks.items(agents, "the agents", 2, MAX_AGENTS)]
        for agent in made:
            if isinstance(agent, ArrayAgent):
                agent.check_rules(rules)
        return cls(
            tuple(agents),
            tuple(map(version_of, made)),
            rules,
            checks.whole(deals, "deals", 1, MAX_DEALS),
            checks.seed(seed),
            checks.choice(tables, "kind of tables", TABLES),
            checks.whole(record_deals, "the number of deals to record", 0, MAX_DEALS),
        )

    @cached_property
    def labels(self) -> list[str]:
        """The agents' names, numbered where one is entered twice."""
        return [name if name not in self.agents[:n] else f"{name} #{n + 1}" for n, name in enumerate(self.agents)]

    @cached_property
    def duels(self) -> list[tuple[int, int]]:
        """The pairs that play one against the rest. Their tables come first in each deal."""
        return [] if self.tables == "mixed" else list(permutations(range(len(self.agents)), 2))

    @cached_property
    def _duel_tables(self) -> list[np.ndarray]:
        return [rotations([one] + [rest] * (self.rules.players - 1)) for one, rest in self.duels]

    def seatings(self, deal: int) -> np.ndarray:
        """Agents by table and seat. On each deal, every agent has every seat equally often."""
        count, tables = len(self.agents), list(self._duel_tables)
        if self.tables != "rest":
            rng = np.random.default_rng(derive_seed(self.seed, f"tables {deal}"))
            order, places = rng.permutation(count), rng.permutation(self.rules.players)
            tables += [rotations(order[(first + places) % count]) for first in range(count)]
        return np.concatenate(tables)

    @cached_property
    def chunks(self) -> list[range]:
        """They depend on the plan alone, so that no result depends on who does the work."""
        size = max(_CHUNK_GAMES // len(self.seatings(0)), 1)
        return [range(first, min(first + size, self.deals)) for first in range(0, self.deals, size)]

    @property
    def fingerprint(self) -> str:
        return f"{derive_seed(0, repr(self.to_json())) % 16**8:08x}"

    def to_json(self) -> dict[str, Any]:
        given = {key: getattr(self, key) for key in ("deals", "seed", "tables", "record_deals")}
        return {
            "format": FORMAT,
            "agents": list(self.agents),
            "versions": list(self.versions),
            **given,
            "rules": self.rules.to_json(),
        }
