"""A tournament's plan: who plays, and who sits where on each deal."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.arena.entrants import Entrant, checked_isolation, deals_for
from cluedo_agents.arena.tables import MAX_DEALS, rotations
from cluedo_agents.registry import is_built_in, is_language_model
from cluedo_env import Rules, checks
from cluedo_env.errors import printable
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import RULE_KEYWORDS

FORMAT = 4
USUAL_DEALS = 500
MAX_AGENTS = 16
TABLES = ("both", "mixed", "rest")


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


@dataclass(frozen=True)
class Plan:
    """All that fixes a tournament's games. It is stored as plan.json."""

    agents: tuple[str, ...]
    versions: tuple[str, ...]
    rules: Rules
    deals: int
    seed: int
    tables: str
    record_deals: int
    isolate: bool | None
    time_limit: float | None

    @classmethod
    def of(
        cls,
        agents: Sequence[str],
        entrants: Sequence[Entrant],
        rules: Rules,
        deals: int | None,
        seed: int = 0,
        tables: str = "both",
        record_deals: int = 0,
        isolate: bool | None = None,
        time_limit: float | None = None,
    ) -> "Plan":
        """The plan for these names, which have been entered as `entrants`."""
        versions = tuple(each.profile.version for each in entrants)
        size = _size(deals_for(entrants, USUAL_DEALS) if deals is None else deals, seed, tables, record_deals)
        return cls(tuple(agents), versions, rules, *size, isolate, time_limit)

    @classmethod
    def from_json(cls, content: Any) -> "Plan":
        """Format 1 has no isolation. Formats 2 and 3 have digests of users' `code`, which nothing reads."""
        checks.version(content, "the plan", FORMAT)
        required = ["format", "agents", "versions", "deals", "seed", "tables", "record_deals", "rules"]
        found = checks.fields(content, "the plan", required, ["code", "isolate", "time_limit"])
        count = len(checks.items(found["agents"], "the plan's agents", 2, MAX_AGENTS))
        keywords = [key for key in RULE_KEYWORDS if key != "preset"]
        return cls(
            tuple(map(str, found["agents"])),
            tuple(printable(str(each)) for each in checks.items(found["versions"], "its versions", count, count)),
            Rules(**checks.fields(found["rules"], "the plan's rules", [], keywords)),
            *_size(found["deals"], found["seed"], found["tables"], found["record_deals"]),
            *checked_isolation(found.get("isolate", False), found.get("time_limit")),
        )

    def to_json(self) -> dict[str, Any]:
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"format": FORMAT, **content, "rules": self.rules.to_json()}

    @property
    def identity(self) -> dict[str, Any]:
        """The names, versions and settings that resuming compares.

        The version of a built-in agent or a language model says all about it, however its name is spelled.
        """
        identity = self.to_json()
        del identity["format"]
        identity["agents"] = [
            version if is_built_in(name) or is_language_model(name) else name
            for name, version in zip(self.agents, self.versions, strict=True)
        ]
        identity["isolate"] = bool(self.isolate)
        return identity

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
        """The number of tables at which each deal is played."""
        mixed_lineups = 0 if self.tables == "rest" else len(self.agents)
        return (len(self.duels) + mixed_lineups) * self.rules.players

    def agents_at(self, table: int) -> tuple[int, ...]:
        """Who may sit at a table, on one deal or another."""
        duel = table // self.rules.players
        return self.duels[duel] if duel < len(self.duels) else tuple(range(len(self.agents)))

    def _mixed_lineups(self, deal: int) -> np.ndarray:
        rng = np.random.default_rng(derive_seed(self.seed, f"tables {deal}"))
        count = len(self.agents)
        order = rng.permutation(count)
        places = rng.permutation(self.rules.players)
        return order[(np.arange(count)[:, None] + places) % count]

    def seatings_at(self, deals: Sequence[int], tables: Sequence[int]) -> np.ndarray:
        """Agents by deal, table and seat. On each deal, every agent has every seat equally often."""
        players = self.rules.players
        duels = len(self.duels)
        lineup, rotation = np.divmod(tables, players)
        lineups = np.zeros((len(deals), duels + len(self.agents), players), np.int8)
        if duels:
            lineups[:, :duels] = np.repeat(self.duels, [1, players - 1], axis=1)
        if lineup.max() >= duels:
            lineups[:, duels:] = [self._mixed_lineups(deal) for deal in deals]
        return lineups[:, lineup[:, None], rotations(np.arange(players))[rotation]].astype(np.intp)


def _size(deals: object, seed: object, tables: object, record_deals: object) -> tuple[int, int, str, int]:
    return (
        checks.whole(deals, "deals", 1, MAX_DEALS),
        checks.seed(seed),
        checks.choice(tables, "kind of tables", TABLES),
        checks.whole(record_deals, "the number of deals to record", 0, MAX_DEALS),
    )
