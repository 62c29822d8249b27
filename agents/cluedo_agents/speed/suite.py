"""The whole benchmark, with its targets."""

import platform
import statistics
from collections.abc import Callable
from typing import Any

from cluedo_agents.speed import costs, peers, rates
from cluedo_agents.versions import package_versions
from cluedo_env.batch.threads import core_count
from cluedo_env.errors import MissingExtraError, require_extra

FORMAT = 1
_ROUNDS, _FULL_ROUNDS = 5, 9
_OURS = "batched, with beliefs"
# What is compared with what, and the least ratio wanted.
_RATIOS = {
    _OURS: ("hanabi", 5.0),
    "batched, without beliefs": ("hanabi", 20.0),
    "make_vec, learner steps": ("hanabi", 3.0),
    "make, learner steps": ("hanabi", 0.5),
    "whole games of gamblers": ("hanabi", 0.15),
    "batched, two threads": (_OURS, 1.7),
    "batched, six players": (_OURS, 0.25),
    "batched, ten times the games": (_OURS, None),
}


def _workloads(games: int, full: bool) -> dict[str, peers.Timed | None]:
    return {
        "hanabi": peers.open_spiel("hanabi", {"players": 4}),
        "gin_rummy": peers.open_spiel("gin_rummy", {}),
        "CartPole": peers.cartpole(),
        _OURS: rates.batched(games),
        "batched, two threads": rates.batched(games, threads=2),
        "batched, without beliefs": rates.batched(games, beliefs=False),
        "make_vec, learner steps": rates.vector(min(games, 1024)),
        "make, learner steps": rates.single(),
        "whole games of gamblers": rates.whole_games(min(games, 1024)),
        "batched, six players": rates.batched(games, players=6),
        **({"batched, ten times the games": rates.batched(10 * games)} if full else {}),
    }


def _measure_rates(workloads: dict[str, peers.Timed], seconds: float, count: int) -> list[dict[str, Any]]:
    # The workloads take turns, so that a slow spell of the machine falls on all alike.
    rounds = []
    for length in [0.01] + [seconds / count] * count:
        timings = {name: run(length) for name, run in workloads.items()}
        rounds.append({name: done / spent for name, (done, spent) in timings.items()})
    del rounds[0]  # it compiles and warms up
    rows = []
    for name in workloads:
        peer, target = _RATIOS.get(name, (None, None))
        ratio = statistics.median(each[name] / each[peer] for each in rounds) if peer in workloads else None
        per_second = statistics.median(each[name] for each in rounds)
        rows.append({"name": name, "per_second": per_second, "ratio": ratio, "ratio_to": peer, "at_least": target})
    return rows


def run_suite(games: int, seconds: float, full: bool, announce: Callable[[str], None]) -> dict[str, Any]:
    announce("rates")
    workloads = _workloads(games, full)
    notes = [f'{name} was skipped: run pip install ".[openspiel]"' for name, run in workloads.items() if run is None]
    rounds = _FULL_ROUNDS if full else _ROUNDS
    measured = _measure_rates({name: run for name, run in workloads.items() if run}, seconds, rounds)
    del workloads
    tries = 20 if full else 1
    others: dict[str, tuple[Callable[[], float], float]] = {
        f"kB a game, at {games:,} games": (lambda: costs.bytes_per_game(games) / 1000, 8),
        "seconds to the first step, warm": (lambda: min(costs.start_seconds(cold=False) for _ in range(2)), 2),
        "ms for the slowest belief update, random play": (lambda: 1000 * costs.slowest_update(tries, False), 100),
        "ms for the slowest belief update, many open clauses": (lambda: 1000 * costs.slowest_update(tries, True), 100),
    }
    if full:
        others[f"kB a game, at {10 * games:,} games"] = lambda: costs.bytes_per_game(10 * games) / 1000, 8
        others["seconds to the first step, cold"] = lambda: costs.start_seconds(cold=True), 45
        try:
            require_extra("train", "the environment's share of training")
            others["% of quick training in the environment"] = lambda: 100 * costs.training_share(300_000), 20
        except MissingExtraError as error:
            notes.append(str(error))
    spent = []
    for name, (measure, limit) in others.items():
        announce(name)
        spent.append({"name": name, "value": measure(), "at_most": limit})
    machine = {"system": platform.system(), "processor": platform.machine(), "cores": core_count()}
    return {
        "format": FORMAT,
        "games": games,
        "rates": measured,
        "costs": spent,
        "notes": notes,
        "machine": machine,
        "versions": package_versions(),
    }
