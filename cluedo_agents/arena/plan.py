"""A tournament's plan: who plays, and who sits where on each deal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from cluedo_agents.arena.entrants import checked_isolation, entered
from cluedo_agents.arena.tables import MAX_DEALS, rotations
from cluedo_agents.registry import is_built_in, is_ours
from cluedo_env import Rules, checks
from cluedo_env.errors import printable
from cluedo_env.rules.chance import derive_seed

FORMAT = 2
MAX_AGENTS = 16
TABLES = ("both", "mixed", "rest")


@dataclass(frozen=True)
class Plan:
    agents: tuple[str, ...]
    versions: tuple[str, ...]
    code: tuple[str | None, ...]
    """The digests of users' code."""
    rules: Rules
    deals: int
    seed: int
    tables: str
    record_deals: int
    isolate: bool
    time_limit: float | None

    @classmethod
    def checked(
        cls,
        agents: list[str],
        rules: Rules,
        deals: int,
        seed: int,
        tables: str,
        record_deals: int,
        isolate: bool = False,
        time_limit: float | None = None,
    ) -> "Plan":
        size = (
            checks.whole(deals, "deals", 1, MAX_DEALS),
            checks.seed(seed),
            checks.choice(tables, "kind of tables", TABLES),
            checks.whole(record_deals, "the number of deals to record", 0, MAX_DEALS),
        )
        isolation = checked_isolation(isolate, time_limit)
        with entered(checks.items(agents, "the agents", 2, MAX_AGENTS), rules, *isolation) as entrants:
            versions, code = zip(*((each.profile.version, each.profile.code) for each in entrants), strict=True)
        return cls(tuple(agents), versions, code, rules, *size, *isolation)

    @cached_property
    def labels(self) -> list[str]:
        """The agents' names, numbered where one is entered twice."""
        labels: list[str] = []
        for number, name in enumerate(map(printable, self.agents), 1):
            while name in labels:
                name = f"{name} #{number}"
            labels.append(name)
        return labels

    @cached_property
    def duels(self) -> list[tuple[int, int]]:
        """The pairs that play one against the rest. Their tables come first in each deal, a rotation each."""
        return [] if self.tables == "mixed" else list(permutations(range(len(self.agents)), 2))

    @cached_property
    def table_count(self) -> int:
        """On each deal."""
        return (len(self.duels) + len(self.agents) * (self.tables != "rest")) * self.rules.players

    def agents_at(self, table: int) -> tuple[int, ...]:
        """Who may sit at a table, on one deal or another."""
        duel = table // self.rules.players
        return self.duels[duel] if duel < len(self.duels) else tuple(range(len(self.agents)))

    def _mixed_lineups(self, deal: int) -> np.ndarray:
        rng, count = np.random.default_rng(derive_seed(self.seed, f"tables {deal}")), len(self.agents)
        order, places = rng.permutation(count), rng.permutation(self.rules.players)
        return order[(np.arange(count)[:, None] + places) % count]

    def seatings_at(self, deals: range, tables: Sequence[int]) -> np.ndarray:
        """Agents by deal, table and seat."""
        players, duels = self.rules.players, len(self.duels)
        lineup, rotation = np.divmod(tables, players)
        lineups = np.zeros((len(deals), duels + len(self.agents), players), np.int8)
        if duels:
            lineups[:, :duels] = np.repeat(self.duels, [1, players - 1], axis=1)
        if lineup.max() >= duels:
            lineups[:, duels:] = [self._mixed_lineups(deal) for deal in deals]
        return lineups[:, lineup[:, None], rotations(np.arange(players))[rotation]].astype(np.intp)

    def seatings(self, deal: int) -> np.ndarray:
        """Agents by table and seat. On each deal, every agent has every seat equally often."""
        return self.seatings_at(range(deal, deal + 1), range(self.table_count))[0]

    @property
    def fingerprint(self) -> str:
        """The default folder's name. It is made as for format 1, so that those tournaments are found again."""
        content = self.to_json() | {"format": 1}
        # A language model's name has limits in it, which may be raised before resuming.
        content["agents"] = [
            version if is_ours(name) and not is_built_in(name) else name
            for name, version in zip(self.agents, self.versions, strict=True)
        ]
        for key in ("code", *(() if self.isolate else ("isolate", "time_limit"))):
            del content[key]
        return f"{derive_seed(0, repr(content)) % 16**8:08x}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **{key: list(getattr(self, key)) for key in ("agents", "versions", "code")},
            **{key: getattr(self, key) for key in ("deals", "seed", "tables", "record_deals", "isolate", "time_limit")},
            "rules": self.rules.to_json(),
        }
