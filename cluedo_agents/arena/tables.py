"""Playing given seatings on given deals. A fault in an agent costs it that game and nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cluedo_agents.arena.entrants import entered
from cluedo_agents.arena.profiles import describe_error
from cluedo_agents.players.heuristics.stand_in import StandIn
from cluedo_env import Rules
from cluedo_env.batch.batch import Batch
from cluedo_env.rules.chance import derive_seed
from cluedo_env.rules.state import UNSOLVED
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
    """The game up to that decision, with its forfeits so far."""


@dataclass
class Played:
    batch: Batch
    forfeits: list[Forfeit] = field(default_factory=list)

    @property
    def table(self) -> Array:
        return self.batch.states["table"]

    @property
    def forfeited(self) -> Array:
        """By game, a bit for each seat."""
        masks = np.zeros(len(self.table), np.int64)
        for forfeit in self.forfeits:
            masks[forfeit.row] |= 1 << forfeit.seat
        return masks

    @property
    def winners(self) -> Array:
        """A stand-in that is the last player left wins nothing."""
        winners = self.table["winner"].astype(np.int64)
        return np.where(self.forfeited >> np.maximum(winners, 0) & 1, NOBODY, winners)

    @property
    def outcomes(self) -> Array:
        return np.where(self.winners == self.table["winner"], self.table["outcome"], UNSOLVED)

    def record(self, row: int, names: Sequence[str]) -> dict[str, Any]:
        whole = max((each.record["forfeits"] for each in self.forfeits if each.row == row), key=len, default=None)
        return self.batch.game(row).record() | {"agents": list(names)} | ({"forfeits": whole} if whole else {})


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
    failures: dict[int, list[dict[str, Any]]] = {}

    def forfeit(row: int, seat: int, error: BaseException) -> None:
        earlier = failures.get(row, [])
        if all(each["seat"] != seat for each in earlier):  # it may fail once more when it hears of the end
            failure: dict[str, Any] = {"seat": seat, "step": len(batch.history(row)), "error": describe_error(error)}
            failures[row] = [*earlier, failure]
            record = batch.game(row).record() | {"forfeits": failures[row]}
            played.forfeits.append(Forfeit(row, **failure, record=record))
            batch.seatings["slot"][row, seat] = batch.slot_for(_STAND_IN)

    with entered(agents, rules) as entrants:
        slots = np.zeros(len(agents), int)
        waves = 1
        for index, entrant in enumerate(entrants):
            if (seatings == index).any():
                slots[index] = batch.add_agent(entrant.instances, np.tile(numbers, deals))
                waves = deals if entrant.one_game_at_a_time else waves
                if entrant.searches:
                    batch.least_rows = 1  # one such game is worth a thread
        batch.on_error = forfeit
        batch.seatings["slot"][:, :players] = slots[seatings].reshape(-1, players)
        # With the same random numbers too, rotating equal agents would only repeat one game.
        batch.seatings["salt"] = np.tile(numbers, deals)
        batch.seed(np.repeat(seeds, table_count))
        for rows in np.split(batch.rows, waves):
            for entrant in entrants:
                entrant.keep_tables(set(numbers))
            batch.begin(rows)
            batch.play_on(rows)
    batch.on_error = None  # it refers to the batch, which would then wait for the garbage collector
    played.forfeits.sort(key=lambda each: (each.row, each.seat))
    return played
