"""Playing given seatings on given deals. A fault in an agent costs it that game and nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cluedo_agents.arena.entrants import Entrant, enter
from cluedo_agents.arena.profiles import describe_error
from cluedo_agents.players.heuristics.stand_in import StandIn
from cluedo_env import Rules
from cluedo_env.batch.batch import Batch
from cluedo_env.rules.chance import derive_seed
from cluedo_env.rules.state import OUTCOMES, UNSOLVED
from cluedo_env.variant.cards import NOBODY

Array = np.ndarray
MAX_DEALS = 1_000_000
_STAND_IN = StandIn()


@dataclass
class Forfeit:
    row: int
    seat: int
    step: int
    """How many actions were played before the decision at which the agent failed."""
    error: str
    record: dict[str, Any]
    """The game up to that decision."""

    def to_json(self) -> dict[str, Any]:
        return {"seat": self.seat, "step": self.step, "error": self.error}


@dataclass
class Played:
    batch: Batch
    forfeits: list[Forfeit] = field(default_factory=list)

    @property
    def table(self) -> Array:
        return self.batch.states["table"]

    @property
    def winners(self) -> Array:
        """A stand-in that is the last player left wins nothing."""
        winners = self.table["winner"].astype(np.int64)
        for forfeit in self.forfeits:
            if winners[forfeit.row] == forfeit.seat:
                winners[forfeit.row] = NOBODY
        return winners

    @property
    def outcome_counts(self) -> Array:
        outcomes = np.where(self.winners == self.table["winner"], self.table["outcome"], UNSOLVED)
        return np.bincount(outcomes, minlength=len(OUTCOMES))

    def record(self, row: int, names: Sequence[str]) -> dict[str, Any]:
        forfeits = [each.to_json() for each in self.forfeits if each.row == row]
        return self.batch.game(row).record() | {"agents": list(names)} | ({"forfeits": forfeits} if forfeits else {})


def deal_seeds(seed: int, deals: Array, stream: str = "evaluation") -> Array:
    """Each stream has deals of its own, so that no seed makes an evaluation meet training's."""
    return derive_seed(seed, stream) + deals


def rotations(lineup: Sequence[int] | Array) -> Array:
    """Row `k` has the lineup's first agent in seat `k`."""
    return np.array([np.roll(lineup, seat) for seat in range(len(lineup))])


def play_tables(
    rules: Rules,
    agents: Sequence[Any],
    seatings: Array,
    seeds: Array,
    threads: int = 1,
    tables: Sequence[int] | None = None,
) -> Played:
    """Play every deal at each of its tables. `seatings` is by deal, table and seat, and indexes `agents`.

    The games are in that order too. All tables of a deal have the same cards, pawns, first seat and dice.
    `tables` numbers them, where they are only some of the deal's.
    """
    deals, table_count, players = seatings.shape
    numbers = range(table_count) if tables is None else tables
    batch = Batch(rules, [players] * (deals * table_count), threads)
    played = Played(batch)

    def forfeit(row: int, seat: int, error: BaseException) -> None:
        failure = Forfeit(row, seat, len(batch.history(row)), describe_error(error), batch.game(row).record())
        failure.record["forfeits"] = [failure.to_json()]
        played.forfeits.append(failure)
        batch.seatings["slot"][row, seat] = batch.slot_for(_STAND_IN)

    def supply(entrant: Entrant, row: int, seat: int) -> Any:
        return entrant.instance(numbers[row % table_count], seat)

    slots = np.zeros(len(agents), int)
    for index, agent in enumerate(agents):
        entrant = agent if isinstance(agent, Entrant) else enter(agent, rules)
        entrant.prepare(set(numbers))
        if (seatings == index).any():
            slots[index] = batch.add_agent(entrant.agent, None if entrant.shared else partial(supply, entrant))
            if entrant.searches:
                batch.least_rows = 1  # one such game is worth a thread
    batch.on_error = forfeit
    batch.seatings["slot"][:, :players] = slots[seatings].reshape(-1, players)
    # With the same random numbers too, rotating equal agents would only repeat one game.
    batch.seatings["salt"] = np.tile(numbers, deals)
    batch.seed(np.repeat(seeds, table_count))
    batch.begin(batch.rows)
    batch.play_on(batch.rows)
    batch.on_error = None  # it refers to the batch, which would then wait for the garbage collector
    played.forfeits.sort(key=lambda each: (each.row, each.seat))
    return played
