"""Playing given seatings on given deals. A fault in an agent costs it that game and nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cluedo_agents.players.heuristics.stand_in import StandIn
from cluedo_env import Rules
from cluedo_env.batch.agents import ArrayAgent, CompiledAgent
from cluedo_env.batch.batch import Batch
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.cards import NOBODY

Array = np.ndarray
MAX_DEALS = 1_000_000


@dataclass
class Forfeit:
    row: int
    seat: int
    error: str
    record: dict[str, Any]
    """The game up to the decision at which the agent failed."""


@dataclass
class Played:
    batch: Batch
    forfeits: list[Forfeit] = field(default_factory=list)

    @property
    def table(self) -> Array:
        return self.batch.states["table"]

    @property
    def winners(self) -> Array:
        winners = self.table["winner"].astype(np.int64)
        for forfeit in self.forfeits:
            if winners[forfeit.row] == forfeit.seat:
                winners[forfeit.row] = NOBODY
        return winners

    def record(self, row: int, names: Sequence[str]) -> dict[str, Any]:
        return self.batch.game(row).record() | {"agents": list(names)}


def deal_seeds(seed: int, deals: Array, stream: str = "evaluation") -> Array:
    """Each stream has deals of its own, so that no seed makes an evaluation meet training's."""
    return derive_seed(seed, stream) + deals


def rotations(lineup: Sequence[int] | Array) -> Array:
    """Row `k` has the lineup's first agent in seat `k`."""
    return np.array([np.roll(lineup, seat) for seat in range(len(lineup))])


def entrant(given: Any, agent: Any) -> Any:
    """What to seat: the agent if one copy can play all games, else its name, from which copies are made."""
    return agent if isinstance(agent, CompiledAgent | ArrayAgent) else given


def play_tables(rules: Rules, agents: Sequence[Any], seatings: Array, seeds: Array, threads: int = 1) -> Played:
    """Play every deal at each of its tables. `seatings` is by deal, table and seat, and indexes `agents`.

    The games are in that order too. All tables of a deal have the same cards, pawns, first seat and dice.
    """
    deals, tables, players = seatings.shape
    batch = Batch(rules, [players] * (deals * tables), threads)
    played = Played(batch)

    def forfeit(row: int, seat: int, error: Exception) -> None:
        message = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        played.forfeits.append(Forfeit(row, seat, message, batch.game(row).record()))
        batch.seatings["driver"][row, seat] = batch.driver_for(_STAND_IN)

    batch.on_error = forfeit
    batch.seatings["driver"][:, :players] = np.array([batch.driver_for(agent) for agent in agents])[seatings].reshape(
        -1, players
    )
    # With the same luck too, rotating equal agents would only repeat one game.
    batch.seatings["salt"] = np.tile(np.arange(tables), deals)
    batch.seed(np.repeat(seeds, tables))
    batch.begin(batch.rows)
    batch.play_on(batch.rows)
    played.forfeits.sort(key=lambda each: (each.row, each.seat))
    return played


_STAND_IN = StandIn()
